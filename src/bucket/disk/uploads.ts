import { toText } from "../../contract/bytes.ts";
import { piecesOf } from "../../wire/streams.ts";
import { piecesOfBody } from "../body.ts";
import { type Attributes, type Body, type ObjectInfo, OVERWRITE, type Part, type WriteMode } from "../bucket.ts";
import { chooseParts, invalidParts, unknownUpload } from "../rules.ts";
import { fileNameOf } from "./file.ts";
import type { ObjectFolder } from "./folder.ts";

/** Multipart uploads, kept as objects so that they outlast a restart: one for the attributes, and one for each part. */
export class DiskUploads {
  readonly #folder: ObjectFolder;

  constructor(folder: ObjectFolder) {
    this.#folder = folder;
  }

  async start(key: string, attributes: Attributes = {}): Promise<string> {
    const id = crypto.randomUUID();
    await this.#folder.put(rootOf(key, id), piecesOf(JSON.stringify(attributes)), OVERWRITE);
    return id;
  }

  async putPart(key: string, id: string, number: number, body: Body): Promise<Part> {
    const root = rootOf(key, id);
    if (!this.#folder.index.get(root)) throw unknownUpload();
    const stored = await this.#folder.put(root + number, piecesOfBody(body), OVERWRITE);
    if (stored && this.#folder.index.get(root)) return { number, etag: stored.etag };
    await this.abort(key, id);
    throw unknownUpload();
  }

  async complete(
    key: string,
    id: string,
    named: readonly Part[],
    into: ObjectFolder,
    mode: WriteMode,
  ): Promise<{ etag: string } | null> {
    const root = rootOf(key, id);
    const started = await this.#folder.get(root);
    if (!started) throw unknownUpload();
    const attributes: Attributes = JSON.parse(toText(await started.bytes()));
    const parts = this.#objectsOf(root).filter((object) => object.key !== root);
    const chosen = chooseParts(new Map(parts.map((part) => [Number(part.key.slice(root.length)), part])), named);
    const stored = await into.put(key, this.#join(chosen), mode, attributes);
    if (stored) await this.abort(key, id);
    return stored;
  }

  async abort(key: string, id: string): Promise<void> {
    await this.#folder.delete(this.#objectsOf(rootOf(key, id)).map((object) => object.key));
  }

  #objectsOf(prefix: string, after?: string): ObjectInfo[] {
    const { objects, next } = this.#folder.index.list({ prefix, after });
    return next === undefined ? objects : [...objects, ...this.#objectsOf(prefix, next)];
  }

  async *#join(parts: readonly ObjectInfo[]): AsyncGenerator<Uint8Array> {
    for (const { key, etag } of parts) {
      const part = await this.#folder.get(key);
      if (part?.etag !== etag) {
        await part?.stream().cancel();
        throw invalidParts();
      }
      yield* piecesOf(part.stream());
    }
  }
}

const rootOf = (key: string, id: string): string => `${fileNameOf(JSON.stringify([key, id]))}/`;
