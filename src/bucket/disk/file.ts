import { createHash } from "node:crypto";
import { constants, fstatSync, readSync } from "node:fs";
import { type FileHandle, open, rm } from "node:fs/promises";
import { type Bytes, toBytes, toText } from "../../contract/bytes.ts";
import { HaversackError } from "../../contract/errors.ts";
import type { Attributes, ObjectHead } from "../bucket.ts";

// An object on disk is one file, so that one rename replaces it: its body, its head as JSON, and the length of that JSON.

const LENGTH_BYTES = 4;
export const PIECE_BYTES = 256 * 1024;

/** A hash, so that no key is too long, climbs out of the folder, or meets another on a file system that folds case. */
export const fileNameOf = (key: string): string => createHash("sha256").update(key).digest("hex");

/** Never follows a symbolic link, and never waits on a pipe. */
export const TO_READ = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

export const errnoOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | null)?.code;

export async function readBytes(file: FileHandle, offset: number, length: number): Promise<Bytes> {
  const bytes = new Uint8Array(length);
  for (let filled = 0; filled < length; ) {
    const { bytesRead } = await file.read(bytes, filled, length - filled, offset + filled);
    if (bytesRead === 0) throw new HaversackError("damaged", "A file in the data folder was cut short.");
    filled += bytesRead;
  }
  return bytes;
}

/** Part of a file, read as it is asked for. The stream closes the file, however it ends. */
export function streamBytes(file: FileHandle, offset: number, length: number): ReadableStream<Uint8Array> {
  let done = 0;
  async function pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    const piece = await readBytes(file, offset + done, Math.min(PIECE_BYTES, length - done));
    done += piece.length;
    if (done === length) await file.close();
    controller.enqueue(piece);
    if (done === length) controller.close();
  }
  const cancel = (): Promise<void> => file.close();
  const fail = (error: unknown): Promise<never> => cancel().then(() => Promise.reject(error));
  return new ReadableStream({ pull: (controller) => pull(controller).catch(fail), cancel }, { highWaterMark: 0 });
}

/** The head of an open object file; undefined when it is no such file. Synchronous, since opening a folder reads all. */
export function readHead(descriptor: number): ObjectHead | undefined {
  const { size } = fstatSync(descriptor);
  const before = (end: number, length: number): Buffer => {
    const bytes = Buffer.alloc(Math.min(length, end, PIECE_BYTES));
    readSync(descriptor, bytes, 0, bytes.length, end - bytes.length);
    return bytes;
  };
  if (size < LENGTH_BYTES) return undefined;
  const json = before(size - LENGTH_BYTES, before(size, LENGTH_BYTES).readUint32BE());
  try {
    const head: ObjectHead = JSON.parse(toText(json));
    return head.size + json.length + LENGTH_BYTES === size ? head : undefined;
  } catch {
    return undefined;
  }
}

/** Writes a new object file and flushes it to the disk. On failure, none is left. */
export async function writeObject(
  path: string,
  key: string,
  pieces: AsyncIterable<Uint8Array>,
  { contentType, metadata }: Attributes = {},
): Promise<ObjectHead> {
  const file = await open(path, "wx", 0o600);
  try {
    const hash = createHash("md5");
    let size = 0;
    for await (const piece of pieces) {
      hash.update(piece);
      size += piece.length;
      await file.writeFile(piece);
    }
    const head = {
      key,
      size,
      etag: hash.digest("hex"),
      modifiedAt: Date.now(),
      contentType,
      metadata: { ...metadata },
    };
    const json = toBytes(JSON.stringify(head));
    const length = Buffer.alloc(LENGTH_BYTES);
    length.writeUint32BE(json.length);
    await file.writeFile(Buffer.concat([json, length]));
    await file.datasync();
    return head;
  } catch (error) {
    await rm(path, { force: true });
    throw error;
  } finally {
    await file.close();
  }
}

/** Makes the renames and removals in a folder survive a power cut. Windows cannot flush a folder. */
export async function flushFolder(path: string): Promise<void> {
  if (process.platform === "win32") return;
  const folder = await open(path, "r");
  await folder.sync().finally(() => folder.close());
}
