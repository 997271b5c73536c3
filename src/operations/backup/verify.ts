import type { Bucket } from "../../bucket/bucket.ts";
import { HaversackError } from "../../contract/errors.ts";
import { inParallel } from "../../files/parallel.ts";
import { roleOfKey } from "../../layout/backup-keys.ts";
import { CATALOG, FORMAT_KEY, pastPrefix } from "../../layout/keys.ts";
import { KEY_INTERVAL_MS } from "../../layout/times.ts";
import type { LogFolder } from "../../log/folder.ts";
import { loadChunk } from "../../log/format/chunk.ts";
import { chunksOf } from "../../log/format/head.ts";
import { readRing, ringAfterMiss } from "../../log/ring.ts";
import type { SessionFolder } from "../../sessions/folder.ts";
import { type RuntimeOptions, runtimeOf } from "../../sessions/options.ts";
import { type RecordState, readRecord, wasDeleted } from "../../sessions/record/record.ts";
import { faultsOfLabel, keysOwed, readLabel } from "./inventory.ts";
import { checkedPieces, damagedObject, hasChecksum, openSource, type Source } from "./objects.ts";
import { readPolicies } from "./policies.ts";
import {
  type Fault,
  inWaves,
  logsAmong,
  noting,
  prefixOf,
  type Selection,
  sessionOf,
  type Unit,
  unitsIn,
} from "./walk.ts";

/** What has been read so far. */
export interface VerifyReport {
  /** Sessions and shared workspaces. */
  units: number;
  bytes: number;
  /** Objects for which the store keeps no checksum, so that only their size was checked. */
  unchecked: number;
  faults: Fault[];
}

/** Where a check that was cut off goes on, with all that it had found. */
export interface Checkpoint {
  after: string;
  report: VerifyReport;
}

export interface VerifyOptions extends RuntimeOptions, Selection {
  /** A bucket, which may be in use, or a backup. */
  bucket: Bucket;
  resume?: Checkpoint;
  onCheckpoint?(checkpoint: Checkpoint): void;
  onProgress?(report: VerifyReport): void;
}

export const nothingRead = (): VerifyReport => ({ units: 0, bytes: 0, unchecked: 0, faults: [] });

async function checkLog(log: LogFolder, report: VerifyReport): Promise<void> {
  const { head } = await readRing(log);
  report.bytes += head.entries.tail.bytes.length;
  for (const chunk of chunksOf(head)) {
    // A chunk that has gone with a later commit is no damage.
    await loadChunk(log, chunk)
      .catch((error: unknown) => ringAfterMiss(log, head, error))
      .catch(noting(report.faults, log.prefix + chunk.key));
    report.bytes += chunk.size;
  }
}

async function checkObject(source: Source, key: string, report: VerifyReport): Promise<void> {
  const object = await source.bucket.get(key);
  if (!object) return;
  if (!hasChecksum(source, object)) report.unchecked++;
  for await (const piece of checkedPieces(source, object)) report.bytes += piece.length;
}

/** A record and its catalog key are written side by side, so a key that is missing gets a moment to appear. */
async function checkListed(session: SessionFolder, { record, etag }: RecordState): Promise<void> {
  const key = record?.status === "active" ? record.catalog[0] : undefined;
  if (!key || (await session.catalog.head(key))) return;
  await session.runtime.clock.sleep(KEY_INTERVAL_MS);
  if ((await session.catalog.head(key)) || (await readRecord(session)).etag !== etag) return;
  throw damagedObject(session.owner.prefix + CATALOG + key, "is missing, so the session may be unlisted until a sweep");
}

/** Reads all that a unit holds, and adds to `report`. */
export async function checkUnit(source: Source, unit: Unit, isBackup: boolean, report: VerifyReport): Promise<void> {
  const note = (key: string): ((error: unknown) => undefined) => noting(report.faults, key);
  const keys = unit.objects.map(({ key }) => key);
  const session = unit.isLoose ? undefined : sessionOf(source, unit.name);
  const seen = session && (await readRecord(session).catch(note(unit.name)));
  if (seen?.record?.status === "deleting" || wasDeleted(seen?.record)) return;
  if (!unit.isLoose) report.units++;
  if (!isBackup && session && seen) await checkListed(session, seen).catch(note(unit.name));
  if (isBackup && !unit.isLoose) {
    const present = new Set(keys);
    const owed = (await keysOwed(source.bucket, unit.name).catch(note(unit.name))) ?? [];
    for (const key of owed) if (!present.has(key)) note(key)(damagedObject(key, "is missing"));
  }
  await inParallel(logsAmong(source, unit.name, keys), (log) => checkLog(log, report).catch(note(log.prefix)));
  const others = keys.filter((key) => roleOfKey(key) !== "log");
  await inParallel(others, (key) => checkObject(source, key, report).catch(note(key)));
}

/** Reads a bucket or a backup against its checksums and references. It writes nothing. */
export async function verify(options: VerifyOptions): Promise<VerifyReport> {
  const { resume, onCheckpoint, onProgress } = options;
  const prefix = prefixOf(options);
  const source = await openSource(options.bucket, runtimeOf(options));
  const label = await readLabel(source.bucket);
  const report = structuredClone(resume?.report) ?? nothingRead();
  await inWaves(
    unitsIn(source.bucket, prefix, resume?.after),
    (unit) => checkUnit(source, unit, label !== undefined, report).then(() => onProgress?.(report)),
    ({ name, isLoose }) =>
      onCheckpoint?.({ after: isLoose ? name : pastPrefix(name), report: structuredClone(report) }),
  );
  if (report.units === 0 && (options.tenant !== undefined || !source.isInUse))
    throw new HaversackError(
      "not_found",
      `There is nothing to verify: ${source.isInUse ? prefix : FORMAT_KEY} is not there.`,
    );
  await readPolicies(source, options, report.faults);
  if (label) report.faults.push(...faultsOfLabel(label, prefixOf(label).startsWith(prefix) ? report.units : undefined));
  return report;
}
