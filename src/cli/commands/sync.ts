import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, relative, sep } from "node:path";
import { HaversackError, messageOf } from "../../contract/errors.ts";
import { type SyncChange, type SyncOptions, type SyncReport, type SyncSource, sync, watch } from "../../sync/index.ts";
import { SyncRecord } from "../../sync/record.ts";
import { patternFor } from "../../sync/rules.ts";
import { connect, connectWorkspace, requireSession, type WorkspaceOptions } from "../connect.ts";
import { reportFailure } from "../failure.ts";
import { clearProgress, report, showProgress, warn } from "../output.ts";

interface Options extends WorkspaceOptions {
  push?: boolean;
  pull?: boolean;
  dryRun?: boolean;
  watch?: boolean;
  every: number;
}

async function sourceOf(name: string, options: Options): Promise<SyncSource> {
  if (options.in === "user" || options.in === "tenant") {
    // A shared workspace has no record to tell it from another of its name.
    const owner = [options.url ?? process.env.S3_BUCKET, options.tenant, options.user, options.in, name];
    return { id: JSON.stringify(owner), files: await connectWorkspace(name, options) };
  }
  const session = (await connect(options)).session(name);
  return options.in === "notes" ? { id: `${name}\nnotes`, files: session.notes, info: () => session.info() } : session;
}

/** The data folder holds the secret, and must neither leave nor be written to. */
function patternsFor(folder: string, data: string): string[] {
  if (!existsSync(folder) || !existsSync(data)) return [];
  const [root, own] = [realpathSync(folder), realpathSync(data)];
  const holds = (outer: string, inner: string): boolean =>
    relative(outer, inner).split(sep)[0] !== ".." && !isAbsolute(relative(outer, inner));
  if (holds(own, root)) throw new HaversackError("misconfigured", `${folder} is part of Haversack's own folder.`);
  return holds(root, own) ? [patternFor(relative(root, own).split(sep).join("/").normalize())] : [];
}

export async function syncFolder(name: string, folder: string, options: Options): Promise<void> {
  const source = await sourceOf(name, options);
  const tell = (change: SyncChange): void =>
    report(change, options, ({ side, kind, path }) => `${side === "bucket" ? "push" : "pull"}\t${kind}\t${path}`);
  let told = new Set<string>();

  /** A watch names each lasting problem once. */
  function conclude({ conflicts, skipped, failed }: SyncReport): void {
    const before = told;
    told = new Set([...conflicts, ...skipped, ...failed].map((item) => JSON.stringify(item)));
    const isNew = (item: object): boolean => !before.has(JSON.stringify(item));
    clearProgress();
    for (const { path, copy } of conflicts.filter(isNew)) {
      report(
        { kind: "conflict", path, copy },
        options,
        () => `both\tconflict\t${path}\tthe folder's version is ${copy}`,
      );
    }
    for (const { path, reason } of skipped.filter(isNew)) warn(`Left out ${path}: ${reason}`);
    for (const { path, reason } of failed.filter(isNew)) reportFailure(new Error(reason), path);
  }

  const settings: SyncOptions = {
    direction: options.push ? "push" : options.pull ? "pull" : "both",
    dryRun: options.dryRun,
    ignore: patternsFor(folder, options.data),
    onProgress(change, done, total) {
      tell(change);
      showProgress(`${done} of ${total} changes`);
    },
  };
  if (options.watch) {
    const onOutage = (error: unknown): void => warn(`haversack: ${messageOf(error)} Trying again.`);
    for await (const each of watch(source, folder, { ...settings, seconds: options.every, onOutage })) conclude(each);
    return;
  }
  const result = await sync(source, folder, settings);
  if (options.dryRun) for (const change of result.changes) tell(change);
  conclude(result);
  const isBlank = (): boolean => new SyncRecord(folder, source.id).tree.size === 0;
  if (options.pull && result.changes.length === 0 && isBlank()) await requireSession(name, options);
}
