// Thread and files cannot change at once. So the commit that changes the thread also stores what the files must do to
// follow, as a lease. Whoever holds that takes the steps, and the next request takes over if it is cut off.

import type { StoredValue, ValueWrite } from "../../../contract/history.ts";
import { labelsIn } from "../../../wire/file-labels.ts";
import { sharedLength } from "../thread/changes.ts";
import type { FilesLeft, Moves, Step } from "../thread/values.ts";

export const labelsOf = (entries: readonly unknown[]): string[] => entries.flatMap(labelsIn);

/** Takes the files from what the replies with the labels `from` left, to what those with `to` did. */
export function stepsBetween(from: readonly string[], to: readonly string[]): Step[] {
  const shared = sharedLength(from, to);
  const undos = from.slice(shared).map((label): Step => ["undo", label]);
  return [...undos.reverse(), ...to.slice(shared).map((label): Step => ["redo", label])];
}

/** The value to commit with a change of the thread. Null clears what an earlier move has left. */
export const intentTo = (steps: Step[], leaseMs: number): ValueWrite<Moves> | null =>
  steps.length ? { value: { steps, conflicts: [], skipped: [] }, leaseMs } : null;

export const isUnfinished = (moves: StoredValue<Moves> | undefined): moves is StoredValue<Moves> =>
  Boolean(moves?.value.steps.length);

/** To spread into an answer. It adds nothing if nothing was left. */
export function filesLeftBy(moves: StoredValue<Moves> | undefined): { files?: FilesLeft } {
  const { conflicts = [], skipped = [] } = moves?.value ?? {};
  return conflicts.length || skipped.length ? { files: { conflicts, skipped } } : {};
}
