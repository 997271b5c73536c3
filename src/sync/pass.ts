import { hasCode, messageOf } from "../contract/errors.ts";
import type { Workspace } from "../contract/files.ts";
import { inParallel } from "../files/parallel.ts";
import { ancestorsOf } from "../files/paths.ts";
import type { Folder } from "./folder.ts";
import type { Step } from "./plan.ts";
import type { SyncRecord } from "./record.ts";
import { DIRECTORY, type LocalFile, type SyncReport } from "./types.ts";

/** Files up to this size travel in batches. A larger one is streamed. */
export const BATCHED_BYTES = 1024 * 1024;

/** Failures that every other file would meet too. */
export const isGeneral = (error: unknown): boolean =>
  hasCode(error, "unauthorized", "token_expired", "forbidden", "unavailable", "misconfigured", "unsafe_bucket");

/** One round of carrying out steps. */
export interface Pass {
  files: Workspace;
  folder: Folder;
  record: SyncRecord;
  failed: SyncReport["failed"];
  /** Someone else changed a path meanwhile, so another round may get further. */
  wasRaced: boolean;
  signal?: AbortSignal;
  onDone(step: Step): void;
}

/** Runs `work`. A failure that concerns this path alone is noted, and the others go on. */
export async function attempt(pass: Pass, path: string, work: () => unknown): Promise<boolean> {
  pass.signal?.throwIfAborted();
  try {
    await work();
    return true;
  } catch (error) {
    if (isGeneral(error) || pass.signal?.aborted) throw error;
    pass.wasRaced ||= hasCode(error, "precondition_failed", "not_found", "outcome_unknown");
    pass.failed.push({ path, reason: messageOf(error) });
    return false;
  }
}

export const takeStep = (pass: Pass, step: Step, work: (step: Step) => unknown): Promise<boolean> =>
  attempt(pass, step.path, async () => {
    await work(step);
    if (step.kind === "deleted") pass.record.tree.delete(step.path);
    else
      for (const path of ancestorsOf(step.isDirectory ? `${step.path}/` : step.path))
        pass.record.tree.set(path, DIRECTORY);
    pass.onDone(step);
  });

export const takeSteps = (pass: Pass, steps: readonly Step[], work: (step: Step) => unknown): Promise<boolean[]> =>
  inParallel(steps, (step) => takeStep(pass, step, work));

/** Directories are removed one by one, each after those in it. */
export async function removeDirectories(
  pass: Pass,
  steps: readonly Step[],
  remove: (path: string) => unknown,
): Promise<void> {
  const removals = steps.filter(({ isDirectory, kind }) => isDirectory && kind === "deleted");
  for (const step of removals.reverse()) await takeStep(pass, step, () => remove(step.path));
}

/** Notes that both sides have this content. `executable` is each side's bit, apart from a change that is still to be carried. */
export function noteSynced(
  { record }: Pass,
  path: string,
  { hash, stamp, isSettled }: LocalFile,
  version: string,
  executable: Record<Step["side"], boolean>,
): void {
  record.tree.set(path, { version, hash, executable, stamp: isSettled ? stamp : undefined });
}
