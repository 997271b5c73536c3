import { HaversackError, hasCode } from "../../../contract/errors.ts";
import { EMPTY_VERSION } from "../../../contract/history.ts";
import { retry, TryAgain } from "../../../wire/retry.ts";
import type { RunContext } from "../context.ts";
import { LINGER_MS } from "../pace.ts";
import type { Message, Outcome, ThreadContent } from "../protocol.ts";
import { idsOf, marked, rebase, rewrite, sameJson } from "../thread/changes.ts";
import { isGone, type Thread } from "../thread/log.ts";
import { ifNoRunSince, type Lease } from "../thread/values.ts";
import { filesLeftBy } from "../undo/moves.ts";
import { giveWay } from "./give-way.ts";

/** A run that is to be saved. */
export interface Ending<M, E, X> {
  /** With the lease as the closer last saw it. */
  thread: Thread<M, E, X>;
  lease: Lease;
  /** The holder goes on if a renewal has landed that it did not hear of. Anyone else then leaves the run to it. */
  isHolder?: boolean;
  events: readonly E[];
  outcome: Outcome;
  error?: unknown;
  /** Whether files may have changed under the lease's label. */
  changedFiles?: boolean;
  /** If followers are to get the run's end from the journal: the events that it still lacks. */
  lastBatch?: readonly E[];
}

export interface Closed<M, E, X> {
  thread: Thread<M, E, X>;
  outcome: Outcome;
  /** False if the lease had been lost, and nothing was stored. */
  saved: boolean;
  /** The version of `last`, if the journal was left for followers and is still to be cleared. */
  lingers?: string;
}

class Closing<M extends Message, E, X> {
  readonly #context: RunContext<M, E, X>;
  #ending: Ending<M, E, X>;
  /** The thread as last read. */
  #now: Thread<M, E, X>;
  /** Messages of the result that the host has removed meanwhile. */
  readonly #removed = new Set<string | undefined>();

  constructor(context: RunContext<M, E, X>, ending: Ending<M, E, X>) {
    this.#context = context;
    // A run that died before its first renewal has no events, so any version will do as their base.
    this.#ending = { ...ending, lease: { ...ending.lease, base: ending.lease.base ?? ending.thread.version } };
    this.#now = ending.thread;
  }

  async attempt(isFirst: boolean): Promise<Closed<M, E, X> | TryAgain> {
    const { thread, lease, outcome, isHolder } = this.#ending;
    const mayPutBack = lease.replaced !== undefined && outcome !== "finished";
    if (!isFirst || mayPutBack) this.#now = await this.#reread(mayPutBack);
    const now = this.#now;
    // A run of format 1 has no lease here, and neither has a thread that was deleted.
    const isAsSeen = sameJson(ifNoRunSince(now), ifNoRunSince(thread)) && (now.lease || now.version !== EMPTY_VERSION);
    // safeguard: closer-holds
    if (!isAsSeen && !(isHolder && now.lease?.value.run === lease.run)) return { thread: now, outcome, saved: false };
    try {
      return await this.#store(await this.#result());
    } catch (error) {
      return this.#repair(error);
    }
  }

