import { unfenced } from "../../bucket/scope.ts";
import { DEADLINE_MS } from "../../layout/times.ts";
import { EMPTY_COMMIT, NO_CHANGE } from "../commit/log-write.ts";
import { submit } from "../commit/submit.ts";
import type { NamedLog } from "../folder.ts";
import type { Head } from "../format/head.ts";
import { removeOrphans } from "./orphans.ts";

/**
 * Overwrites the slots that are older than commit `since`, with commits that change nothing. They are never deleted: a
 * stale writer's create would win in an empty slot.
 */
async function goRound(log: NamedLog, { incarnation, slots, commit }: Head, since: number): Promise<void> {
  // safeguard: every-slot
  const lastCommit = since + slots - 1;
  for (let next = commit + 1; next <= lastCommit; next++) {
    const isDue = (head: Head): boolean => head.incarnation === incarnation && head.commit <= next;
    // Housekeeping is not activity in the session.
    await submit(unfenced(log), { plan: (head) => (isDue(head) ? EMPTY_COMMIT : NO_CHANGE) });
  }
}

/** Takes the text that splices removed out of the bucket. */
export async function finishErasure(log: NamedLog, head: Head): Promise<void> {
  const { erasing, incarnation } = head;
  if (!erasing) return;
  // safeguard: erase-copies
  const dropping = log.dropCopies?.(log.withinSession, "erasure");
  await Promise.all([goRound(log, head, erasing.commit), dropping, log.replyVersions?.dropErased()]);
  // safeguard: erase-chunks
  await removeOrphans(log);
  const isOurs = (later: Head): boolean =>
    later.incarnation === incarnation && later.erasing?.commit === erasing.commit;
  const clearFlag = { ...NO_CHANGE, set: { erasing: undefined } };
  log.runtime.defer(submit(unfenced(log), { plan: (later) => (isOurs(later) ? clearFlag : NO_CHANGE) }));
}

/** Takes a cleared journal out of the older slots. Its chunks went with the commit that cleared it. */
export async function finishClearing(log: NamedLog, head: Head): Promise<void> {
  // safeguard: journal-cleared
  if (head.journalClearedBy !== undefined) await goRound(log, head, head.journalClearedBy);
}

/** Whether the splice that began an erasure has had all the time it could need to finish it. */
export const isErasureOverdue = (head: Head, now: number): boolean =>
  head.erasing !== undefined && now - head.erasing.at > DEADLINE_MS;
