import type { Step } from "../../bucket/budget.ts";
import type { Folder } from "../../bucket/scope.ts";
import { PROBES, parseCatalogKey, RECORD } from "../../layout/keys.ts";
import { idOfSegment } from "../../layout/segment.ts";
import { ACTIVITY_LAG_MS, TOMBSTONE_MS, TRUST_MS } from "../../layout/times.ts";
import { ensureCatalogKey, writeCatalogKey } from "../../sessions/catalog/catalog.ts";
import { finishDeleting } from "../../sessions/deletion/deletion.ts";
import { hasStrays } from "../../sessions/deletion/strays.ts";
import { type SessionFolder, sessionFolder } from "../../sessions/folder.ts";
import { dropFromIndex } from "../../sessions/index/drop.ts";
import { sweepCopies } from "../../sessions/index/upkeep.ts";
import { activateSession, hasExpired, isQuiet } from "../../sessions/record/activate.ts";
import {
  inspectRecord,
  isForking,
  type RecordState,
  readRecord,
  type SessionIds,
  type SessionRecord,
} from "../../sessions/record/record.ts";
import type { SweepCounts, Sweeping } from "./report.ts";

type Owner = Omit<SessionIds, "id">;

/** What is to follow the work on a session's record: its parts, nothing, or more of the same. */
export type Sequel = "go on" | "pass over" | "again";

/** Why the session is to be removed now, if it is. */
function dueAs(record: SessionRecord, now: number, idleMs: number): keyof SweepCounts | undefined {
  // safeguard: id-held
  if (record.status === "deleted" && now < (record.heldUntil ?? 0)) return undefined;
  // safeguard: tombstone-age
  if (record.status === "deleted") return now - record.deletedAt >= TOMBSTONE_MS ? "tombstones" : undefined;
  if (record.status === "deleting") {
    if (record.final) return "tombstones";
    return isForking({ record }, now) ? undefined : record.resume?.expiry ? "expiredSessions" : "unfinishedDeletes";
  }
  // The last write may have come that much later than the record says.
  const isIdle = now - record.updatedAt > idleMs + ACTIVITY_LAG_MS && isQuiet(record, now);
  return hasExpired(record, now) || isIdle ? "expiredSessions" : undefined;
}

/**
 * Objects of a session that never began come from another tool, or from a first write that died. They become a
 * session. Returns whether there are any.
 */
async function adopt(session: SessionFolder, entered: RecordState, owner: Owner, sweeping: Sweeping): Promise<boolean> {
  const id = idOfSegment(session.segment);
  const object = (await session.bucket.list({ prefix: "", limit: 2 })).objects.find(({ key }) => key !== RECORD);
  if (!object) return false;
  if (id === undefined || session.runtime.clock.now() - object.modifiedAt < TRUST_MS) return true;
  sweeping.counts.catalogRepairs++;
  if (!sweeping.dryRun) await activateSession(session, { ids: { ...owner, id }, entered });
  return true;
}

const PURPOSES: Partial<Record<keyof SweepCounts, "expiry" | "purge">> = {
  expiredSessions: "expiry",
  tombstones: "purge",
};

/** Expires, finishes deleting, purges or relists a session. */
export async function sweepSession(session: Step<SessionFolder>, owner: Owner, sweeping: Sweeping): Promise<Sequel> {
  const { dryRun, counts, idleMs } = sweeping;
  // safeguard: judged-record
  const seen = await readRecord(session);
  const { record } = seen;
  const neverBegan = !record || (record.status === "deleted" && record.wipes === 0);
  // safeguard: adopt-held
  if ((neverBegan && (await adopt(session, seen, owner, sweeping))) || !record) return "go on";
  const now = session.runtime.clock.now();
  // safeguard: sweep-strays
  const reason = dueAs(record, now, idleMs) ?? ((await hasStrays(session, seen)) && "unfinishedDeletes");
  if (reason) {
    const isFree = record.status !== "deleting" || record.leaseUntil <= now || undefined;
    // The lease is taken on the record just judged, so a session that has been written to since is left alone.
    // safeguard: lease-judged
    const done = dryRun ? isFree : await finishDeleting(session, seen, PURPOSES[reason]);
    // safeguard: count-when-done
    if (done) counts[reason]++;
    return done === false ? "again" : "pass over";
  }
  if (record.status !== "active") return "pass over";
  const [key = ""] = record.catalog;
  if (!(await session.catalog.head(key))) {
    counts.catalogRepairs++;
    if (!dryRun) await writeCatalogKey(session, key);
  }
  const staleCopies = await sweepCopies(session, record, dryRun);
  counts.stalePacks += staleCopies;
  return "go on";
}

/** Removes the scratch objects of probes that died. */
export async function sweepProbes({ bucket, runtime }: Folder, { dryRun, counts }: Sweeping): Promise<void> {
  const { objects } = await bucket.list({ prefix: PROBES });
  const stale = objects.filter(({ modifiedAt }) => runtime.clock.now() - modifiedAt > TRUST_MS);
  counts.orphans += stale.length;
  if (!dryRun) await bucket.delete(stale.map(({ key }) => key));
}

/** Removes a catalog key that its session's record does not name, once no write in flight can be about to. */
export async function sweepCatalogKey(user: Folder, key: string, { dryRun, counts }: Sweeping): Promise<void> {
  const parsed = parseCatalogKey(key);
  if (!parsed || user.runtime.clock.now() - parsed.time < TRUST_MS) return;
  const session = sessionFolder(user, parsed.segment);
  const { record, damage } = await inspectRecord(session);
  // The key is how a list names the damage, once no copy stands in for the record.
  // safeguard: damage-listed
  if (damage) return dryRun ? undefined : dropFromIndex(session);
  const current = record?.status === "active" ? record.catalog[0] : undefined;
  if (current === key) return;
  // An update that is not activity, or that sets the times, writes a key with an old time in its name.
  const { modifiedAt = 0 } = (await session.catalog.head(key)) ?? {};
  if (current !== undefined && user.runtime.clock.now() - modifiedAt < TRUST_MS) return;
  counts.catalogRepairs++;
  if (dryRun) return;
  if (current && (await ensureCatalogKey(session, current))) counts.catalogRepairs++;
  await session.catalog.delete([key]);
}
