import { type Bucket, type ObjectHead, OVERWRITE, type Part } from "../../bucket/bucket.ts";
import { invalidParts, unknownUpload } from "../../bucket/rules.ts";
import { readAdmitted, type Scope } from "../../bucket/scope.ts";
import { toBytes, toText } from "../../contract/bytes.ts";
import type { Precondition } from "../../contract/calls.ts";
import { HaversackError } from "../../contract/errors.ts";
import type { UploadedPart, Uploads } from "../../contract/files.ts";
import { checkInteger, checkLimit } from "../../contract/limits.ts";
import { parseFilePath } from "../../contract/paths.ts";
import { joinedUploadKey, keyOf, uploadRecordKey } from "../../layout/keys.ts";
import { piecesOf, streamFrom } from "../../wire/streams.ts";
import { PART_BYTES } from "../../wire/upload.ts";
import { chooseContentType } from "../content-type.ts";
import { versionMadeBy } from "../writes/conditional.ts";
import { awaitTurn, checkCondition, inspectPath, isConditional, putFile } from "../writes/put.ts";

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
  const pending = await readRecord(bucket, id);
  if (pending) await bucket.abortUpload(pending.key, pending.handle);
  await forget(bucket, id);
}

function numbered(parts: readonly UploadedPart[]): Part[] {
  const fits = (part: UploadedPart, index: number): boolean =>
    typeof part?.etag === "string" && (index === parts.length - 1 ? part.size <= PART_BYTES : part.size === PART_BYTES);
  if (!Array.isArray(parts) || parts.length === 0 || !parts.every(fits)) throw invalidParts();
  return parts.map(({ etag }, index) => ({ number: index + 1, etag }));
}

/** No store completes an upload conditionally everywhere, so the parts are joined aside and copied by one PUT that does. */
async function joinConditionally(
  scope: Scope,
  id: string,
  pending: Pending,
  parts: Part[],
  current: ObjectHead | null,
): Promise<string> {
  const { bucket } = scope;
  if (!(await bucket.head(pending.key))) await bucket.completeUpload(pending.key, pending.handle, parts);
  const joined = await bucket.get(pending.key);
  if (!joined) throw unknownUpload();
  const body = { stream: joined.stream(), size: joined.size };
  return (await putFile(scope, { ...pending, body, id }, current)).version;
}

async function join(scope: Scope, pending: Pending, parts: Part[], current: ObjectHead | null): Promise<string> {
  await awaitTurn(scope, current);
  return (await scope.bucket.completeUpload(pending.key, pending.handle, parts)).etag;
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
        () => inspectPath(scope, path, true),
        async (current) => {
          checkCondition(path, options, current);
          const id = runtime.clock.nonce();
          const key = isConditional(options) ? joinedUploadKey(id) : keyOf(path);
          const handle = await bucket.startUpload(key, { contentType, metadata: { write: id } });
          const pending: Pending = { path, contentType, key, handle, ifAbsent, ifVersion };
          return {
            send: () => bucket.put(uploadRecordKey(id), toBytes(JSON.stringify(pending)), OVERWRITE).then(() => id),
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
      const version = await fence.write(
        () => Promise.all([pendingAt(path, id), inspectPath(scope, path, true)]),
        ([pending, current]) => {
          const made = id ? versionMadeBy(id, current) : undefined;
          if (made) return { send: async () => made };
          if (!pending) throw unknownUpload();
          checkCondition(path, pending, current);
          const send = (): Promise<string> =>
            isConditional(pending)
              ? joinConditionally(scope, id, pending, parts, current)
              : join(scope, pending, parts, current);
          return { send, recheck: "afterwards" };
        },
      );
      if (UPLOAD_ID.test(id)) await forget(bucket, id);
      return { path, size: uploaded.reduce((size, part) => size + part.size, 0), version };
    },

    async abort(input, id) {
      if (await pendingAt(parseFilePath(input), id)) await abortUpload(bucket, id);
    },
  };
}