  /** As far back as the run has read, unless the host has changed the log, and positions may have shifted. */
  async #reread(branches: boolean): Promise<Thread<M, E, X>> {
    const { first, version } = this.#now;
    const now = await this.#context.log.read({ from: first, branches });
    return first === 0 || now.version === version ? now : this.#context.log.read({ branches });
  }

  /** Whether the messages are still those that the events continue. */
  get #isOnBase(): boolean {
    return this.#now.version === this.#ending.lease.base;
  }

  async #result(): Promise<ThreadContent<M, X>> {
    const { thread, lease, events } = this.#ending;
    const { protocol } = this.#context.adapter;
    const folded = await protocol.fold(thread, events);
    if (this.#isOnBase) return folded;
    const knowsBase = thread.version === lease.base;
    const now = knowsBase ? this.#now : await protocol.fold(this.#now, []);
    const after = folded.messages.filter(({ id }) => !this.#removed.has(id));
    return { ...folded, messages: rebase(knowsBase ? thread.messages : undefined, after, now.messages) };
  }

  async #store(result: ThreadContent<M, X>): Promise<Closed<M, E, X>> {
    const { log, clock } = this.#context;
    const { lease, outcome, lastBatch, changedFiles } = this.#ending;
    const now = this.#now;
    const labels = changedFiles && lease.label !== undefined ? [lease.label] : [];
    const messages = outcome === "finished" ? result.messages : marked(result.messages, outcome);
    const [stored, left] = [idsOf(now.messages), idsOf(messages)];
    const added = messages.filter(({ id }) => !stored.has(id));
    const last = { run: lease.run, outcome, endedAt: clock.now(), isRecorded: lastBatch && true };
    const closing = {
      // safeguard: close-on-lease
      ifValues: ifNoRunSince(now),
      values: { lease: null, last: { value: last, transient: true } },
      journal: lastBatch ? { append: lastBatch } : { clear: true },
    };

    // A regeneration gives way to the old answer if it fails, or is stopped before it has said anything.
    // safeguard: old-answer-back
    const givesWay = outcome === "failed" || (outcome === "stopped" && !added.length);
    const old = givesWay && lease.replaced && now.branches.findLast(({ firstId }) => firstId === lease.replaced);
    if (old) {
      const version = await giveWay(this.#context, now, { closing, old, undone: lease.undone, added, labels });
      return { thread: await log.read({ from: now.first }), outcome, saved: true, lingers: lastBatch && version };
    }
    // An agent's snapshot may drop messages, which then become a branch.
    const nonce = now.messages.every(({ id }) => left.has(id)) ? undefined : clock.nonce().slice(0, 8);
    // The reply's first message names its changes. If the run has added none, the thread's last message does.
    const index = messages.indexOf(
      messages.findLast(({ id }) => id === lease.label) ?? added[0] ?? (messages.at(-1) as M),
    );
    const relabel = index < 0 ? undefined : { index, to: (stored: string[]) => [...new Set([...stored, ...labels])] };
    const { change, result: saved } = rewrite(now, { ...result, messages }, { nonce, relabel });
    const values = { ...change.values, ...closing.values };
    const commit = await log.commit({ ...change, ...closing, values, refuseRemoved: !this.#isOnBase });
    return {
      thread: { ...saved, version: commit.version },
      outcome,
      saved: true,
      lingers: lastBatch && commit.valueVersion,
    };
  }

  /** A result that cannot be stored is cut short, or it would block the thread for good. */
  #repair(error: unknown): TryAgain {
    const { events, error: known } = this.#ending;
    if (hasCode(error, "entry_removed")) this.#removed.add(error.fields.id);
    else if (events.length && hasCode(error, "limit_exceeded", "invalid_entry", "invalid_request")) {
      if (known === undefined) this.#context.report(error);
      const shorter = events.slice(0, events.length >> 1);
      this.#ending = {
        ...this.#ending,
        events: shorter,
        lastBatch: undefined,
        outcome: "failed",
        error: known ?? error,
      };
    } else if (!hasCode(error, "precondition_failed", "not_found")) throw error;
    return new TryAgain(unsaved(), "at once");
  }

  announce({ thread: { messages, moves }, outcome }: Closed<M, E, X>): void {
    const { lease, error } = this.#ending;
    this.#context.announceEnd({ outcome, messages, usage: lease.usage, error, ...filesLeftBy(moves) });
  }
}

const unsaved = (): HaversackError =>
  new HaversackError("contended", "Other writers kept changing the thread, so its run could not be saved.");

/** Stores a run's result and frees its thread, in one commit that is conditional on the lease. */
export async function closeRun<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  ending: Ending<M, E, X>,
): Promise<Closed<M, E, X>> {
  const closing = new Closing(context, ending);
  const closed = await retry(context.clock, (isFirst) => closing.attempt(isFirst));
  if (closed.saved) closing.announce(closed);
  return closed;
}

/** Removes the events that a closing commit left for followers, unless another run has started or ended since. */
export async function clearJournal<M extends Message, E, X>(
  { clock, log }: RunContext<M, E, X>,
  last: string,
): Promise<void> {
  await clock.sleep(LINGER_MS);
  const ifValues = { last, lease: EMPTY_VERSION };
  await log.commit({ ifValues, journal: { clear: true } }).catch((error: unknown) => {
    if (!hasCode(error, "precondition_failed") && !isGone(error)) throw error;
  });
}
