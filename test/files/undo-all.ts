import type { UndoResult, Versioned } from "../../src/contract/versions.ts";
import { inParallel } from "../../src/files/parallel.ts";
import { inOrder } from "../../src/files/paths.ts";
import { pages } from "../../src/wire/steps.ts";

/** Reverts each label in turn. Nothing is changed if one has expired, and a call that was cut off can be repeated. */
async function revertEach(
  files: Versioned,
  labels: readonly string[],
  revert: (label: string) => Promise<UndoResult>,
): Promise<UndoResult> {
  await inParallel(labels.slice(1), (label) => files.changes(label, { limit: 1, diff: false }));
  const [restored, conflicts] = [new Set<string>(), new Set<string>()];
  for (const label of labels) {
    const result = await revert(label);
    // On a repeat, a file may be past an earlier label's change. The last label that changed it has the last word.
    if (conflicts.size > 0) {
      for await (const { changes } of pages((cursor) => files.changes(label, { cursor, diff: false })))
        for (const { path } of changes) conflicts.delete(path);
    }
    for (const path of result.restored) restored.add(path);
    for (const path of result.conflicts) conflicts.add(path);
  }
  return { restored: inOrder([...restored]), conflicts: inOrder([...conflicts]) };
}

/** Undoes labels that are given oldest first, from the newest back. */
export const undoAll = (files: Versioned, labels: readonly string[]): Promise<UndoResult> =>
  revertEach(files, labels.toReversed(), (label) => files.undo(label));

/** Brings back labels that are given oldest first. */
export const redoAll = (files: Versioned, labels: readonly string[]): Promise<UndoResult> =>
  revertEach(files, labels, (label) => files.redo(label));
