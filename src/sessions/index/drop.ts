import { OVERWRITE } from "../../bucket/bucket.ts";
import { afterAnswer, inParallel } from "../../files/parallel.ts";
import type { IndexKind } from "../../layout/keys.ts";
import type { SessionFolder } from "../folder.ts";
import { saveEntries } from "./save.ts";
import { listShards, readShard, type Shard, segmentOfEntry, tagOf } from "./shards.ts";

/** A delete has room for saving the rest of this many shards. Any more are only removed, and a search rebuilds them. */
const SHARDS_KEPT = 4;

/** The shards and reservations that may hold a session. */
export async function shardsNaming({ owner, segment }: SessionFolder, kind?: IndexKind): Promise<Shard[]> {
  const tag = tagOf(segment);
  return (await listShards(owner, kind)).filter(({ tags }) => tags.includes(tag));
}

/**
 * Takes every copy of a session out of its user's index. Call it once the session's old catalog key is gone or is no
 * longer its newest, so that no save can bring a copy back. The other sessions in a shard are saved anew after the answer.
 */
export async function dropFromIndex(session: SessionFolder, kind?: IndexKind, shardsKept = SHARDS_KEPT): Promise<void> {
  const { owner, segment } = session;
  const shards = await shardsNaming(session, kind);
  await inParallel(shards, async (shard) => {
    // Deleting a reservation would not stop its writer on a store where `If-Match` creates a missing key.
    // safeguard: index-cancelled
    if (!shard.isFilled) return void (await owner.bucket.put(shard.key, Uint8Array.of(0), OVERWRITE));
    const entries = shards.indexOf(shard) < shardsKept ? await readShard(owner, shard).catch(() => []) : [];
    const others = entries.filter((entry) => segmentOfEntry(entry) !== segment);
    if (entries.length > 0 && others.length === entries.length) return;
    await owner.bucket.delete([shard.key]);
    if (others.length) afterAnswer(owner.runtime, () => saveEntries(owner, shard.kind, others));
  });
}
