import { abilitiesOf } from "../../bucket/abilities.ts";
import { attempt, CREATE, replacing } from "../../bucket/bucket.ts";
import type { Folder } from "../../bucket/scope.ts";
import { type IndexKind, indexShardKey, parseCatalogKey } from "../../layout/keys.ts";
import { KEY_INTERVAL_MS } from "../../layout/times.ts";
import { stillCurrent } from "../catalog/listing.ts";
import {
  encodeShard,
  type IndexEntry,
  lengthOfEntry,
  SHARD_LENGTH,
  SHARD_SESSIONS,
  segmentOfEntry,
  tagOf,
} from "./shards.ts";

/** Entries of neighbouring keys, in runs that each fit a shard. The newest run is the short one, which later saves fill up. */
function cutIntoRuns(entries: readonly IndexEntry[]): IndexEntry[][] {
  const runs: IndexEntry[][] = [];
  let length = 0;
  for (const entry of entries.toSorted((a, b) => (a.key < b.key ? 1 : -1))) {
    const [run, added] = [runs.at(-1), lengthOfEntry(entry)];
    const fits = run !== undefined && run.length < SHARD_SESSIONS && length + added <= SHARD_LENGTH;
    if (fits) run.push(entry);
    else runs.push([entry]);
    length = fits ? length + added : added;
  }
  return runs;
}

function keyFor(user: Folder, kind: IndexKind, run: readonly IndexEntry[]): string {
  const times = run.map(({ key }) => parseCatalogKey(key)?.time ?? 0);
  const tags = run.map((entry) => tagOf(segmentOfEntry(entry)));
  const name = { kind, newest: Math.max(...times), oldest: Math.min(...times), tags };
  return indexShardKey(name, user.runtime.clock.nonce());
}

/**
 * Stores entries as new shards: it reserves their keys, checks the entries against the catalog, and fills the
 * reservations. Whoever removes text changes the catalog first and then cancels the reservations that name the session.
 * So either the check sees the change, or the reservation is lost. True if every shard was stored.
 */
export async function saveEntries(user: Folder, kind: IndexKind, entries: readonly IndexEntry[]): Promise<boolean> {
  const { bucket } = user;
  const reservations = await Promise.all(
    cutIntoRuns(entries).map(async (run) => {
      const key = keyFor(user, kind, run);
      return { key, run, reserved: await attempt(bucket.put(key, new Uint8Array(), CREATE)) };
    }),
  );
  if (reservations.length === 0) return true;
  // safeguard: index-checked
  const current = new Set(await stillCurrent(user, entries));
  const filled: { key: string; kept: IndexEntry[] }[] = [];
  const unused: string[] = [];
  // One at a time, since each is encoded whole.
  for (const { key, run, reserved } of reservations) {
    const kept = run.filter((entry) => current.has(entry));
    if (reserved.outcome !== "won") continue;
    const outcome = kept.length ? await fill(user, key, reserved.etag, kept) : "lost";
    if (outcome === "won") filled.push({ key, kept });
    // A reservation stays while its PUT may land, so that it can still be cancelled.
    else if (outcome !== "unsure") unused.push(key);
  }
  // Where `If-Match` creates a missing key, a reservation that an erasure deleted is filled all the same.
  // safeguard: index-withdrawn
  if (filled.length && !(await abilitiesOf(bucket)).updateNeedsKey) {
    const still = new Set(await stillCurrent(user, [...current]));
    unused.push(...filled.filter(({ kept }) => !kept.every((entry) => still.has(entry))).map(({ key }) => key));
  }
  if (unused.length) await bucket.delete(unused);
  return filled.length === reservations.length && unused.length === 0;
}

async function fill({ bucket, runtime }: Folder, key: string, etag: string, entries: IndexEntry[]): Promise<string> {
  const body = await encodeShard(entries);
  // safeguard: index-reserved
  const mode = replacing(etag);
  const { outcome } = await attempt(bucket.put(key, body, mode));
  if (outcome !== "throttled") return outcome;
  // A store that throttles keys counts the reservation as a write.
  await runtime.clock.sleep(KEY_INTERVAL_MS);
  return (await attempt(bucket.put(key, body, mode))).outcome;
}
