import { type Attempt, BucketFault } from "../../bucket/bucket.ts";
import type { CacheSection } from "../../bucket/cache.ts";
import { type NextStep, NO_FENCE } from "../../bucket/scope.ts";
import { HaversackError, hasCode, messageOf } from "../../contract/errors.ts";
import type { LogFolder, NamedLog } from "../folder.ts";
import { chunkKeysOf, chunksOf, FORMAT, type Head, isLive } from "../format/head.ts";
import { issued } from "../format/receipts.ts";
import { versionOf } from "../format/version.ts";
import { withLeasesDated } from "../leases.ts";
import { lacksAnchor, type Ring, readRing } from "../ring.ts";
import { keyOfSlot, readSlot, slotsFor } from "../slots.ts";
import { type Decision, type Draft, draftCommit, type Job } from "./draft.ts";
import { putHead } from "./put-head.ts";
import { afterDelete, withDate } from "./retry-age.ts";
import { needsChunks, sealDraft } from "./seal.ts";
import type { SpareChunks } from "./spare-chunks.ts";

/** The ring's head with the number of the commit that follows it; for a log that does not exist, a new incarnation. */
export function successor(log: NamedLog, ring: Ring): Head {
  const head = withLeasesDated(ring);
  if (isLive(head)) return { ...head, commit: head.commit + 1, keyed: withDate(log, ring) };
  const { clock } = log.runtime;
  const fresh = { name: log.name, createdInFormat: FORMAT, slots: slotsFor(log), commit: 0, updatedAt: clock.now() };
  // safeguard: new-incarnation
  return { ...head, ...fresh, incarnation: clock.nonce(), keyed: afterDelete(log, ring) };
}

/** Chunks are read after the head, so one that is missing may have gone with a later commit. */
async function hasMovedOn(log: LogFolder, { head }: Ring): Promise<boolean> {
  const fresh = (await readRing(log)).head;
  const named = chunkKeysOf(fresh);
  const dropsChunks = chunksOf(head).some(({ key }) => !named.has(key));
  return fresh.incarnation !== head.incarnation || versionOf(fresh) !== versionOf(head) || dropsChunks;
}

const lacksParts = (decision: Decision): boolean =>
  "refusal" in decision && decision.refusal.code === "history_changed";

/** How an attempt ended: with the jobs' decisions, or with a PUT after which another attempt must follow. */
type Ending = Decision[] | Attempt;

const LOST: NextStep<Ending> = { answer: { outcome: "lost" } };

/**
 * The incarnation of each log that is covered: this instance has seen the session active while the log's anchor
 * existed. Any later delete must put a tombstone there, so a remembered record will do. Until then the record is read
 * again, because the log may have been created behind a delete's back.
 */
const covered = (log: LogFolder): CacheSection<string> => log.runtime.cache.section("covered");

/** One attempt to commit a batch of jobs. */
export class CommitAttempt {
  /** The head that the jobs were judged on, and when. */
  judged = { commit: 0, at: 0 };
  readonly #log: NamedLog;
  readonly #jobs: readonly Job[];
  readonly #spare: SpareChunks;
  readonly #began: number;
  #sent?: { head: Head; ending: Promise<Ending> };

  constructor(log: NamedLog, jobs: readonly Job[], spare: SpareChunks) {
    this.#log = log;
    this.#jobs = jobs;
    this.#spare = spare;
    this.#began = log.runtime.clock.now();
  }

