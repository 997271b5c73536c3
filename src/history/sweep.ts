import { unfenced } from "../bucket/scope.ts";
import { finishClearing, finishErasure, isErasureOverdue } from "../log/cleanup/erase.ts";
import { removeOrphans } from "../log/cleanup/orphans.ts";
import { writeToLog } from "../log/commit/write.ts";
import type { LogFolder } from "../log/folder.ts";
import { planErasure } from "./branches/branches.ts";
import { readLimbs } from "./branches/stored.ts";
import type { Limb } from "./branches/tree.ts";
import { withHead } from "./read.ts";

/** Erases a log's expired branches, and removes what crashes and races left. Of a damaged log it deletes nothing. */
export async function sweepLog(
  folder: LogFolder,
  dryRun: boolean,
): Promise<{ orphans: number; unfinishedErasures: number; expiredBranches: number }> {
  const { clock, limits } = folder.runtime;
  const { head, limbs } = await withHead(folder, async (head) => ({ head, limbs: await readLimbs(folder, head) }));
  const log = { ...unfenced(folder), name: head.name };
  const overdue = isErasureOverdue(head, clock.now());
  // safeguard: finish-erasure
  if (overdue && !dryRun) await finishErasure(log, head);
  // safeguard: sweep-journal
  if (!dryRun) await finishClearing(log, head);

  const isExpired = ({ keptAt }: Limb): boolean => clock.now() - keptAt >= limits.branchSeconds * 1000;
  const expiredBranches = limbs.filter(isExpired).length;
  if (expiredBranches && !dryRun) await writeToLog(log, { plan: (next) => planErasure(log, next, isExpired) }, true);
  // safeguard: sweep-orphans
  return { unfinishedErasures: Number(overdue), orphans: await removeOrphans(folder, { dryRun }), expiredBranches };
}
