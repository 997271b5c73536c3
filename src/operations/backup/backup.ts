import type { Bucket } from "../../bucket/bucket.ts";
import { HaversackError } from "../../contract/errors.ts";
import { FORMAT_KEY, PROBES } from "../../layout/keys.ts";
import { type RuntimeOptions, runtimeOf } from "../../sessions/options.ts";
import { type Copying, copyObject, copyUnit } from "./copy-unit.ts";
import { type Label, readLabel, writeLabel } from "./inventory.ts";
import { openRoot, openSource } from "./objects.ts";
import { copyPolicies } from "./policies.ts";
import { type Fault, inPairs, inWaves, noting, prefixOf, type Selection, unitsIn } from "./walk.ts";

/** What a backup has done so far. */
export interface BackupReport {
  /** The sessions and shared workspaces that are in the backup. */
  units: number;
  /** Objects that were written, and their bytes. */
  copied: number;
  bytes: number;
  /** Objects that were removed from the backup. */
  dropped: number;
  faults: Fault[];
}

export interface BackupOptions extends RuntimeOptions, Omit<Selection, "session"> {
  bucket: Bucket;
  backup: Bucket;
  onProgress?(report: BackupReport): void;
}

/** A run drops whatever its source lacks, so it must never meet other data, or the backup of something else. */
async function refuseForeign(backup: Bucket, wanted: Label): Promise<void> {
  const found = await readLabel(backup);
  if (found) {
    if (found.source === wanted.source && prefixOf(found) === prefixOf(wanted)) return;
    const message = `That is a backup of ${found.source}${prefixOf(found)}, and this run would replace it. Choose another place.`;
    throw new HaversackError("misconfigured", message);
  }
  const { objects, prefixes } = await backup.list({ prefix: "", shallow: true, limit: 3 });
  if (objects.some(({ key }) => key !== FORMAT_KEY) || prefixes.some((prefix) => prefix !== PROBES))
    throw new HaversackError("misconfigured", "That place holds data and is no backup. Choose an empty one.");
}

/** Makes `backup` match a bucket that may be in use, or one tenant or user of it. It only reads the bucket. */
export async function backUp(options: BackupOptions): Promise<BackupReport> {
  const { tenant, user, onProgress } = options;
  const runtime = runtimeOf(options);
  const prefix = prefixOf({ tenant, user });
  const [from, to] = [await openSource(options.bucket, runtime), openRoot(options.backup, runtime)];
  if (!from.isInUse) {
    const message = `The bucket has no ${FORMAT_KEY}: it is new, or has been emptied. The backup was left as it is.`;
    throw new HaversackError("misconfigured", message);
  }
  const label = {
    source: options.bucket.identity,
    tenant,
    user,
    startedAt: new Date(runtime.clock.now()).toISOString(),
  };
  await refuseForeign(to.bucket, label);
  // A mistyped id must not pass for a backup.
  if (tenant !== undefined && !(await readLabel(to.bucket)) && (await unitsIn(from.bucket, prefix).next()).done)
    throw new HaversackError("not_found", `There is nothing to back up in ${prefix}.`);
  await writeLabel(to.bucket, label);

  const report: BackupReport = { units: 0, copied: 0, bytes: 0, dropped: 0, faults: [] };
  const job: Copying = {
    from,
    to,
    faults: report.faults,
    onCopied(bytes) {
      report.copied++;
      report.bytes += bytes;
      onProgress?.(report);
    },
    async drop(keys) {
      if (keys.length) await to.bucket.delete(keys);
      report.dropped += keys.length;
    },
  };
  await inWaves(inPairs(unitsIn(from.bucket, prefix), unitsIn(to.bucket, prefix)), async ([live, held]) => {
    const note = noting(report.faults, live.name);
    const [loose] = live.objects;
    if (live.isLoose)
      await (loose ? copyObject(job, loose, held.objects.length > 0).catch(note) : job.drop([held.name]));
    else if (await copyUnit(job, live, held).catch(note)) report.units++;
    onProgress?.(report);
  });
  await copyPolicies(job, { tenant, user });
  if (report.faults.length === 0) await writeLabel(to.bucket, { ...label, units: report.units });
  return report;
}
