import type { Bytes, Content } from "../contract/bytes.ts";
import { HaversackError } from "../contract/errors.ts";
import { bytesToStore } from "../contract/file-rules.ts";
import type { Checkpoint, Uploads, WriteOptions, WrittenFile } from "../contract/files.ts";
import { concat, piecesOf } from "./streams.ts";

/** The size of every part of an upload but its last. */
export const PART_BYTES = 8 * 1024 * 1024;

const PARTS_IN_FLIGHT = 2;

/** Memory is reserved only for content that turns out longer than this. */
const UNCOUNTED_BYTES = 1024 * 1024;

type SentPart = Checkpoint["parts"][number];

/** The content cut into parts; at least one. A part is held back until it is known whether more follows. */
async function* partsOf(
  content: Content,
  options: WriteOptions,
  hold?: (bytes: number) => Promise<unknown>,
): AsyncGenerator<[part: Bytes, last: boolean]> {
  let held: Uint8Array[] = [];
  let room = PART_BYTES;
  let seen = 0;
  const streams = content instanceof Blob || content instanceof ReadableStream;
  for await (const each of streams ? piecesOf(content) : [content]) {
    let piece = bytesToStore(each);
    options.signal?.throwIfAborted();
    if (seen <= UNCOUNTED_BYTES && seen + piece.length > UNCOUNTED_BYTES) {
      await hold?.(Math.min(2 * (options.size ?? Number.POSITIVE_INFINITY), (PARTS_IN_FLIGHT + 1) * PART_BYTES));
    }
    seen += piece.length;
    if (seen > (options.size ?? seen)) break;
    while (piece.length > room) {
      const part = concat([...held, piece.subarray(0, room)]);
      piece = piece.subarray(room);
      held = [];
      room = PART_BYTES;
      yield [part, false];
    }
    held.push(piece);
    room -= piece.length;
  }
  if (seen !== (options.size ?? seen)) {
    throw new HaversackError("invalid_request", `The content does not have its stated size of ${options.size} bytes.`);
  }
  yield [concat(held), true];
}

/** Sends content of any length in bounded memory: by `whole` if it fits one part and `maxWhole`, and otherwise part by part. */
export async function upload(
  uploads: Uploads,
  path: string,
  content: Content,
  options: WriteOptions,
  maxWhole: number,
  whole: (bytes: Bytes) => Promise<WrittenFile>,
  hold?: (bytes: number) => Promise<unknown>,
): Promise<WrittenFile> {
  const { resume, onCheckpoint, onProgress, signal } = options;
  const resumable = resume ?? onCheckpoint;
  const size = content instanceof Blob ? content.size : content instanceof Uint8Array ? content.length : options.size;
  const parts: SentPart[] = [];
  const flying: Promise<SentPart>[] = [];
  let id = resume?.upload;
  let sent = 0;

  async function send(upload: string, index: number, bytes: Bytes): Promise<SentPart> {
    // The hash keeps a resumed upload from mixing two versions of a file.
    const sha256 = resumable && new Uint32Array(await crypto.subtle.digest("SHA-256", bytes)).join("-");
    const stored = resume?.parts[index];
    if (stored && stored.sha256 === sha256) return stored;
    return { ...(await uploads.putPart(path, upload, index + 1, bytes, bytes.length)), sha256 };
  }

  try {
    for await (const [bytes, last] of partsOf(content, options, hold)) {
      signal?.throwIfAborted();
      if (last && !id && bytes.length <= maxWhole) {
        const written = await whole(bytes);
        onProgress?.(bytes.length);
        return written;
      }
      id ??= await uploads.start(path, { ...options, size });
      const sending = send(id, parts.length + flying.length, bytes);
      sending.catch(() => {});
      flying.push(sending);
      while (flying.length >= (last ? 1 : PARTS_IN_FLIGHT)) {
        const part = await (flying.shift() as Promise<SentPart>);
        parts.push(part);
        sent += part.size;
        onCheckpoint?.({ upload: id, parts: [...parts, ...(resume?.parts.slice(parts.length) ?? [])] });
        onProgress?.(sent);
      }
    }
    signal?.throwIfAborted();
    return await uploads.complete(path, id as string, parts);
  } catch (error) {
    await Promise.allSettled(flying);
    if (id && !resumable) await uploads.abort(path, id).catch(() => {});
    throw error;
  }
}
