import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { optionsFrom, settingsIn } from "../../../functions/settings.ts";
import type { Bucket } from "../../bucket/bucket.ts";
import { diskBucket } from "../../bucket/disk/disk.ts";
import { HaversackError } from "../../contract/errors.ts";
import { backUp } from "../../operations/backup/backup.ts";
import { requireLabel } from "../../operations/backup/inventory.ts";
import { restore as restoreFrom } from "../../operations/backup/restore.ts";
import { type Checkpoint, verify as verifyBucket } from "../../operations/backup/verify.ts";
import { type Fault, prefixOf, type Selection } from "../../operations/backup/walk.ts";
import { digestOf } from "../../wire/digest.ts";
import { reportFailure } from "../failure.ts";
import { callerIn } from "../identity.ts";
import { isDataFolder } from "../local.ts";
import { countText, report, showProgress, sizeText, warn } from "../output.ts";
import { servedBucket } from "../served-bucket.ts";
import { findStorage, takeFolder, usesS3 } from "../storage.ts";

interface Options extends Selection {
  data: string;
  json?: boolean;
  overwrite?: boolean;
}

/** What an older check found is no longer news. */
const CHECKPOINT_MS = 24 * 60 * 60 * 1000;

function refuse(message: string): never {
  throw new HaversackError("misconfigured", message);
}

async function bucketIn(
  env: NodeJS.ProcessEnv,
  tenant = "",
  disk?: () => Bucket,
): Promise<{ bucket: Bucket; ring?: number }> {
  const { bucket, ring } = await optionsFrom(env, disk);
  return { bucket: typeof bucket === "function" ? await bucket(tenant) : bucket, ring };
}

/** The bucket that holds a tenant, or the deployment's main one. */
async function liveBucket(data: string, tenant: string | undefined, isWritten = false): ReturnType<typeof bucketIn> {
  const isNew = isWritten && !usesS3() && !isDataFolder(data);
  const { server, disk } = isNew
    ? { server: undefined, disk: await takeFolder(data) }
    : await findStorage(data, "or set S3_BUCKET");
  if (server && isWritten)
    refuse(`The server at ${server.url} holds ${data}, and only one process can write to a folder. Stop it first.`);
  if (server) return { bucket: await servedBucket(server) };
  const others = Object.keys(settingsIn(process.env).HAVERSACK_TENANT_BUCKETS ?? {});
  if (tenant === undefined && others.length)
    warn(`haversack: Tenants with a bucket of their own need a run each, with --tenant: ${others.join(", ")}.`);
  return bucketIn(process.env, tenant, disk);
}

/** A folder, or `s3://bucket/prefix`. Each `BACKUP_` variable stands in for the setting that it is named after. */
async function backupAt(place: string, mayBeNew = false): Promise<Bucket> {
  const [, S3_BUCKET, S3_PREFIX] = /^s3:\/\/([^/]+)\/?(.*)$/i.exec(place) ?? [];
  if (S3_BUCKET) {
    const own = Object.entries(process.env).flatMap(([name, value]) =>
      name.startsWith("BACKUP_") ? [[name.slice("BACKUP_".length), value]] : [],
    );
    // A session token belongs to its key.
    const token = process.env.BACKUP_AWS_ACCESS_KEY_ID ? { AWS_SESSION_TOKEN: "" } : {};
    return (await bucketIn({ ...process.env, ...token, ...Object.fromEntries(own), S3_BUCKET, S3_PREFIX })).bucket;
  }
  if (!place || place.includes("://")) refuse(`"${place}" is neither a folder nor s3://bucket/prefix.`);
  if (!isDataFolder(place)) {
    if (!mayBeNew) refuse(`There is no backup in ${place}.`);
    const ours = ["locks", "lost+found"];
    if (existsSync(place) && readdirSync(place).some((name) => !name.startsWith(".") && !ours.includes(name)))
      refuse(`${place} holds other files. Choose an empty folder.`);
  }
  return diskBucket(place);
}

/** A session alone is enough in a local folder. */
const selectionIn = (options: Options): Selection => ({
  tenant: options.tenant,
  user: options.user,
  ...(options.session !== undefined && { ...callerIn(options, !usesS3()), session: options.session }),
});

const unitsText = (count: number): string => countText(count, "session or workspace", "sessions and workspaces");

function conclude(result: { faults: Fault[] }, options: Options, summary: string): void {
  for (const { key, message } of result.faults) reportFailure(new HaversackError("damaged", message), key);
  report(result, options, () => `${summary}; ${countText(result.faults.length, "fault")}.`);
}

export async function backup(place: string, options: Options): Promise<void> {
  const { tenant, user } = options;
  prefixOf({ tenant, user });
  const live = await liveBucket(options.data, tenant);
  const result = await backUp({
    ...{ ...live, tenant, user, backup: await backupAt(place, true) },
    onProgress: ({ units, bytes }) => showProgress(`${unitsText(units)}, ${sizeText(bytes)} copied`),
  });
  const { units, copied, bytes, dropped } = result;
  const summary = `Backed up ${unitsText(units)}: copied ${countText(copied, "object")} (${sizeText(bytes)}), dropped ${dropped}`;
  conclude(result, options, summary);
}

export async function restore(place: string, options: Options): Promise<void> {
  const backup = await backupAt(place);
  const label = await requireLabel(backup);
  const selection = selectionIn({
    ...options,
    tenant: options.tenant ?? label.tenant,
    user: options.user ?? label.user,
  });
  const result = await restoreFrom({
    ...(await liveBucket(options.data, selection.tenant, true)),
    ...{ ...selection, backup, overwrite: options.overwrite },
    onProgress: ({ restored, kept, bytes }) =>
      showProgress(`${unitsText(restored + kept)}, ${sizeText(bytes)} of files`),
  });
  if (result.kept && options.session !== undefined)
    throw new HaversackError("already_exists", `The session "${options.session}" exists. --overwrite replaces it.`);
  const kept = result.kept ? `, and left ${result.kept} live as they are (--overwrite replaces them)` : "";
  conclude(result, options, `Restored ${unitsText(result.restored)}${kept}`);
}

export async function verify(place: string | undefined, options: Options): Promise<void> {
  const selection = selectionIn(options);
  const bucket =
    place === undefined ? (await liveBucket(options.data, selection.tenant)).bucket : await backupAt(place);
  // The place is kept on this machine, so that checking needs no right to write to the bucket.
  const file = `.haversack-verify-${digestOf([bucket.identity, selection]).slice(0, 12)}.json`;
  const isRecent = Date.now() - (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) < CHECKPOINT_MS;
  const resume: Checkpoint | undefined = isRecent ? JSON.parse(readFileSync(file, "utf8")) : undefined;
  if (resume && !options.json) warn(`Going on after ${unitsText(resume.report.units)}. Delete ${file} to start again.`);
  const result = await verifyBucket({
    ...{ ...selection, bucket, resume },
    onProgress: ({ units, bytes }) => showProgress(`${unitsText(units)}, ${sizeText(bytes)} read`),
    onCheckpoint(checkpoint) {
      try {
        writeFileSync(`${file}.new`, JSON.stringify(checkpoint), { mode: 0o600 });
        renameSync(`${file}.new`, file);
      } catch {
        // A folder that cannot be written costs only the means to go on later.
      }
    },
  });
  rmSync(file, { force: true });
  const unchecked = result.unchecked ? `, ${countText(result.unchecked, "object")} by size alone` : "";
  conclude(result, options, `Read ${unitsText(result.units)} (${sizeText(result.bytes)})${unchecked}`);
}
