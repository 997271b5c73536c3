import { abilitiesOf } from "../../bucket/abilities.ts";
import { type Bucket, OVERWRITE, type Part } from "../../bucket/bucket.ts";
import { invalidParts, unknownUpload } from "../../bucket/rules.ts";
import type { NextStep } from "../../bucket/scope.ts";
import { readAdmitted, type Scope } from "../../bucket/scope.ts";
import { toBytes, toText } from "../../contract/bytes.ts";
import type { Precondition } from "../../contract/calls.ts";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import type { UploadedPart, Uploads, WrittenFile } from "../../contract/files.ts";
import { checkInteger, checkLimit } from "../../contract/limits.ts";
import { parseFilePath } from "../../contract/paths.ts";
import { joinedUploadKey, keyOf, uploadRecordKey } from "../../layout/keys.ts";
import { piecesOf, streamFrom } from "../../wire/streams.ts";
import { PART_BYTES } from "../../wire/upload.ts";
import { together } from "../changes/change.ts";
import { fileIn } from "../changes/claims.ts";
import type { Replacement } from "../changes/replacement.ts";
import { doubtsOf, versionMadeBy } from "../changes/stamp.ts";
import { checkCondition, isConditional } from "../condition.ts";
import { chooseContentType } from "../content-type.ts";
import { trackingOf } from "../versions/tracking.ts";
import { Original } from "../writes/original.ts";
import { inspectPath, putFile } from "../writes/put.ts";

/** An upload under way. `key` is where its parts will be joined, and `handle` is the store's id for it. */
interface Pending extends Precondition {
  path: string;
  contentType: string;
  key: string;
  handle: string;
}

const UPLOAD_ID = /^\w{1,64}$/;

async function readRecord(bucket: Bucket, id: string): Promise<Pending | undefined> {
  const object = UPLOAD_ID.test(id) ? await bucket.get(uploadRecordKey(id)) : null;
  return object ? JSON.parse(toText(await object.bytes())) : undefined;
}

const forget = (bucket: Bucket, id: string): Promise<void> => bucket.delete([uploadRecordKey(id), joinedUploadKey(id)]);

/** Drops an upload with its parts, which no listing shows and no delete of keys would reach. */
export async function abortUpload(bucket: Bucket, id: string): Promise<void> {
  // A torn record names no parts, and must not stay for that.
  const pending = await readRecord(bucket, id).catch((error: unknown) => {
    if (!(error instanceof SyntaxError)) throw error;
  });
  if (pending) await bucket.abortUpload(pending.key, pending.handle);
  await forget(bucket, id);
}

function numbered(parts: readonly UploadedPart[]): Part[] {
  const fits = (part: UploadedPart, index: number): boolean =>
    typeof part?.etag === "string" && (index === parts.length - 1 ? part.size <= PART_BYTES : part.size === PART_BYTES);
  if (!Array.isArray(parts) || parts.length === 0 || !parts.every(fits)) throw invalidParts();
  return parts.map(({ etag }, index) => ({ number: index + 1, etag }));
}

/** Not every store completes an upload conditionally, so the parts are joined aside and copied by one call that does. */
async function joinAside(scope: Scope, id: string, pending: Pending, parts: Part[]): Promise<WrittenFile> {
  const { bucket } = scope;
  const { path, key, contentType, ifAbsent, ifVersion } = pending;
  if (!(await bucket.head(key))) await bucket.completeUpload(key, pending.handle, parts);
  const content = new Original(scope, key, path, () => contentType).open;
  return putFile(scope, { path, content, ifAbsent, ifVersion, id }).catch((error: unknown) => {
    throw hasCode(error, "not_found") ? unknownUpload() : error;
  });
}

