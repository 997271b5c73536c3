import { CREATE } from "../../bucket/bucket.ts";
import { startStep } from "../../bucket/budget.ts";
import { type Folder, unfenced } from "../../bucket/scope.ts";
import { HaversackError } from "../../contract/errors.ts";
import { inParallel } from "../../files/parallel.ts";
import { copyLog } from "../../history/copy.ts";
import { roleOfKey } from "../../layout/backup-keys.ts";
import { catalogKey, parseKey, RECORD } from "../../layout/keys.ts";
import { idOfSegment } from "../../layout/segment.ts";
import { DEADLINE_MS, DELETE_LEASE_MS, KEY_INTERVAL_MS } from "../../layout/times.ts";
import { writeCatalogKey } from "../../sessions/catalog/catalog.ts";
import { deleteSession } from "../../sessions/deletion/deletion.ts";
import { type Lease, takeLease, whileHolding } from "../../sessions/deletion/lease.ts";
import type { SessionFolder } from "../../sessions/folder.ts";
import { claimAfresh, discard, inspectTarget } from "../../sessions/forking/claim.ts";
import { leasedWrites } from "../../sessions/forking/writes.ts";
import type { OpenSession } from "../../sessions/open-session.ts";
import { activated, hasExpired } from "../../sessions/record/activate.ts";
import { type ActiveRecord, inspectRecord, readRecord, type SessionIds } from "../../sessions/record/record.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { keysOwed } from "./inventory.ts";
import { checkedBody, damagedObject, lastingAttributes, type Source } from "./objects.ts";
import { checkUnit, nothingRead } from "./verify.ts";
import { logsAmong, type Unit } from "./walk.ts";

/** One run of a restore. */
export interface Restoring {
  from: Source;
  to: Folder;
  /** The same for a run that was cut off and the one that goes on with it. */
  id: string;
  overwrite: boolean;
  /** The session was asked for by name, which counts as activity in it. */
  touch: boolean;
  onCopied(bytes: number): void;
}

/** Nothing live is given up for a copy that cannot take its place. */
export async function requireSound({ from }: Restoring, unit: Unit): Promise<void> {
  const report = nothingRead();
  await checkUnit(from, unit, true, report);
  const [fault] = report.faults;
  if (fault) throw new HaversackError("damaged", `Nothing was replaced, since the backup is damaged. ${fault.message}`);
}

/** The ids of a session that has no record, because only another tool has written to it. */
function idsAt(prefix: string): SessionIds {
  const { tenant = "", user = "", segment = "" } = parseKey(prefix).session ?? {};
  const id = idOfSegment(segment);
  if (id === undefined) throw damagedObject(prefix + RECORD, "is missing, and the folder's name gives no id");
  return { tenant: idOfSegment(tenant), user: idOfSegment(user), id };
}

/** Holds the id as a fork does, so the session is unlisted and closed to writers. It outwaits a run that was killed. */
function claim(to: OpenSession, id: string): Promise<Lease> {
  const { clock } = to.runtime;
  async function once(): Promise<Lease | TryAgain> {
    const fork = { id, call: "restore", source: "", left: {}, steppedAt: clock.now() };
    const free = await claimAfresh(startStep(to), fork, await inspectTarget(to));
    const lease = free !== "wait" && (await takeLease(to, free.seen, false, fork));
    return lease || new TryAgain(new HaversackError("contended", "Others kept the session busy."), KEY_INTERVAL_MS);
  }
  return retry(clock, once, DELETE_LEASE_MS + DEADLINE_MS);
}

async function copyContents(job: Restoring, to: Folder, unit: string, keys: readonly string[]): Promise<void> {
  const { from, onCopied } = job;
  const targets = logsAmong(to, unit, keys);
  // Each log gets a new incarnation, so that no version which a client still holds can match other entries.
  await inParallel([...logsAmong(from, unit, keys).entries()], async ([index, log]) => {
    const target = targets[index];
    let after: string | undefined;
    do after = target && (await copyLog(log, target, { after }));
    while (after !== undefined);
  });
  const plain = keys.filter((key) => roleOfKey(key) === "plain");
  await inParallel(plain, async (key) => {
    const object = await from.bucket.get(key);
    if (!object) throw damagedObject(key, "is missing");
    if (!(await to.bucket.put(key, await checkedBody(from, object), CREATE, lastingAttributes(object))))
      throw new HaversackError("contended", `Someone wrote ${key} during the restore.`);
    onCopied(object.size);
  });
}

/** It has a new life, so that no link or handle of the session that was deleted works again. */
function recordFor(job: Restoring, to: OpenSession, lease: Lease, saved?: ActiveRecord): ActiveRecord {
  const { clock } = to.runtime;
  const fresh = { ...activated(to, to.ids, { record: lease.record }), life: clock.nonce(), forkId: job.id };
  if (!saved) return fresh;
  const { title, metadata, createdAt, updatedAt, expiresAt } = saved;
  const record = { ...fresh, title, metadata, createdAt, expiresAt };
  if (job.touch) return hasExpired(saved, clock.now()) ? { ...record, expiresAt: undefined } : record;
  return { ...record, updatedAt, catalog: [catalogKey(updatedAt, clock.nonce(), to.segment)] };
}

/** Restores a session, all or nothing. False if a live one was left as it is. */
export async function restoreSession(
  job: Restoring,
  unit: Unit,
  source: SessionFolder,
  target: SessionFolder,
): Promise<boolean> {
  const { record: found, damage } = await inspectRecord(target);
  if (found?.status === "active" && found.forkId === job.id) return true;
  const [keys, { record }] = await Promise.all([keysOwed(job.from.bucket, unit.name), readRecord(source)]);
  const saved = record?.status === "active" ? record : undefined;
  const ids = saved ? { tenant: saved.tenant, user: saved.user, id: saved.id } : idsAt(unit.name);
  const to = { ...unfenced(target), ids };
  if (damage || found?.status === "active" || (!found?.wipes && !(await inspectTarget(to)).isEmpty)) {
    if (!job.overwrite) return false;
    await requireSound(job, unit);
    while (!(await deleteSession(startStep(to))));
  }
  const present = new Set(unit.objects.map(({ key }) => key));
  for (const key of keys) if (!present.has(key)) throw damagedObject(key, "is missing from the backup");

  const lease = await claim(to, job.id);
  const writes = leasedWrites(job.to, Promise.resolve(lease));
  try {
    const leased = { ...job.to, bucket: writes.bucket };
    await whileHolding(to, lease, () => copyContents(job, leased, unit.name, keys).finally(writes.end));
  } catch (error) {
    await lease
      .pause()
      .then(() => discard(startStep(to), job.id))
      .catch(() => {});
    throw error;
  }
  const restored = recordFor(job, to, lease, saved);
  await writeCatalogKey(to, restored.catalog[0] ?? "");
  await lease.end(restored);
  return true;
}
