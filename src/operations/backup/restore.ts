import { type Bucket, OVERWRITE, replacing } from "../../bucket/bucket.ts";
import { subfolder } from "../../bucket/scope.ts";
import { toBytes, toText } from "../../contract/bytes.ts";
import { HaversackError } from "../../contract/errors.ts";
import { isClaim, outwaitClaim } from "../../files/changes/claims.ts";
import { doubtsOf, stampFor } from "../../files/changes/stamp.ts";
import { inParallel } from "../../files/parallel.ts";
import { restoreKey } from "../../layout/backup-keys.ts";
import { FILES } from "../../layout/keys.ts";
import { markAfresh } from "../../sessions/due/mark.ts";
import { type RuntimeOptions, runtimeOf } from "../../sessions/options.ts";
import { digestOf } from "../../wire/digest.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { faultsOfLabel, keysOwed, readLabel, requireLabel } from "./inventory.ts";
import { checkedBody, damagedObject, lastingAttributes, openRoot, openSource } from "./objects.ts";
import { restorePolicies } from "./policies.ts";
import { type Restoring, requireSound, restoreSession } from "./restore-session.ts";
import { type Fault, inWaves, noting, prefixOf, type Selection, sessionOf, type Unit, unitsIn } from "./walk.ts";

/** What a restore has done so far. */
export interface RestoreReport {
  /** Sessions and shared workspaces that were restored, and those that are live and were left as they are. */
  restored: number;
  kept: number;
  /** Of files. */
  bytes: number;
  faults: Fault[];
}

export interface RestoreOptions extends RuntimeOptions, Selection {
  bucket: Bucket;
  backup: Bucket;
  /** Replace what is live. */
  overwrite?: boolean;
  onProgress?(report: RestoreReport): void;
}

/** Nothing keeps writers out of a shared workspace, so this is conditional and stamped, as their writes are. */
function restoreObject({ from, to, overwrite, onCopied }: Restoring, key: string): Promise<void> {
  const { clock } = to.runtime;
  return retry(clock, async () => {
    const found = await to.bucket.head(key);
    if (found && !isClaim(found) && !overwrite) return;
    const live = found && isClaim(found) && !(await outwaitClaim(to, found)) ? null : found;
    const object = await from.bucket.get(key);
    if (!object) throw damagedObject(key, "is missing from the backup");
    const { contentType, metadata } = lastingAttributes(object);
    const attributes = {
      contentType,
      metadata: { ...metadata, ...stampFor(clock.nonce(), live, doubtsOf(live, clock.now())) },
    };
    const stored = await to.bucket.put(key, await checkedBody(from, object), replacing(live?.etag), attributes);
    return stored ? onCopied(object.size) : new TryAgain(new HaversackError("contended", `Others kept ${key} busy.`));
  });
}

/** False if it has files and was left as it is. A note tells one that is half restored from one that is live. */
async function restoreWorkspace(job: Restoring, unit: Unit): Promise<boolean> {
  const { bucket } = job.to;
  const note = restoreKey(digestOf(unit.name));
  const { objects } = await bucket.list({ prefix: unit.name + FILES, limit: 1 });
  if (objects.length && !job.overwrite && !(await bucket.head(note))) return false;
  await requireSound(job, unit);
  await bucket.put(note, new Uint8Array(), OVERWRITE);
  await inParallel(await keysOwed(job.from.bucket, unit.name), (key) => restoreObject(job, key));
  await markAfresh(subfolder(job.to, unit.name));
  await bucket.delete([note]);
  return true;
}

/** Puts a backup, or a part of it, into a bucket that may be in use. */
export async function restore(options: RestoreOptions): Promise<RestoreReport> {
  const { overwrite = false, onProgress } = options;
  const runtime = runtimeOf(options);
  const prefix = prefixOf(options);
  const [from, to] = [await openSource(options.backup, runtime), openRoot(options.bucket, runtime)];
  const label = await requireLabel(from.bucket);
  if (await readLabel(to.bucket))
    throw new HaversackError("misconfigured", "The bucket to restore into is itself a backup.");
  if ((await unitsIn(from.bucket, prefix).next()).done)
    throw new HaversackError("not_found", `The backup holds nothing in ${prefix}.`);

  // By this id, a run that goes on after a kill does not overwrite again what has since been written to.
  const note = restoreKey(digestOf([label, prefix, overwrite]));
  const begun = await to.bucket.get(note);
  const id = begun ? toText(await begun.bytes()) : runtime.clock.nonce();
  if (!begun) await to.bucket.put(note, toBytes(id), OVERWRITE);

  const report: RestoreReport = { restored: 0, kept: 0, bytes: 0, faults: [] };
  function onCopied(bytes: number): void {
    report.bytes += bytes;
    onProgress?.(report);
  }
  const job: Restoring = { from, to, id, overwrite, touch: options.session !== undefined, onCopied };
  // First, so that no revoked token reaches what is brought back.
  await restorePolicies(from, to, options, report.faults);
  let units = 0;
  async function restoreUnit(unit: Unit): Promise<void> {
    if (unit.isLoose) return restoreObject(job, unit.name);
    units++;
    const [source, target] = [sessionOf(from, unit.name), sessionOf(to, unit.name)];
    const isRestored = await (source && target
      ? restoreSession(job, unit, source, target)
      : restoreWorkspace(job, unit));
    report[isRestored ? "restored" : "kept"]++;
    onProgress?.(report);
  }
  await inWaves(unitsIn(from.bucket, prefix), (unit) => restoreUnit(unit).catch(noting(report.faults, unit.name)));
  await to.bucket.delete([note]);
  report.faults.push(...faultsOfLabel(label, prefixOf(label).startsWith(prefix) ? units : undefined));
  return report;
}