/** A completion that lands uses up its upload, so however often it is sent, it lands once. */
async function joinInPlace(
  scope: Scope,
  id: string,
  pending: Pending,
  parts: Part[],
  size: number,
): Promise<WrittenFile> {
  const { bucket } = scope;
  const { path, key, handle, contentType } = pending;
  const { conditionalCompletion } = await abilitiesOf(bucket);
  const send: Replacement["send"] = async (mode) =>
    conditionalCompletion && bucket.completeUploadIf
      ? bucket.completeUploadIf(key, handle, parts, mode)
      : bucket.completeUpload(key, handle, parts);
  const content = (): Replacement => ({ size, contentType, metadata: { origin: id }, isSlow: true, send });
  return putFile(scope, { path, content, id, isUnconditional: !conditionalCompletion });
}

/** Multipart uploads. Each has a record in `uploads/`, by which any replica goes on with it and the sweep finds it. */
export function openUploads(scope: Scope): Uploads {
  const { bucket, fence, runtime } = scope;

  async function pendingAt(path: string, id: string): Promise<Pending | undefined> {
    const pending = await readRecord(bucket, id);
    return pending?.path === path ? pending : undefined;
  }

  return {
    async start(input, options = {}) {
      const path = parseFilePath(input);
      const { size, ifAbsent, ifVersion } = options;
      const contentType = chooseContentType(path, options.contentType);
      checkInteger("size", size);
      checkLimit(runtime.limits, "fileBytes", size ?? 0, `"${path}"`);
      return fence.write(
        () => inspectPath(scope, path),
        async (current) => {
          checkCondition(path, options, fileIn(current));
          const id = runtime.clock.nonce();
          // An upload's metadata is fixed now, so only a copy can take over the doubts on a key.
          const isDoubted = doubtsOf(current, runtime.clock.now()).length > 0;
          // Only a conditional call is sure to replace what a tracked one has kept.
          const goesAside = isConditional(options) || isDoubted || trackingOf(scope) !== undefined;
          const key = goesAside ? joinedUploadKey(id) : keyOf(path);
          const handle = await bucket.startUpload(key, { contentType, metadata: { write: id, origin: id } });
          const pending: Pending = { path, contentType, key, handle, ifAbsent, ifVersion };
          return {
            send: () => bucket.put(uploadRecordKey(id), toBytes(JSON.stringify(pending)), OVERWRITE).then(() => id),
            undo: () => abortUpload(bucket, id),
          };
        },
      );
    },

    async putPart(input, id, number, content, size) {
      const path = parseFilePath(input);
      checkInteger("The part's number", number, 1);
      checkInteger("The part's size", size);
      if (!(size <= PART_BYTES))
        throw new HaversackError("limit_exceeded", `A part holds at most ${PART_BYTES} bytes.`);
      checkLimit(runtime.limits, "fileBytes", (number - 1) * PART_BYTES + size, `"${path}"`);
      // No listing shows a part, so it is not yet activity in the session.
      const pending = await readAdmitted(fence, () => pendingAt(path, id));
      if (!pending) throw unknownUpload();
      const stream = content instanceof ReadableStream ? content : streamFrom(piecesOf(content));
      const body = content instanceof Uint8Array && content.length === size ? content : { stream, size };
      return { etag: (await bucket.putPart(pending.key, pending.handle, number, body)).etag, size };
    },

    async complete(input, id, uploaded) {
      const path = parseFilePath(input);
      const parts = numbered(uploaded);
      const size = uploaded.reduce((sum, part) => sum + part.size, 0);
      const version = await fence.write(
        () => Promise.all([pendingAt(path, id), inspectPath(scope, path)]),
        ([pending, current]): NextStep<string> => {
          const made = id ? versionMadeBy(id, current) : undefined;
          if (made) return { send: async () => made };
          if (!pending) throw unknownUpload();
          checkCondition(path, pending, fileIn(current));
          const join = pending.key === keyOf(path) ? joinInPlace : joinAside;
          const step = together(scope, async (inner) => (await join(inner, id, pending, parts, size)).version);
          return { ...step, recheck: "afterwards" };
        },
      );
      // The file is stored, and the sweep removes what this leaves.
      if (UPLOAD_ID.test(id)) await forget(bucket, id).catch(() => {});
      return { path, size, version };
    },

    async abort(input, id) {
      if (await pendingAt(parseFilePath(input), id)) await abortUpload(bucket, id);
    },
  };
}
