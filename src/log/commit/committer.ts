import type { Attempt } from "../../bucket/bucket.ts";
import { BucketFault } from "../../bucket/bucket.ts";
import type { Pass } from "../../bucket/scope.ts";
import { HaversackError, hasCode, messageOf } from "../../contract/errors.ts";
import type { Commit } from "../../contract/history.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import type { LogFolder } from "../folder.ts";
import { logBusy } from "../folder.ts";
import type { Block } from "../format/block.ts";
import type { Chunk } from "../format/chunk.ts";
import { TAIL_BYTES } from "../format/chunk-sizes.ts";
import { type Head, isLive } from "../format/head.ts";
import { issued } from "../format/receipts.ts";
import { sizeOf } from "../format/sequence.ts";
import { versionOf } from "../format/version.ts";
import { cachedRing, type Ring, readRing } from "../ring.ts";
import { type Decision, type Draft, draftCommit, type Job } from "./draft.ts";
import { giveWay, noteTurn } from "./fairness.ts";
import { fenceCommit, fenceRepeat } from "./fencing.ts";
import { putHead } from "./put-head.ts";
import { rewrite } from "./rewrite.ts";
import { SpareChunks } from "./spare-chunks.ts";

/** A log that can be written: creating one records its name. */
export interface NamedLog extends LogFolder {
  readonly name: string;
}

/** An agent commits faster than the one write a second that R2 allows a key. */
const THROTTLED_SLOTS = 6;

/** `head` with the number of the commit that follows it; for a log that does not exist, a new incarnation. */
function successor(log: NamedLog, head: Head): Head {
  if (isLive(head)) return { ...head, commit: head.commit + 1 };
  const { clock, ring } = log.runtime;
  const slots = ring ?? (log.bucket.throttlesKeys ? THROTTLED_SLOTS : 1);
  return { ...head, name: log.name, incarnation: clock.nonce(), slots, commit: 0, updatedAt: clock.now() };
}

function needsChunks(log: LogFolder, draft: Draft): boolean {
  const pieces = draft.replacements.flatMap((replacement) => replacement.insert);
  return pieces.reduce((size, piece) => size + sizeOf(piece), 0) > TAIL_BYTES[log.kind];
}

/** Chunks are read after the head, so one that is missing may have gone with a later commit. */
async function hasMovedOn(log: LogFolder, { head }: Ring): Promise<boolean> {
  const fresh = (await readRing(log)).head;
  return fresh.incarnation !== head.incarnation || versionOf(fresh) !== versionOf(head);
}

const lacksParts = (decision: Decision): boolean =>
  "refusal" in decision && decision.refusal.code === "history_changed";

/** Takes one batch of jobs through as many attempts as it needs. */
class Committer {
  readonly #log: NamedLog;
  readonly #jobs: readonly Job[];
  readonly #spare: SpareChunks;

  constructor(log: NamedLog, jobs: readonly Job[], spare: SpareChunks) {
    this.#log = log;
    this.#jobs = jobs;
    this.#spare = spare;
  }

  async run(): Promise<Decision[]> {
    const log = this.#log;
    const cached = cachedRing(log);
    const gaveWay = await giveWay(log);
    const warm = !gaveWay && cached !== undefined && isLive(cached.head);
    let queuedAt = gaveWay ? cached?.head.commit : undefined;
    return retry(log.runtime.clock, async (isFirst) => {
      const checked = !(warm && isFirst);
      const [ring, pass] = await Promise.all([checked || !cached ? readRing(log) : cached, log.fence.enter(!checked)]);
      if (checked) queuedAt ??= ring.head.commit;
      const began = log.runtime.clock.now();
      const result = await this.#attempt(ring, pass, checked);
      if (Array.isArray(result)) {
        noteTurn(log, ring.head.commit - (queuedAt ?? ring.head.commit), began);
        return result;
      }
      // Losing from a cached head says that it was old, not that the log is busy.
      const atOnce = result.outcome === "won" || (result.outcome === "lost" && !checked);
      return new TryAgain("fault" in result ? result.fault : logBusy(), atOnce ? "at once" : 0);
    });
  }

