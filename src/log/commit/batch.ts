import { HaversackError, hasCode, messageOf } from "../../contract/errors.ts";
import type { Commit } from "../../contract/history.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { logBusy, type NamedLog } from "../folder.ts";
import { isLive } from "../format/head.ts";
import { cachedRing } from "../ring.ts";
import { CommitAttempt } from "./attempt.ts";
import type { Decision, Job } from "./draft.ts";
import { giveWay, noteTurn } from "./fairness.ts";
import { SpareChunks } from "./spare-chunks.ts";

/** Takes one batch of jobs through as many attempts as it needs. */
async function commitBatch(log: NamedLog, jobs: readonly Job[], spare: SpareChunks): Promise<Decision[]> {
  const cached = cachedRing(log);
  const gaveWay = await giveWay(log);
  let queuedAt = gaveWay ? cached?.head.commit : undefined;
  return retry(log.runtime.clock, async (isFirst) => {
    const warm = isFirst && !gaveWay && cached && isLive(cached.head) ? cached : undefined;
    const attempt = new CommitAttempt(log, jobs, spare);
    const ending = await attempt.run(warm);
    const { commit, at } = attempt.judged;
    if (!warm) queuedAt ??= commit;
    if (Array.isArray(ending)) {
      noteTurn(log, commit - (queuedAt ?? commit), at);
      return ending;
    }
    // Losing from a cached head says that it was old, not that the log is busy.
    const atOnce = ending.outcome === "won" || (ending.outcome === "lost" && warm);
    return new TryAgain("fault" in ending ? ending.fault : logBusy(), atOnce ? "at once" : 0);
  });
}

function failureOf(job: Job, error: unknown): unknown {
  // These codes would say that nothing was stored, and readers of the old log may have seen it.
  if (job.wentWithSession && !job.doubt && hasCode(error, "contended", "unavailable"))
    return new HaversackError("session_deleting", "The session was being deleted, and the write went with it.");
  // Whatever landed in an existing log goes with the session.
  if (!job.doubt || (job.doubt.commit > 0 && hasCode(error, "session_deleting", "session_deleted"))) return error;
  const repeatable = job.write.identity?.list === "keyed" && hasCode(error, "unavailable", "contended");
  const advice = repeatable ? "Repeat it with the same idempotency key." : "Read before repeating it.";
  const message = `The write may or may not be stored. ${advice} Cause: ${messageOf(error)}`;
  return new HaversackError("outcome_unknown", message, { repeatable }, { cause: error });
}

/** Commits the jobs together, in order, and settles each one. It never rejects. */
export async function commitAll(log: NamedLog, jobs: readonly Job[]): Promise<PromiseSettledResult<Commit>[]> {
  const spare = new SpareChunks(log);
  try {
    return (await commitBatch(log, jobs, spare)).map((decision) =>
      "refusal" in decision
        ? { status: "rejected", reason: decision.refusal }
        : { status: "fulfilled", value: decision.commit },
    );
  } catch (error) {
    return jobs.map((job) => ({ status: "rejected", reason: failureOf(job, error) }));
  } finally {
    spare.release();
  }
}
