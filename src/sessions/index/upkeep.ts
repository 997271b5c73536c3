import type { Step } from "../../bucket/budget.ts";
import type { Folder } from "../../bucket/scope.ts";
import { hasCode } from "../../contract/errors.ts";
import { type IndexKind, parseIndexShardKey } from "../../layout/keys.ts";
import { TRUST_MS } from "../../layout/times.ts";
import { versionOf } from "../../log/format/version.ts";
import { readRing } from "../../log/ring.ts";
import { stillCurrent } from "../catalog/listing.ts";
import { startWalk, WALK_START, type WalkPosition } from "../catalog/walk.ts";
import type { SessionFolder } from "../folder.ts";
import type { ActiveRecord } from "../record/record.ts";
import { dropFromIndex, shardsNaming } from "./drop.ts";
import { mainLogOf, renewKey } from "./log-copy.ts";
import { saveEntries } from "./save.ts";
import {
  type IndexEntry,
  lengthOfEntry,
  listShards,
  readShard,
  type Shard,
  segmentOfEntry,
  shardOf,
} from "./shards.ts";

/** A refresh holds the text that it has fetched until it saves it. */
const REFRESH_LENGTH = 8 * 1024 * 1024;

/** The version of a session's main log; none if the log cannot be read. */
const mainVersionOf = (session: SessionFolder): Promise<string | undefined> =>
  readRing(mainLogOf(session)).then(
    ({ head }) => versionOf(head),
    (error: unknown) => (hasCode(error, "damaged", "unsupported_format") ? undefined : Promise.reject(error)),
  );

/** How often a visit lists the shards again because one went before it was read. */
const LOOKS = 3;

/** The new shard is stored before the old one goes, so that the visit of another session in it finds one of them. */
async function replaceShard(user: Folder, shard: Shard, kept: readonly IndexEntry[]): Promise<void> {
  await saveEntries(user, shard.kind, kept);
  await user.bucket.delete([shard.key]);
}

/**
 * Removes the copies of a session that its record or its log has left behind. A writer that died may have changed
 * either without moving the catalog key, or before it reached the index. Returns how many shards held one.
 */
export async function sweepCopies(
  session: SessionFolder,
  record: ActiveRecord,
  dryRun: boolean,
  looks = LOOKS,
): Promise<number> {
  const { owner, segment } = session;
  let count = 0;
  for (const shard of (await shardsNaming(session)).filter(({ isFilled }) => isFilled)) {
    const entries = await readShard(owner, shard);
    if (entries.length === 0 && looks > 1) return count + (await sweepCopies(session, record, dryRun, looks - 1));
    const own = entries.find((entry) => segmentOfEntry(entry) === segment);
    if (own && own.key !== record.catalog[0]) {
      count++;
      if (!dryRun)
        await replaceShard(
          owner,
          shard,
          entries.filter((entry) => entry !== own),
        );
      continue;
    }
    // safeguard: index-version
    if (own?.log && own.log.version !== (await mainVersionOf(session))) {
      // The catalog does not show this change, so another save would carry the copy on.
      if (!dryRun) await renewKey(session).then(() => dropFromIndex(session, undefined, 0));
      return count + 1;
    }
  }
  return count;
}

/** Removes what the catalog has left behind from one shard, or a reservation that was abandoned. True if there was any. */
async function cleanShard(user: Folder, shard: Shard, dryRun: boolean): Promise<boolean> {
  if (!shard.isFilled && user.runtime.clock.now() - shard.modifiedAt < TRUST_MS) return false;
  const entries = shard.isFilled ? await readShard(user, shard) : [];
  const kept = entries.length ? await stillCurrent(user, entries) : [];
  // safeguard: index-cleaned
  if (kept.length > 0 && kept.length === entries.length) return false;
  if (!dryRun) await replaceShard(user, shard, kept);
  return true;
}

/** The same, for the object at this key in a user's folder. */
export async function sweepShard(user: Folder, key: string, dryRun: boolean): Promise<boolean> {
  const name = parseIndexShardKey(key);
  const object = name && (await user.bucket.head(key));
  return object ? cleanShard(user, shardOf(object, name), dryRun) : false;
}

async function refreshKind(user: Step<Folder>, kind: IndexKind): Promise<boolean> {
  for (let position: WalkPosition | false = WALK_START; position && !position.deep; ) {
    if (user.budget.isSpent) return false;
    const walk = await startWalk(user, kind, position);
    for (let length = 0; walk.hasMore && length < REFRESH_LENGTH; ) {
      for (const { info, log } of await walk.wave()) length += info ? lengthOfEntry({ info, log }) : 0;
    }
    await walk.save();
    position = walk.positionAfter();
  }
  return true;
}

/**
 * Cleans one user's index and adds the sessions that it lacks, as far as the budget goes. False if more is left. What
 * is indexed costs little to pass, so the next call gets further.
 */
export async function refreshIndex(user: Step<Folder>): Promise<boolean> {
  const isFresh = (await refreshKind(user, "records")) && (await refreshKind(user, "text"));
  for (const shard of await listShards(user)) {
    if (user.budget.isSpent) return false;
    await cleanShard(user, shard, false);
  }
  return isFresh;
}