  /** The verdicts, or else how the PUT ended if another attempt must follow. */
  async #attempt(ring: Ring, pass: Pass, checked: boolean): Promise<Decision[] | Attempt> {
    const log = this.#log;
    const base = successor(log, ring.head);
    let draft: Draft;
    let head: Head;
    try {
      draft = await draftCommit(base, this.#jobs, log.runtime.clock.now());
      const stored = draft.decisions.map((decision) => "stored" in decision && decision.stored);
      if (!stored.includes("now")) {
        if (!checked || (draft.decisions.some(lacksParts) && (await hasMovedOn(log, ring)))) return { outcome: "lost" };
        if (stored.includes("before")) await fenceRepeat(log, base, pass);
        return draft.decisions;
      }
      // Nothing may be written under an incarnation before its anchor exists.
      if (base.commit === 0 && needsChunks(log, draft)) return await putHead(log, ring, base);
      head = await this.#seal(draft);
    } catch (error) {
      if (hasCode(error, "damaged") && (await hasMovedOn(log, ring))) return { outcome: "lost" };
      throw error;
    }

    const result = await this.#put(ring, head, pass);
    if (result.outcome === "won" || result.outcome === "unsure") this.#markInDoubt(base, draft);
    return result.outcome === "won" ? draft.decisions : result;
  }

  /** Writes the head. It has `won` only once the session's fence agrees. */
  async #put(ring: Ring, head: Head, pass: Pass): Promise<Attempt> {
    const put = putHead(this.#log, ring, head);
    const won = put.then(({ outcome }) => outcome === "won").catch(() => false);
    const [result, objection] = await Promise.all([
      this.#spare.settle(ring.head, head, put),
      fenceCommit(this.#log, head, pass, won).catch((cause) => new BucketFault("unsure", messageOf(cause), cause)),
    ]);
    // The next attempt finds its receipt, or finds that the log went with the session.
    return result.outcome === "won" && objection ? { outcome: "unsure", fault: objection } : result;
  }

  async #seal({ head, replacements, closings }: Draft): Promise<Head> {
    const log = this.#log;
    const seal = (block: Block): Promise<Chunk> => this.#spare.seal(head, block);
    const [entries, closed] = await Promise.all([
      rewrite(log, head.entries, replacements, seal),
      rewrite(log, head.closed, closings, seal),
    ]);
    return { ...head, entries, closed };
  }

  #markInDoubt(base: Head, draft: Draft): void {
    for (const [index, job] of this.#jobs.entries()) {
      const decision = draft.decisions[index];
      if (!job.write.identity || !decision || "refusal" in decision || decision.stored === "nothing") continue;
      job.doubt ??= { life: base.life, commit: base.commit, receiptsBefore: issued(base[job.write.identity.list]) };
    }
  }
}

function failureOf(job: Job, error: unknown): unknown {
  // Whatever landed in an existing log goes with the session.
  if (!job.doubt || (job.doubt.commit > 0 && hasCode(error, "session_deleting"))) return error;
  const repeatable = job.write.identity?.list === "keyed" && hasCode(error, "unavailable", "contended");
  const advice = repeatable ? "Repeat it with the same idempotency key." : "Read before repeating it.";
  const message = `The write may or may not be stored. ${advice} Cause: ${messageOf(error)}`;
  return new HaversackError("outcome_unknown", message, { repeatable }, { cause: error });
}

/** Commits the jobs together, in order, and settles each one. It never rejects. */
export async function commitAll(log: NamedLog, jobs: readonly Job[]): Promise<PromiseSettledResult<Commit>[]> {
  const spare = new SpareChunks(log);
  try {
    return (await new Committer(log, jobs, spare).run()).map((decision) =>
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
