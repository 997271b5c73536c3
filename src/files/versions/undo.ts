import { runSteps, type Step } from "../../bucket/budget.ts";
import type { Scope } from "../../bucket/scope.ts";
import type { UndoOptions, UndoResult } from "../../contract/versions.ts";
import { ABSENT, type Note, notesOf } from "../../layout/version-keys.ts";
import { inParallel } from "../parallel.ts";
import { inOrder } from "../paths.ts";
import { digestOfLabel, redoLabelOf, undoLabelOf } from "./digests.ts";
import { listRuns, notesIn, oldestIn, pathIn, type Run, refuseExpired } from "./notes.ts";
import { type Restoration, type Restored, restore } from "./restore.ts";
import { tracked, trackingOf } from "./tracking.ts";

/** The note, both contents, the looks at the path and its directories, the new version, and the change itself. */
const CALLS_PER_FILE = 16;
const BYTES_PER_STEP = 256 * 1024 * 1024;

/** Whether only the run's own changes lead from its start to this state. One that never landed is passed over. */
function leadsTo(run: Run, state: string): boolean {
  return run.reduce((at, note) => (at === note.after ? note.before : at), state) === oldestIn(run).before;
}

/** Whether the label has changed the file again since this undo of it. */
async function isOutdated({ bucket }: Scope, label: string, undone: Note): Promise<boolean> {
  const { objects } = await bucket.list({ prefix: `${notesOf(digestOfLabel(label))}${undone.file}.`, limit: 1 });
  return notesIn(objects).some(({ time }) => time > undone.time);
}

interface Job {
  label: string;
  isRedo: boolean;
  force: boolean;
}

async function planFor(scope: Scope, job: Job, run: Run): Promise<Restoration | undefined> {
  const note = oldestIn(run);
  const [path, outdated] = await Promise.all([
    pathIn(scope.bucket, note),
    job.isRedo && isOutdated(scope, job.label, note),
  ]);
  if (path === undefined || outdated) return undefined;
  return { path, note, mayReplace: (state) => job.force || leadsTo(run, state) };
}

/** Removals come first, since a file may be in the way of a directory that is to come back, or the reverse. */
const START = { removed: 0, after: "" };

async function undoStep(
  scope: Step<Scope>,
  job: Job,
  { removed, after }: typeof START,
  outcomes: Map<string, Restored>,
): Promise<typeof START | false> {
  const { bucket, budget } = scope;
  const source = job.isRedo ? undoLabelOf(job.label) : job.label;
  const [listed, hasMore] = await listRuns(bucket, source, after, budget.affords(CALLS_PER_FILE));
  await inParallel([...new Set([job.label, source])], (label) => refuseExpired(bucket, label));
  // A redo takes back the last undo alone.
  const all = listed.map((run): Run => (job.isRedo ? [run[0]] : run));
  let bytes = 0;
  const runs = all.filter((run, index) => {
    bytes += oldestIn(run).size;
    return bytes <= BYTES_PER_STEP || index === 0;
  });
  const isWhole = !hasMore && runs.length === all.length;

  async function restoreAll(removals: boolean): Promise<void> {
    const due = runs.filter((run) => (oldestIn(run).before === ABSENT) === removals);
    await inParallel(due, async (run) => {
      const restoration = await planFor(scope, job, run);
      if (!restoration) return;
      const isIdle = oldestIn(run).before === run[0].after;
      const { mayReplace } = restoration;
      // Where the label's changes cancel out, what others did since is no conflict, and not for `force` to replace.
      const outcome = await restore(scope, {
        ...restoration,
        mayReplace: isIdle ? (at) => leadsTo(run, at) : mayReplace,
      });
      if (!isIdle || outcome !== "conflict") outcomes.set(restoration.path, outcome);
    });
  }

  // safeguard: removals-first
  if (!removed) await restoreAll(true);
  const isOnePage = isWhole && !after;
  if (removed || isOnePage) await restoreAll(false);
  if (!isWhole) return { removed, after: runs.at(-1)?.[0].file ?? after };
  return !removed && !isOnePage && { removed: 1, after: "" };
}

/** Undoes a label, or takes back its last undo. */
export async function undoLabel(
  scope: Scope,
  label: string,
  isRedo: boolean,
  options: UndoOptions,
): Promise<UndoResult> {
  const job = { label, isRedo, force: options.force === true };
  const own = trackingOf(scope) ? scope : tracked(scope, { label: (isRedo ? redoLabelOf : undoLabelOf)(label) });
  const outcomes = new Map<string, Restored>();
  const progress = await runSteps(own, ["undo", label, isRedo], START, options, (step, at) =>
    undoStep(step, job, at, outcomes),
  );
  const pathsWith = (wanted: Restored): string[] =>
    inOrder([...outcomes.keys()].filter((path) => outcomes.get(path) === wanted));
  return { restored: pathsWith("restored"), conflicts: pathsWith("conflict"), ...progress };
}
