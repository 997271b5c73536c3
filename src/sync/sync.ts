import { existsSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { HaversackError } from "../contract/errors.ts";
import { Folder } from "./folder.ts";
import { attempt, noteSynced, type Pass } from "./pass.ts";
import { copyNameFor, type Step, type SyncActions } from "./plan.ts";
import { pull } from "./pull.ts";
import { push, upload } from "./push.ts";
import { SyncRecord } from "./record.ts";
import { listAll, type Survey, surveyBoth } from "./survey.ts";
import { makePlan } from "./trust.ts";
import { DIRECTORY, fileAt, type SyncChange, type SyncOptions, type SyncReport, type SyncSource } from "./types.ts";

/** A conflict or a race takes another pass. */
const MOST_PASSES = 4;

const SAVE_EVERY_MS = 1000;

const changeOf = ({ path, isDirectory, side, kind }: Step): SyncChange => ({
  path: isDirectory ? `${path}/` : path,
  side,
  kind,
});

function noteAgreed(pass: Pass, { agreed }: SyncActions, { local, stored }: Survey): void {
  const { tree } = pass.record;
  for (const path of tree.keys()) if (!local.tree.has(path) && !stored.tree.has(path)) tree.delete(path);
  for (const path of agreed) {
    const [ours, theirs] = [fileAt(local.tree, path), fileAt(stored.tree, path)];
    if (!ours || !theirs) tree.set(path, DIRECTORY);
    else {
      const shared = ours.executable && theirs.executable;
      const before = ours.executable === theirs.executable ? undefined : fileAt(tree, path)?.executable;
      noteSynced(pass, path, ours, theirs.version, before ?? { bucket: shared, folder: shared });
    }
  }
}

/** Moves the folder's version aside, for the next pass to carry. A push must not, and stores a copy instead. */
async function keepTwice(pass: Pass, survey: Survey, path: string, copy: string, isPush: boolean): Promise<void> {
  if (!isPush) return pass.folder.rename(path, copy);
  const local = fileAt(survey.local.tree, path);
  if (!local)
    throw new HaversackError("not_a_directory", `"${path}" is a file in the bucket. Sync both ways to keep both.`);
  if (survey.stored.tree.has(copy)) return;
  await upload(pass, { path, local, side: "bucket", kind: "added", executable: false }, copy);
  if (local.executable) await pass.files.setExecutable(copy, true);
}

function rootOf(folder: string, { direction = "both" }: SyncOptions): string {
  const refuse = (message: string): never => {
    throw new HaversackError("invalid_request", message);
  };
  if (!["both", "push", "pull"].includes(direction)) refuse('The direction is "both", "push" or "pull".');
  // An unset variable in a script must not stand for the working folder.
  if (typeof folder !== "string" || folder === "") refuse("Name the folder to sync.");
  if (!existsSync(folder)) return direction === "push" ? refuse(`There is no folder ${folder}.`) : resolve(folder);
  return statSync(folder).isDirectory() ? realpathSync(folder) : refuse(`${folder} is not a folder.`);
}

/** `isRepeat` says that a watch has synced the folder before. */
export async function runSync(
  source: SyncSource,
  folderName: string,
  options: SyncOptions,
  isRepeat: boolean,
): Promise<SyncReport> {
  const { files, id } = source;
  if (typeof id !== "string" || !files)
    throw new HaversackError("invalid_request", "Give a session, or { id, files }.");
  const root = rootOf(folderName, options);
  const record = new SyncRecord(root, id);
  const report: SyncReport = { changes: [], conflicts: [], skipped: [], failed: [] };
  const isPush = options.direction === "push";
  let savedAt = Date.now();
  let total = 0;

  function onDone(step: Step): void {
    report.changes.push(changeOf(step));
    options.onProgress?.(changeOf(step), report.changes.length, total);
    if (Date.now() - savedAt < SAVE_EVERY_MS) return;
    record.save();
    savedAt = Date.now();
  }

  for (let round = 1; round <= MOST_PASSES; round++) {
    options.signal?.throwIfAborted();
    const folder = new Folder(root);
    const survey = await surveyBoth({ files, folder, listing: await listAll(files), synced: record.tree }, options);
    const plan = await makePlan(source, survey, record, options, isRepeat);
    const conflicts = plan.conflicts.map((path) => ({ path, copy: copyNameFor(path, survey) }));
    Object.assign(report, { skipped: survey.skipped, failed: survey.failed });
    if (options.dryRun) return { ...report, changes: plan.steps.map(changeOf), conflicts };

    const pass: Pass = {
      files,
      folder,
      record,
      failed: report.failed,
      wasRaced: false,
      signal: options.signal,
      onDone,
    };
    const stepsOn = (side: Step["side"]): Step[] => plan.steps.filter((step) => step.side === side);
    total = report.changes.length + plan.steps.length;
    record.prepare();
    const learnSession = async (): Promise<void> => {
      if (plan.steps.length > 0 || plan.agreed.length > 0) record.createdAt ??= (await source.info?.())?.createdAt;
    };
    try {
      if (survey.stored.tree.size > 0 && record.tree.size === 0) await learnSession();
      noteAgreed(pass, plan, survey);
      for (const { path, copy } of conflicts) {
        const isKept = await attempt(pass, path, () => keepTwice(pass, survey, path, copy, isPush));
        if (isKept && !report.conflicts.some((each) => each.copy === copy)) report.conflicts.push({ path, copy });
      }
      await push(pass, stepsOn("bucket"));
      if (stepsOn("bucket").length > 0) await learnSession();
      await pull(pass, stepsOn("folder"));
    } finally {
      record.save();
    }
    const bitsLeft = plan.steps.some(
      ({ kind, local, stored }) => kind === "modified" && local?.executable !== stored?.executable,
    );
    if (!pass.wasRaced && !bitsLeft && (isPush || conflicts.length === 0)) break;
  }
  return report;
}

/**
 * Makes a local folder and a session's files agree, from the record of their last sync. It loses no change: a file that
 * changed on both sides is kept twice. If it is interrupted, call it again.
 *
 * @example
 * const { conflicts } = await sync(user.session("build"), "/work");
 */
export function sync(source: SyncSource, folder: string, options: SyncOptions = {}): Promise<SyncReport> {
  return runSync(source, folder, options, false);
}
