import { closeSync, lstatSync, mkdirSync, openSync, readdirSync, renameSync, rmSync } from "node:fs";
import { open } from "node:fs/promises";
import { basename, join } from "node:path";
import { HaversackError } from "../../contract/errors.ts";
import type { ByteRange } from "../../contract/files.ts";
import { piecesOf, streamFrom } from "../../wire/streams.ts";
import type { Attributes, CopyOptions, ObjectHead, StoredObject, WriteMode } from "../bucket.ts";
import { ObjectIndex } from "../memory/object-index.ts";
import { allows, resolveRange } from "../rules.ts";
import {
  errnoOf,
  fileNameOf,
  flushFolder,
  PIECE_BYTES,
  readBytes,
  readHead,
  streamBytes,
  TO_READ,
  writeObject,
} from "./file.ts";

const OBJECT_NAME = /^[0-9a-f]{64}$/;
const UNFINISHED_NAME = /^[0-9a-f-]{36}\.unfinished$/;

/** `path`, if it is a folder itself and not a link to one. */
export function realFolder(path: string): string {
  if (lstatSync(path).isDirectory()) return path;
  throw new HaversackError("damaged", `${basename(path)} in the data folder must be a folder, not a link or a file.`);
}

/** A flat folder of object files, and an index of their heads. Only the holder of the lock may make one. */
export class ObjectFolder {
  readonly index = new ObjectIndex<ObjectHead>();
  readonly #path: string;

  constructor(path: string) {
    this.#path = path;
    mkdirSync(path, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(realFolder(path))) {
      if (UNFINISHED_NAME.test(name)) rmSync(join(path, name));
      else if (OBJECT_NAME.test(name)) this.index.set(this.#load(name));
    }
  }

  async get(key: string, wanted?: ByteRange): Promise<StoredObject | null> {
    if (!this.index.get(key)) return null;
    const name = fileNameOf(key);
    const file = await open(this.#pathOf(name), TO_READ).catch((error) => {
      if (errnoOf(error) === "ENOENT" && !this.index.get(key)) return undefined;
      throw errnoOf(error) === "ELOOP" ? this.#damaged(name) : error;
    });
    if (!file) return null;
    let handedOver = false;
    try {
      // The key may have been written again since the index was read; the open file is one whole version.
      const head = this.#headOf(file.fd, name);
      const range = wanted && resolveRange(wanted, head.size);
      const { offset, length } = range ?? { offset: 0, length: head.size };
      if (length <= PIECE_BYTES) {
        const bytes = await readBytes(file, offset, length);
        return { ...head, range, stream: () => streamFrom(piecesOf(bytes)), bytes: async () => bytes };
      }
      handedOver = true;
      return {
        ...head,
        range,
        stream: () => streamBytes(file, offset, length),
        bytes: () => readBytes(file, offset, length).finally(() => file.close()),
      };
    } finally {
      if (!handedOver) await file.close();
    }
  }

  async put(
    key: string,
    pieces: AsyncIterable<Uint8Array>,
    mode: WriteMode,
    attributes?: Attributes,
  ): Promise<{ etag: string } | null> {
    const unfinished = this.#pathOf(`${crypto.randomUUID()}.unfinished`);
    const head = await writeObject(unfinished, key, pieces, attributes);
    // Nothing is awaited between the check and the rename, which makes them one step.
    if (!allows(mode, this.index.get(key))) {
      rmSync(unfinished);
      return null;
    }
    renameSync(unfinished, this.#pathOf(fileNameOf(key)));
    this.index.set(head);
    await flushFolder(this.#path);
    return { etag: head.etag };
  }

  async delete(keys: readonly string[]): Promise<void> {
    for (const key of keys) {
      if (this.index.get(key)) rmSync(this.#pathOf(fileNameOf(key)), { force: true });
      this.index.delete(key);
    }
    await flushFolder(this.#path);
  }

  async deleteIf(key: string, etag: string): Promise<boolean> {
    if (this.index.get(key)?.etag !== etag) return false;
    await this.delete([key]);
    return true;
  }

  async copy(
    from: string,
    to: string,
    mode: WriteMode,
    { sourceEtag, attributes }: CopyOptions = {},
  ): Promise<{ etag: string } | null> {
    const source = await this.get(from);
    if (!source) return null;
    const stream = source.stream();
    try {
      if ((sourceEtag ?? source.etag) !== source.etag) return null;
      return await this.put(to, piecesOf(stream), mode, attributes ?? source);
    } finally {
      if (!stream.locked) await stream.cancel();
    }
  }

  #pathOf(name: string): string {
    return join(realFolder(this.#path), name);
  }

  #load(name: string): ObjectHead {
    const path = join(this.#path, name);
    if (!lstatSync(path).isFile()) throw this.#damaged(name);
    const descriptor = openSync(path, TO_READ);
    try {
      return this.#headOf(descriptor, name);
    } finally {
      closeSync(descriptor);
    }
  }

  #headOf(descriptor: number, name: string): ObjectHead {
    const head = readHead(descriptor);
    if (head && fileNameOf(head.key) === name) return head;
    throw this.#damaged(name);
  }

  #damaged(name: string): HaversackError {
    const file = `${basename(this.#path)}/${name}`;
    return new HaversackError("damaged", `${file} in the data folder is not what was written. Restore or remove it.`);
  }
}
