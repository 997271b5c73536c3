import type { Scope } from "../../bucket/scope.ts";
import type { Content } from "../../contract/bytes.ts";
import { bytesToStore } from "../../contract/file-rules.ts";
import type { Edit, EditResult, Uploads, WriteOptions, WrittenFile } from "../../contract/files.ts";
import { checkInteger, checkLimit } from "../../contract/limits.ts";
import type { Path } from "../../contract/paths.ts";
import { PART_BYTES, upload } from "../../wire/upload.ts";
import { inTurn, revise } from "../changes/line.ts";
import { chooseContentType } from "../content-type.ts";
import { lookingAhead } from "../versions/tracking.ts";
import { checkEdits } from "./apply-edits.ts";
import { bodyFor, HELD_BYTES, putFile } from "./put.ts";

/** Creates or replaces a file: by one PUT where its size allows, and otherwise in parts. */
export async function writeFile(
  scope: Scope,
  uploads: Uploads,
  path: Path,
  content: Content,
  options: WriteOptions,
): Promise<WrittenFile> {
  const { runtime } = scope;
  const { size, ifAbsent, ifVersion } = options;
  const contentType = chooseContentType(path, options.contentType);
  checkInteger("size", size);
  checkLimit(runtime.limits, "fileBytes", size ?? 0, `"${path}"`);

  const checkSize = (length: number): void => checkLimit(runtime.limits, "fileBytes", length, `"${path}"`);

  async function putBytes(bytes: Uint8Array): Promise<WrittenFile> {
    checkSize(bytes.length);
    const { version } = await revise(scope, path, { content: bytes, contentType, ifAbsent, ifVersion });
    return { path, size: bytes.length, version };
  }

  // Content that is at hand takes its place in line before this call returns.
  const atHand = typeof content === "string" || content instanceof Uint8Array ? bytesToStore(content) : undefined;
  if (atHand && atHand.length <= PART_BYTES && atHand.length === (size ?? atHand.length) && !options.resume) {
    options.signal?.throwIfAborted();
    const written = await putBytes(atHand === content ? new Uint8Array(atHand) : atHand);
    options.onProgress?.(atHand.length);
    return written;
  }

  // Passing a request's body straight through keeps many uploads at once within an isolate's memory.
  const watched = options.onProgress ?? options.onCheckpoint ?? options.resume ?? options.signal;
  const fitsOnePut = size !== undefined && size > HELD_BYTES && size <= runtime.limits.uploadBytes;
  if (content instanceof ReadableStream && !watched && fitsOnePut) {
    const body = bodyFor(scope, path, { stream: content, size }, contentType);
    return inTurn(scope, path, () =>
      putFile(lookingAhead(scope, [path]), { path, content: body, ifAbsent, ifVersion }),
    );
  }
  return upload(uploads, path, atHand ?? content, options, PART_BYTES, putBytes, runtime.hold);
}

/** Changes the text and writes it back conditionally, again on the new text whenever another writer came first. */
export function editFile(scope: Scope, path: Path, edits: readonly Edit[], ifVersion?: string): Promise<EditResult> {
  checkEdits(edits);
  return revise(scope, path, { edits, ifVersion });
}
