import { unfenced } from "../../bucket/scope.ts";
import { DEADLINE_MS } from "../../layout/times.ts";
import { EMPTY_COMMIT, NO_CHANGE } from "../commit/log-write.ts";
import { submit } from "../commit/submit.ts";
import type { NamedLog } from "../folder.ts";
import type { Head } from "../format/head.ts";
import { removeOrphans } from "./orphans.ts";

/**
 * Takes the text that splices removed out of the bucket. Older slots are overwritten by commits that change nothing,
 * never deleted: a stale writer's create would win in an empty slot.
 */
export async function finishErasure(log: NamedLog, { erasing, incarnation, slots, commit }: Head): Promise<void> {
  if (!erasing) return;
  // Housekeeping is not activity in the session.
  const quiet = unfenced(log);
  // safeguard: every-slot
  const lastCommit = erasing.commit + slots - 1;
  const pending = (head: Head): boolean => head.incarnation === incarnation && head.erasing !== undefined;

  for (let next = commit + 1; next <= lastCommit; next++) {
    await submit(quiet, { plan: (head) => (pending(head) && head.commit <= next ? EMPTY_COMMIT : NO_CHANGE) });
  }
  // safeguard: erase-chunks
  await removeOrphans(log);
  const isOurs = (head: Head): boolean => pending(head) && head.erasing?.commit === erasing.commit;
  const clearFlag = { ...NO_CHANGE, set: { erasing: undefined } };
  log.runtime.defer(submit(quiet, { plan: (head) => (isOurs(head) ? clearFlag : NO_CHANGE) }));
}

/** Whether the splice that began an erasure has had all the time it could need to finish it. */
export const isErasureOverdue = (head: Head, now: number): boolean =>
  head.erasing !== undefined && now - head.erasing.at > DEADLINE_MS;
