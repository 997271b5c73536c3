import type { Attempt } from "../../bucket/bucket.ts";
import type { Chunk } from "../../layout/keys.ts";
import { isGarbage } from "../cleanup/orphans.ts";
import type { LogFolder } from "../folder.ts";
import type { Block } from "../format/block.ts";
import { deleteChunks, nameChunk, writeChunk } from "../format/chunk.ts";
import { chunkKeysOf, chunksOf, type Head } from "../format/head.ts";
import { cachedRing } from "../ring.ts";

/** The chunks that one batch's attempts have written or dropped, and that its writer is therefore to delete. */
export class SpareChunks {
  readonly #log: LogFolder;
  #unused: Chunk[] = [];
  /** Those of an unsure attempt must wait until it can no longer land. */
  readonly #inDoubt: Chunk[] = [];

  constructor(log: LogFolder) {
    this.#log = log;
  }

  /** Writes a chunk for `head`. */
  async seal(head: Head, block: Block): Promise<Chunk> {
    const chunk = nameChunk(this.#log, head, block);
    this.#unused.push(chunk);
    await writeChunk(this.#log, chunk, block);
    return chunk;
  }

  /** Awaits the PUT of `head` after `previous`, and notes which chunks its outcome leaves over. */
  async settle(previous: Head, head: Head, put: Promise<Attempt>): Promise<Attempt> {
    const named = chunkKeysOf(head);
    const added = this.#unused.filter((chunk) => named.has(chunk.key));
    const dropped = chunksOf(previous).filter((chunk) => !named.has(chunk.key));
    this.#unused = this.#unused.filter((chunk) => !named.has(chunk.key));

    const result = await put;
    // safeguard: spare-chunks
    if (result.outcome === "unsure") this.#inDoubt.push(...added, ...dropped);
    else this.#unused.push(...(result.outcome === "won" ? dropped : added));
    return result;
  }

  /** Deletes the chunks that no commit can name any more. */
  release(): void {
    const head = cachedRing(this.#log)?.head;
    const settled = head ? this.#inDoubt.filter((chunk) => isGarbage(chunk, head)) : [];
    const garbage = [...this.#unused, ...settled];
    if (garbage.length) this.#log.runtime.defer(deleteChunks(this.#log, garbage));
  }
}
