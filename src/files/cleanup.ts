import { listPages } from "../bucket/listing.ts";
import type { Scope } from "../bucket/scope.ts";
import { shardKey, UPLOADS, uploadOf } from "../layout/keys.ts";
import { precedes } from "./paths.ts";
import { listShards, readShard, stillCurrent } from "./search/shards.ts";
import { abortUpload } from "./uploads/uploads.ts";

/** R2 drops an unfinished upload after a week by itself. */
const UPLOAD_LIFE_MS = 7 * 24 * 3600_000;

/** A shard is stale if it holds old text, or text where a delete would not look for it. */
async function dropStaleShards({ bucket }: Scope, dryRun: boolean): Promise<number> {
  let stale = 0;
  let previous = "";
  for (const shard of await listShards(bucket, "")) {
    const files = await readShard(bucket, shard);
    const inPlace = files[0] !== undefined && precedes(previous, files[0].path);
    previous = shard.last;
    if (inPlace && (await stillCurrent(bucket, files)).length === files.length) continue;
    stale++;
    if (!dryRun) await bucket.delete([shardKey(shard)]);
  }
  return stale;
}

async function dropOldUploads({ bucket, runtime }: Scope, dryRun: boolean): Promise<number> {
  const abandoned = new Set<string>();
  for await (const { objects } of listPages(bucket, { prefix: UPLOADS })) {
    for (const { key, modifiedAt } of objects) {
      if (runtime.clock.now() - modifiedAt > UPLOAD_LIFE_MS) abandoned.add(uploadOf(key));
    }
  }
  if (!dryRun) for (const id of abandoned) await abortUpload(bucket, id);
  return abandoned.size;
}

/** Removes what a crash or a race left in a workspace. */
export async function cleanUpWorkspace(
  scope: Scope,
  { dryRun }: { dryRun: boolean },
): Promise<{ stalePacks: number; abandonedUploads: number }> {
  const [packs, uploads] = await Promise.all([dropStaleShards(scope, dryRun), dropOldUploads(scope, dryRun)]);
  return { stalePacks: packs, abandonedUploads: uploads };
}
