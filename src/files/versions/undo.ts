import type { ObjectHead } from "../../bucket/bucket.ts";
import { runSteps, type Step } from "../../bucket/budget.ts";
import type { Scope } from "../../bucket/scope.ts";
import type { UndoOptions, UndoResult } from "../../contract/versions.ts";
import { ABSENT, type Note, notesOf } from "../../layout/version-keys.ts";
import { together } from "../changes/change.ts";
import { inParallel } from "../parallel.ts";
import { inOrder } from "../paths.ts";
import { digestOfLabel, redoLabelOf, undoLabelOf } from "./digests.ts";
import { cancelsOut, listRuns, notesIn, oldestIn, pathIn, type Run, refuseExpired, startingAs } from "./notes.ts";
import { type Restored, restore, restoreMode } from "./restore.ts";
import { isMode } from "./tracked-modes.ts";
import { tracked, trackingOf } from "./tracking.ts";

/** The note, both contents, the looks at the path and its directories, the new version, and the change itself. */
const CALLS_PER_FILE = 16;
const BYTES_PER_STEP = 256 * 1024 * 1024;

/** Whether only the run's own changes lead from its start to this state. One that never landed is passed over. */
function leadsTo(run: Run, state: string): boolean {
  return run.reduce((at, note) => (at === note.after ? note.before : at), state) === oldestIn(run).before;
}

/** Whether another label made this file by the very change that the run has noted, and so perhaps never made. */
function isAnothers(run: Run, state: string, file: ObjectHead | null): boolean {
  const { noted, replaced } = file?.metadata ?? {};
  const isOwn = run.some(({ time }) => time === Number(noted));
  return !isOwn && run.some(({ before, after }) => before === replaced && after === state);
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

/** A redo takes back the last undo alone. */
const dueIn = (listed: Run, { isRedo }: Job): Run => (isRedo ? [listed[0]] : listed);

/** Undoes one run, and notes what came of it. */
async function undoRun(scope: Scope, job: Job, listed: Run, outcomes: Map<string, Restored>): Promise<void> {
  const run = dueIn(listed, job);
  const note = oldestIn(run);
  const [path, outdated] = await Promise.all([
    pathIn(scope.bucket, note),
    job.isRedo && isOutdated(scope, job.label, note),
  ]);
  if (path === undefined || outdated) return;
  // Where the label's changes cancel out, what others did since is no conflict, and not for `force` to replace.
  const isIdle = cancelsOut(run);
  if (isMode(note.file)) {
    const isDue = !isIdle && outcomes.get(path) !== "conflict";
    if (isDue && (await restoreMode(scope, path, note))) outcomes.set(path, "restored");
    return;
  }
  const mayReplace = (state: string, file: ObjectHead | null): boolean =>
    (job.force && !isIdle) || (leadsTo(run, state) && (job.isRedo || !isAnothers(run, state, file)));
  const outcome = await restore(scope, { path, note, sources: startingAs(note, listed), mayReplace });
  if (!isIdle || outcome !== "conflict") outcomes.set(path, outcome);
}

function phaseOf(run: Run): "removals" | "writes" | "modes" {
  if (isMode(run[0].file)) return "modes";
  return oldestIn(run).before === ABSENT ? "removals" : "writes";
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
  let bytes = 0;
  const runs = listed.filter((run, index) => {
    bytes += oldestIn(dueIn(run, job)).size;
    return bytes <= BYTES_PER_STEP || index === 0;
  });
  const isWhole = !hasMore && runs.length === listed.length;

  const runsIn = (phase: ReturnType<typeof phaseOf>): Run[] => runs.filter((run) => phaseOf(dueIn(run, job)) === phase);
  const undoAll = (due: readonly Run[], within: Scope = scope): Promise<unknown> =>
    inParallel(due, (run) => undoRun(within, job, run, outcomes));
  /** The files share one look at the session. A removal cannot: it must look after it has claimed its file. */
  async function writeAll(due: readonly Run[]): Promise<void> {
    if (due.length === 0) return;
    const step = together(scope, (inner) => undoAll(due, inner));
    await scope.fence.write(
      () => {},
      () => ({ ...step, landed: () => [...outcomes.values()].includes("restored") }),
    );
  }
  const isOnePage = isWhole && !after;
  if (!removed) await undoAll(runsIn("removals"));
  if (removed || isOnePage) await writeAll(runsIn("writes")).then(() => undoAll(runsIn("modes")));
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
  const ownLabel = (isRedo ? redoLabelOf : undoLabelOf)(label);
  const own = tracked(scope, { label: ownLabel, ...trackingOf(scope), isUndoing: true });
  const outcomes = new Map<string, Restored>();
  const progress = await runSteps(own, ["undo", label, isRedo], START, options, (step, at) =>
    undoStep(step, job, at, outcomes),
  );
  const pathsWith = (wanted: Restored): string[] =>
    inOrder([...outcomes.keys()].filter((path) => outcomes.get(path) === wanted));
  return { restored: pathsWith("restored"), conflicts: pathsWith("conflict"), ...progress };
}
