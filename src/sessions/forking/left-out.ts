import type { Scope } from "../../bucket/scope.ts";
import { MAIN_LOG } from "../../contract/history.ts";
import { parseId } from "../../contract/ids.ts";
import type { ForkOptions } from "../../contract/store.ts";
import { readLimbs, treeOf } from "../../history/branches/stored.ts";
import { withHead } from "../../history/read.ts";
import { namedLog } from "../../log/folder.ts";
import { spansOf } from "../../log/format/sequence.ts";
import { labelsAmong, liveLabels } from "../replies/labels.ts";

/** The digests of the labels that a fork leaves out. */
export interface LeftOut {
  /** Their changes are in the source's files, and must not be in the fork's. */
  undone: ReadonlySet<string>;
  /** These and the labels of branches, whose changes were undone when they left the thread. */
  all: ReadonlySet<string>;
}

export const NOTHING_LEFT_OUT: LeftOut = { undone: new Set(), all: new Set() };

export async function labelsLeftOut(source: Scope, { at, log: name = MAIN_LOG }: ForkOptions): Promise<LeftOut> {
  if (at === undefined) return NOTHING_LEFT_OUT;
  const log = namedLog(source, "history", parseId(name, "log"));
  return withHead(log, async (head) => {
    const tree = treeOf(log, head, await readLimbs(log, head));
    tree.drop((limb) => !limb.parent && limb.position >= at);
    const [last, later, live, branches] = await Promise.all([
      labelsAmong(log, spansOf(head.entries, Math.max(at - 1, 0), at)),
      labelsAmong(log, spansOf(head.entries, at)),
      liveLabels(log, head),
      labelsAmong(
        log,
        tree.dropped.flatMap(({ spans }) => spans),
      ),
    ]);
    // A reply that is continued has one label before the cut and after it.
    const without = (labels: string[]): Set<string> => new Set(labels.filter((label) => !last.has(label)));
    return { undone: without([...later, ...live]), all: without([...later, ...live, ...branches]) };
  });
}
