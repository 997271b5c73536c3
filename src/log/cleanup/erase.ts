import { NO_FENCE } from "../../bucket/scope.ts";
import { HaversackError, messageOf } from "../../contract/errors.ts";
import type { Commit } from "../../contract/history.ts";
import { DEADLINE_MS } from "../../wire/retry.ts";
import { type LogWrite, NO_CHANGE } from "../commit/change.ts";
import type { NamedLog } from "../commit/committer.ts";
import { submit } from "../commit/submit.ts";
import type { Head } from "../format/head.ts";
import { versionOf } from "../format/version.ts";
import { cachedRing, readRing } from "../ring.ts";
import { removeOrphans } from "./orphans.ts";

/** A head no older than `commit`. The cached one need not be: a slow read can put back that of a deleted log. */
async function headAfter(log: NamedLog, commit: Commit): Promise<Head> {
  const cached = cachedRing(log)?.head;
  return cached && versionOf(cached) === commit.version ? cached : (await readRing(log)).head;
}

/**
 * Takes the text that splices removed out of the bucket. Older slots are overwritten by commits that change nothing,
 * never deleted: a stale writer's create would win in an empty slot.
 */
export async function finishErasure(log: NamedLog, { erasing, incarnation, slots, commit }: Head): Promise<void> {
  if (!erasing) return;
  // Housekeeping is not activity in the session.
  const quiet = { ...log, fence: NO_FENCE };
  const lastCommit = erasing.commit + slots - 1;
  const pending = (head: Head): boolean => head.incarnation === incarnation && head.erasing !== undefined;

  for (let next = commit + 1; next <= lastCommit; next++) {
    await submit(quiet, {
      plan: (head) => (pending(head) && head.commit <= next ? { ...NO_CHANGE, set: {} } : NO_CHANGE),
    });
  }
  await removeOrphans(log);
  const clearFlag: LogWrite = {
    plan: (head) =>
      pending(head) && head.erasing?.commit === erasing.commit
        ? { ...NO_CHANGE, set: { erasing: undefined } }
        : NO_CHANGE,
  };
  log.runtime.defer(submit(quiet, clearFlag));
}

/** Whether the splice that began an erasure has had all the time it could need to finish it. */
export const isErasureOverdue = (head: Head, now: number): boolean =>
  head.erasing !== undefined && now - head.erasing.at > DEADLINE_MS;

/** Commits a change. With `erase` it also erases before answering; otherwise it finishes any erasure left by a crash. */
export async function write(log: NamedLog, change: LogWrite, erase = false): Promise<Commit> {
  const commit = await submit(log, change);
  const cached = cachedRing(log)?.head;
  if (erase) {
    const erasure = headAfter(log, commit).then((head) => finishErasure(log, head));
    await erasure.catch((cause: unknown) => {
      const message = `The change is stored, but the text it removed stays in the bucket until a later write or the sweep: ${messageOf(cause)}`;
      throw new HaversackError(
        "outcome_unknown",
        message,
        { repeatable: change.identity?.list === "keyed" },
        { cause },
      );
    });
  } else if (cached && isErasureOverdue(cached, log.runtime.clock.now())) {
    log.runtime.defer(finishErasure(log, cached));
  }
  return commit;
}