  /** On a cached ring if one is given, or else on a fresh one. A commit stands only once the fence has agreed. */
  async run(cached: Ring | undefined): Promise<Ending> {
    const log = this.#log;
    const doubts = this.#jobs.map(({ doubt }) => doubt);
    const decide = (ring: Ring): Promise<NextStep<Ending>> =>
      this.#decide(ring, cached === undefined).catch(async (error: unknown) => {
        if (hasCode(error, "damaged") && (await hasMovedOn(log, ring))) return LOST;
        throw error;
      });
    try {
      const ending = await log.fence.write(() => cached ?? readRing(log, "unchecked"), decide, cached !== undefined);
      if (this.#sent && Array.isArray(ending) && log.fence !== NO_FENCE) {
        covered(log).set(log.bucket.identity, this.#sent.head.incarnation);
      }
      return ending;
    } catch (cause) {
      if (!this.#sent) throw cause;
      const ending = await this.#sent.ending;
      // safeguard: landed-behind
      if (Array.isArray(ending) && (await hasLandedBehindDelete(log, this.#sent.head))) {
        for (const [index, job] of this.#jobs.entries()) {
          job.wentWithSession ||= job.doubt !== undefined;
          job.doubt = doubts[index];
        }
        return { outcome: "lost" };
      }
      // The next attempt finds its receipt, or finds that the log went with the session.
      const fault = new BucketFault("unsure", messageOf(cause), cause);
      return Array.isArray(ending) ? { outcome: "unsure", fault } : ending;
    }
  }

  async #decide(ring: Ring, isFresh: boolean): Promise<NextStep<Ending>> {
    const log = this.#log;
    // The read names the damage, unless the log has only just been created.
    if (await lacksAnchor(log, ring, this.#began)) return readRing(log).then(() => LOST);
    this.judged = { commit: ring.head.commit, at: log.runtime.clock.now() };
    const base = successor(log, ring);
    const draft = await draftCommit(log, base, this.#jobs);
    const stored = draft.decisions.map((decision) => "stored" in decision && decision.stored);
    if (!stored.includes("now")) {
      // safeguard: fresh-answer
      if (!isFresh || (draft.decisions.some(lacksParts) && (await hasMovedOn(log, ring)))) return LOST;
      return stored.includes("before") ? confirmRepeat(log, base, draft.decisions) : { answer: draft.decisions };
    }
    // Nothing may be written under an incarnation before its anchor exists.
    // safeguard: anchor-first
    if (base.commit === 0 && needsChunks(log, draft))
      return { send: () => putHead(log, ring, base), landed: () => false };
    const head = await sealDraft(log, draft, (block) => this.#spare.seal(draft.head, block));
    // safeguard: recheck-record
    const recheck = head.commit > 0 ? "alongside" : "afterwards";
    return {
      send: () => {
        this.#sent = { head, ending: this.#put(ring, base, head, draft) };
        return this.#sent.ending;
      },
      landed: Array.isArray,
      anchored: head.commit > 0,
      recheck: covered(log).get(log.bucket.identity) === head.incarnation ? undefined : recheck,
    };
  }

  async #put(ring: Ring, base: Head, head: Head, { decisions }: Draft): Promise<Ending> {
    const result = await this.#spare.settle(ring.head, head, putHead(this.#log, ring, head));
    // safeguard: doubt
    if (result.outcome === "won" || result.outcome === "unsure") markInDoubt(this.#jobs, decisions, base);
    return result.outcome === "won" ? decisions : result;
  }
}

/**
 * Whether a commit that won did so only after its session's delete had begun, as when the deleter died long ago. It
 * goes with that log and was never part of the session, so its writes are as good as unsent.
 */
async function hasLandedBehindDelete(log: LogFolder, head: Head): Promise<boolean> {
  const since = log.view?.deletingSince();
  if (since === undefined || head.commit === 0) return false;
  const slot = await readSlot(log, keyOfSlot(head, head.commit % head.slots), undefined).catch(() => undefined);
  const isOwn = slot?.head?.incarnation === head.incarnation && slot.head.commit === head.commit;
  return isOwn && (slot.writtenAt ?? 0) > since;
}

/** A write whose receipt is in `head`. If that log has since gone with its session, neither may come back. */
function confirmRepeat(log: LogFolder, head: Head, decisions: Decision[]): NextStep<Ending> {
  let stands = false;
  async function send(): Promise<Ending> {
    stands = (await readRing(log)).head.incarnation === head.incarnation;
    if (stands) return decisions;
    throw new HaversackError(
      "outcome_unknown",
      "The write was stored, but its log has since been deleted or replaced.",
    );
  }
  return { send, landed: () => stands, anchored: true, recheck: "alongside" };
}

function markInDoubt(jobs: readonly Job[], decisions: readonly Decision[], base: Head): void {
  for (const [index, job] of jobs.entries()) {
    const decision = decisions[index];
    if (!job.write.identity || !decision || "refusal" in decision || decision.stored === "nothing") continue;
    job.doubt ??= { life: base.life, commit: base.commit, receiptsBefore: issued(base[job.write.identity.list]) };
  }
}
