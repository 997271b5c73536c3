import { listPages } from "../../bucket/listing.ts";
import { ANCHOR, type Chunk, incarnationPrefix, lifeFolder, parseChunkKey } from "../../layout/keys.ts";
import { ORPHAN_MS } from "../../layout/times.ts";
import type { LogFolder } from "../folder.ts";
import { damaged } from "../folder.ts";
import { chunkKeysOf, type Head } from "../format/head.ts";
import { hasObjects, readRing } from "../ring.ts";

/** Whether no commit after `head` can name the chunk. Until then, a PUT that timed out and names it can still land. */
export function isGarbage(chunk: Chunk, head: Head): boolean {
  if (!chunk.key.startsWith(incarnationPrefix(head.incarnation)) || chunkKeysOf(head).has(chunk.key)) return false;
  // safeguard: chunk-waits
  return chunk.commit === undefined ? chunk.generation < head.generation : chunk.commit <= head.commit;
}

/** Deletes what earlier incarnations and failed commits have left in a log's folder, and returns how many objects. */
export async function removeOrphans(folder: LogFolder, { dryRun = false } = {}): Promise<number> {
  let count = 0;
  for await (const { objects } of listPages(folder.bucket, { prefix: "" })) {
    const candidates = objects.filter(({ key }) => key !== ANCHOR);
    if (candidates.length === 0) continue;
    // Read after the listing: an incarnation that was listed and is not the anchor's is then dead for good.
    const { head, etags } = await readRing(folder);
    if (etags[0] === undefined && (await hasObjects(folder))) throw damaged(folder, ANCHOR, "is missing");
    const named = chunkKeysOf(head);
    const garbage = candidates.filter(({ key, modifiedAt }) => {
      // safeguard: own-life
      if (key.startsWith(`${lifeFolder(head.life)}/`)) return false;
      if (!key.startsWith(incarnationPrefix(head.incarnation))) return true;
      const chunk = named.has(key) ? undefined : parseChunkKey(key);
      const abandoned = folder.runtime.clock.now() - modifiedAt > ORPHAN_MS;
      return chunk !== undefined && (abandoned || isGarbage(chunk, head));
    });
    if (garbage.length && !dryRun) await folder.bucket.delete(garbage.map(({ key }) => key));
    count += garbage.length;
  }
  return count;
}
