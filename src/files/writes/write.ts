import type { Body } from "../../bucket/bucket.ts";
import type { Scope } from "../../bucket/scope.ts";
import type { Content } from "../../contract/bytes.ts";
import type { Uploads, WriteOptions, WrittenFile } from "../../contract/files.ts";
import { checkInteger, checkLimit } from "../../contract/limits.ts";
import type { Path } from "../../contract/paths.ts";
import { PART_BYTES, upload } from "../../wire/upload.ts";
import { chooseContentType } from "../content-type.ts";
import { checkCondition, HELD_BYTES, inspectPath, isConditional, putFile } from "./put.ts";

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

  async function putWhole(body: Body, length: number): Promise<WrittenFile> {
    checkLimit(runtime.limits, "fileBytes", length, `"${path}"`);
    const streamed = !(body instanceof Uint8Array);
    const write = { path, body, contentType, id: runtime.clock.nonce(), ifAbsent, ifVersion };
    return scope.fence.write(
      () => inspectPath(scope, path, streamed || isConditional(options)),
      (current) => {
        checkCondition(path, options, current);
        // A stream may take long or break off, so the session hears of it only once it has landed.
        return { send: () => putFile(scope, write, current), recheck: streamed ? "afterwards" : undefined };
      },
    );
  }

  // Passing a request's body straight through keeps many uploads at once within an isolate's memory.
  const watched = options.onProgress ?? options.onCheckpoint ?? options.resume ?? options.signal;
  const fitsOnePut = size !== undefined && size > HELD_BYTES && size <= runtime.limits.uploadBytes;
  if (content instanceof ReadableStream && !watched && fitsOnePut) return putWhole({ stream: content, size }, size);
  return upload(uploads, path, content, options, PART_BYTES, (bytes) => putWhole(bytes, bytes.length));
}
