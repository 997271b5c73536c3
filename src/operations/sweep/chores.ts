import type { Step } from "../../bucket/budget.ts";
import type { Folder } from "../../bucket/scope.ts";
import { PROBES, parseCatalogKey } from "../../layout/keys.ts";
import { idOfSegment } from "../../layout/segment.ts";
import { ACTIVITY_LAG_MS, TOMBSTONE_MS, TRUST_MS } from "../../layout/times.ts";
import { ensureCatalogKey, writeCatalogKey } from "../../sessions/catalog/catalog.ts";
import { finishDeleting } from "../../sessions/deletion/deletion.ts";
import { type SessionFolder, sessionFolder } from "../../sessions/folder.ts";
import { activateSession, hasExpired } from "../../sessions/record/activate.ts";
import { isForking, readRecord, type SessionIds, type SessionRecord } from "../../sessions/record/record.ts";
import type { SweepCounts, Sweeping } from "./report.ts";

type Owner = Omit<SessionIds, "id">;

/** Why the session is to be removed now, if it is. */
function dueAs(record: SessionRecord, now: number, idleMs: number): keyof SweepCounts | undefined {
  // safeguard: tombstone-age
  if (record.status === "deleted") return now - record.deletedAt >= TOMBSTONE_MS ? "tombstones" : undefined;
  if (record.status === "deleting")
    return isForking({ record }, now) || record.leaseUntil > now
      ? undefined
      : record.final
        ? "tombstones"
        : "unfinishedDeletes";
  // The last write may have come that much later than the record says.
  return hasExpired(record, now) || now - record.updatedAt > idleMs + ACTIVITY_LAG_MS ? "expiredSessions" : undefined;
}

/** Objects without a record come from another tool, or from a first write that died. They become a session. */
async function adopt(session: SessionFolder, owner: Owner, { dryRun, counts }: Sweeping): Promise<void> {
  const id = idOfSegment(session.segment);
  const [object] = (await session.bucket.list({ prefix: "", limit: 1 })).objects;
  if (id === undefined || !object || session.runtime.clock.now() - object.modifiedAt < TRUST_MS) return;
  counts.catalogRepairs++;
  if (!dryRun) await activateSession(session, { ids: { ...owner, id }, entered: {} });
}

/** Expires, finishes deleting, purges or relists a session. Returns whether its contents are worth sweeping too. */
export async function sweepSession(session: Step<SessionFolder>, owner: Owner, sweeping: Sweeping): Promise<boolean> {
  // safeguard: judged-record
  const seen = await readRecord(session);
  const { record } = seen;
  if (!record) {
    await adopt(session, owner, sweeping);
    return true;
  }
  const reason = dueAs(record, session.runtime.clock.now(), sweeping.idleMs);
  // The lease is taken on the record just judged, so a session that has been written to since is left alone.
  // safeguard: lease-judged
  if (reason && (sweeping.dryRun || (await finishDeleting(session, seen, reason === "tombstones")) !== undefined)) {
    sweeping.counts[reason]++;
  }
  if (reason || record.status !== "active") return false;
  const [key = ""] = record.catalog;
  if (await session.catalog.head(key)) return true;
  sweeping.counts.catalogRepairs++;
  if (!sweeping.dryRun) await writeCatalogKey(session, key);
  return true;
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
  const { record } = await readRecord(session);
  const current = record?.status === "active" ? record.catalog[0] : undefined;
  if (current === key) return;
  counts.catalogRepairs++;
  if (dryRun) return;
  if (current) await ensureCatalogKey(session, current);
  await session.catalog.delete([key]);
}
