import { OVERWRITE } from "../../bucket/bucket.ts";
import type { CacheSection } from "../../bucket/cache.ts";
import { JSONL } from "../../wire/headers.ts";
import { damaged, type LogFolder } from "../folder.ts";
import type { Block } from "./block.ts";
import { checksum } from "./digest.ts";

/** A sealed, immutable object of JSONL. Its name says all of this, so an index is a list of names. */
export interface Chunk {
  name: string;
  key: string;
  generation: number;
  /** The only commit that may add it to the index. A part of an import has none: any commit of its generation may. */
  commit: number | undefined;
  count: number;
  size: number;
  checksum: string;
}

/** What a chunk is made for. */
export interface Purpose {
  incarnation: string;
  generation: number;
  commit: number | undefined;
}

const NAME = /^(\d+)-(\d+|staged)-(\d+)-(\d+)-([0-9a-f]{8})-[0-9a-f]+\.jsonl$/;

export function parseChunk(incarnation: string, name: string): Chunk | undefined {
  const [, generation, commit, count, size, sum] = NAME.exec(name) ?? [];
  if (sum === undefined) return undefined;
  return {
    name,
    key: `${incarnation}/${name}`,
    generation: Number(generation),
    commit: commit === "staged" ? undefined : Number(commit),
    count: Number(count),
    size: Number(size),
    checksum: sum,
  };
}

export function nameChunk(folder: LogFolder, { incarnation, generation, commit }: Purpose, block: Block): Chunk {
  const facts = { count: block.count, size: block.bytes.length, checksum: checksum(block.bytes) };
  const parts = [generation, commit ?? "staged", facts.count, facts.size, facts.checksum, folder.runtime.clock.nonce()];
  const name = `${parts.join("-")}.jsonl`;
  return { name, key: `${incarnation}/${name}`, generation, commit, ...facts };
}

const cached = (folder: LogFolder): CacheSection<Uint8Array> => folder.runtime.cache.section("chunk");

export async function writeChunk(folder: LogFolder, chunk: Chunk, { bytes }: Block): Promise<void> {
  // The name is unique, so a plain PUT is safe, and the retry wrapper may resend it.
  await folder.bucket.put(chunk.key, bytes, OVERWRITE, { contentType: JSONL });
  // A long import would only push everything else out of the cache.
  if (chunk.commit === undefined) return;
  const own = bytes.length === bytes.buffer.byteLength ? bytes : bytes.slice();
  cached(folder).set(folder.bucket.identity + chunk.key, own, chunk.size);
}

/** Throws `damaged` for a missing chunk too; only a fresh head can tell that from one that a commit has dropped. */
export async function loadChunk(folder: LogFolder, chunk: Chunk): Promise<Block> {
  const id = folder.bucket.identity + chunk.key;
  let bytes = cached(folder).get(id);
  if (!bytes) {
    bytes = await (await folder.bucket.get(chunk.key))?.bytes();
    if (!bytes) throw damaged(folder, chunk.key, "is missing");
    if (checksum(bytes) !== chunk.checksum) throw damaged(folder, chunk.key, "does not match its checksum");
  }
  cached(folder).set(id, bytes, chunk.size);
  return { bytes, count: chunk.count };
}

export async function deleteChunks(folder: LogFolder, chunks: readonly Chunk[]): Promise<void> {
  if (chunks.length === 0) return;
  for (const chunk of chunks) cached(folder).delete(folder.bucket.identity + chunk.key);
  await folder.bucket.delete(chunks.map((chunk) => chunk.key));
}
