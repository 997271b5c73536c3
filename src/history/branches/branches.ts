import type { AppendOptions, Branch, Commit } from "../../contract/history.ts";
import { identify, type LogEdit, NO_CHANGE, requireVersion } from "../../log/commit/log-write.ts";
import { writeToLog } from "../../log/commit/write.ts";
import type { LogFolder, NamedLog } from "../../log/folder.ts";
import { blockOf } from "../../log/format/block.ts";
import type { Head } from "../../log/format/head.ts";
import { readLines } from "../../log/format/sequence.ts";
import { commit, withoutValues } from "../changes/change.ts";
import { withHead } from "../read.ts";
import { marksOfDropped } from "./erasure.ts";
import { describeBranches, readLimbs, storeLimbs, treeOf } from "./stored.ts";
import type { Limb } from "./tree.ts";

export const listBranches = (log: LogFolder): Promise<Branch[]> =>
  withHead(log, async (head) => describeBranches(await readLimbs(log, head)));

export function readBranch(log: LogFolder, id: string): Promise<string[] | null> {
  return withHead(log, async (head) => {
    const limb = (await readLimbs(log, head)).find((each) => each.id === id);
    return limb ? readLines(log, limb.spans) : null;
  });
}

export async function switchBranch(log: NamedLog, id: string, options: AppendOptions = {}): Promise<Commit> {
  const { ifVersion, idempotencyKey, retryAge } = options;
  return withoutValues(await commit(log, { switchTo: String(id), ifVersion, idempotencyKey, retryAge }));
}

/** Erases the chosen branches and those that hang on them. `first` counts them, so that a repeat learns it too. */
export async function planErasure(log: LogFolder, head: Head, isChosen: (limb: Limb) => boolean): Promise<LogEdit> {
  const limbs = await readLimbs(log, head);
  const tree = treeOf(log, head, limbs);
  tree.drop(isChosen);
  if (tree.dropped.length === 0) return { ...NO_CHANGE, first: 0 };
  const [beside, marks] = await Promise.all([
    storeLimbs(log, head, limbs, tree.limbs),
    marksOfDropped(log, head, tree),
  ]);
  return { replacements: [], first: tree.dropped.length, beside, close: blockOf(marks), erase: true };
}

export async function eraseBranch(log: NamedLog, id: string, options: AppendOptions = {}): Promise<boolean> {
  function plan(head: Head): Promise<LogEdit> {
    requireVersion(head, options.ifVersion);
    return planErasure(log, head, (limb) => limb.id === id);
  }
  const identity = identify(log.runtime.clock, options, ["erase branch", id]);
  return (await writeToLog(log, { identity, plan }, true)).first > 0;
}
