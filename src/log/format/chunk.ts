import { OVERWRITE } from "../../bucket/bucket.ts";
import type { CacheSection } from "../../bucket/cache.ts";
import { type Chunk, chunkAt } from "../../layout/keys.ts";
import { JSONL } from "../../wire/headers.ts";
import { damaged, type LogFolder } from "../folder.ts";
import type { Block } from "./block.ts";
import { checksum } from "./digest.ts";

/** What a chunk is made for. */
export interface Purpose {
  incarnation: string;
  generation: number;
  commit: number | undefined;
}

export function nameChunk(folder: LogFolder, { incarnation, generation, commit }: Purpose, block: Block): Chunk {
  const facts = { generation, commit, count: block.count, size: block.bytes.length, checksum: checksum(block.bytes) };
  return chunkAt(incarnation, facts, folder.runtime.clock.nonce());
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
