import type { ObjectInfo } from "../bucket/bucket.ts";
import { listAll } from "../bucket/listing.ts";
import { unfenced } from "../bucket/scope.ts";
import { ANCHOR } from "../layout/keys.ts";
import { DEADLINE_MS, ORPHAN_MS } from "../layout/times.ts";
import { finishClearing, finishErasure, isErasureOverdue } from "../log/cleanup/erase.ts";
import { removeOrphans } from "../log/cleanup/orphans.ts";
import { writeToLog } from "../log/commit/write.ts";
import type { LogFolder } from "../log/folder.ts";
import { chunkKeysOf, type Head } from "../log/format/head.ts";
import { keyOfSlot } from "../log/slots.ts";
import { planErasure } from "./branches/branches.ts";
import { readLimbs } from "./branches/stored.ts";
import type { Limb } from "./branches/tree.ts";
import { withHead } from "./read.ts";

/** The objects that are neither the head's slots nor its chunks. */
function unnamedAmong(listed: readonly ObjectInfo[], head: Head): ObjectInfo[] {
  const slots = Array.from({ length: head.slots }, (_, slot) => keyOfSlot(head, slot));
  const named = new Set([ANCHOR, ...slots, ...chunkKeysOf(head)]);
  return listed.filter(({ key }) => !named.has(key));
}

/** Erases a log's expired branches, and removes what crashes and races left. Of a damaged log it deletes nothing. */
export async function sweepLog(
  folder: LogFolder,
  dryRun: boolean,
  given?: readonly ObjectInfo[],
): Promise<{ orphans: number; unfinishedErasures: number; expiredBranches: number; dueAt: number }> {
  const { clock, limits } = folder.runtime;
  const began = clock.now();
  const listed = given ?? (await listAll(folder.bucket, ""));
  const { head, limbs } = await withHead(folder, async (head) => ({ head, limbs: await readLimbs(folder, head) }));
  const log = { ...unfenced(folder), name: head.name };
  const overdue = isErasureOverdue(head, clock.now());
  // safeguard: finish-erasure
  if (overdue && !dryRun) await finishErasure(log, head);
  // safeguard: sweep-journal
  if (!dryRun) await finishClearing(log, head);

  const isExpired = ({ keptAt }: Limb): boolean => began - keptAt >= limits.branchSeconds * 1000;
  const expiredBranches = limbs.filter(isExpired).length;
  if (expiredBranches && !dryRun) await writeToLog(log, { plan: (next) => planErasure(log, next, isExpired) }, true);
  const unnamed = unnamedAmong(listed, head);
  // safeguard: sweep-orphans
  const orphans = unnamed.length ? await removeOrphans(folder, { dryRun }) : 0;

  const dates = [
    ...limbs.filter((limb) => !isExpired(limb)).map(({ keptAt }) => keptAt + limits.branchSeconds * 1000),
    ...unnamed.map(({ modifiedAt }) => modifiedAt + ORPHAN_MS + 1).filter((date) => date > began),
    ...(head.erasing && !overdue ? [head.erasing.at + DEADLINE_MS + 1] : []),
  ];
  const dueAt = dates.reduce((first, date) => Math.min(first, date), Number.POSITIVE_INFINITY);
  return { unfinishedErasures: Number(overdue), orphans, expiredBranches, dueAt };
}
