import { HaversackError, hasCode } from "../../../contract/errors.ts";
import type { StoredValue, ValueWrite } from "../../../contract/history.ts";
import { RETRY_MS } from "../../../layout/times.ts";
import type { RunContext } from "../context.ts";
import { leaseAfter, RENEW_AT } from "../pace.ts";
import type { Message } from "../protocol.ts";
import { isGone, isPassing } from "../thread/log.ts";
import type { Moves, Step } from "../thread/values.ts";
import { filesLeftBy } from "./moves.ts";

/** Whether no later request would fare better. Such a step is skipped and named, or it would block the thread for good. */
function isLasting(error: unknown): error is HaversackError {
  if (!(error instanceof HaversackError) || isPassing(error) || isGone(error) || error.status === 401) return false;
  return error.status < 500 || hasCode(error, "damaged", "unsupported_format");
}

class Mover<M extends Message, E, X> {
  readonly #context: RunContext<M, E, X>;
  #held: StoredValue<Moves>;
  #heldUntil: number;
  #latency = 0;

  constructor(context: RunContext<M, E, X>, held: StoredValue<Moves>, heldUntil: number) {
    this.#context = context;
    this.#held = held;
    this.#heldUntil = heldUntil;
  }

  async finish(): Promise<StoredValue<Moves>> {
    try {
      for (let step = this.#held.value.steps[0]; step; step = this.#held.value.steps[0]) await this.#take(step);
      return this.#held;
    } catch (error) {
      // Without its lease, the next request need not wait to go on.
      const { value } = this.#held;
      if (!hasCode(error, "precondition_failed")) await this.#commit({ value, transient: true }).catch(() => {});
      throw error;
    }
  }

  async #take([action, label]: Step): Promise<void> {
    const { steps, skipped, ...before } = structuredClone(this.#held.value);
    const conflicts = new Set(before.conflicts);
    const files = await this.#context.files.workspace();
    let cursor: string | undefined;
    do {
      while (this.#context.clock.now() >= this.#heldUntil) await this.#save();
      const page = files[action](label, { cursor }).catch((error: unknown) => {
        if (!isLasting(error)) throw error;
        skipped.push({ label, code: error.code });
      });
      const result = await this.#renewingDuring(page);
      for (const path of result?.conflicts ?? []) conflicts.add(path);
      cursor = result?.cursor;
    } while (cursor !== undefined);
    await this.#save({ steps: steps.slice(1), conflicts: [...conflicts], skipped });
  }

  async #renewingDuring<T>(work: Promise<T>): Promise<T> {
    const { clock, leaseMs } = this.#context;
    const done = new AbortController();
    const settled = work.catch(() => {}).then(() => done.abort());
    const pause = (): Promise<void> => clock.sleep(leaseMs * RENEW_AT, done.signal);
    try {
      for (await pause(); !done.signal.aborted; await pause()) await this.#save();
    } finally {
      await settled;
    }
    return work;
  }

  async #save(value = this.#held.value): Promise<void> {
    const { clock } = this.#context;
    const leaseMs = leaseAfter(this.#context.leaseMs, this.#latency);
    const sentAt = clock.now();
    const report = filesLeftBy({ ...this.#held, value }).files ? { value, transient: true } : null;
    this.#held = { value, version: await this.#commit(value.steps.length ? { value, leaseMs } : report) };
    this.#heldUntil = sentAt + leaseMs;
    this.#latency = clock.now() - sentAt;
  }

  async #commit(moves: ValueWrite<Moves> | null): Promise<string> {
    const ifValues = { moves: this.#held.version };
    return (await this.#context.log.commit({ ifValues, values: { moves }, erase: false }, RETRY_MS)).valueVersion;
  }
}

/**
 * Takes the steps that a commit, sent at `sentAt`, has stored, and returns what is left of the value. Throws
 * `precondition_failed` if another request has taken them over.
 */
export function moveFiles<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  held: StoredValue<Moves>,
  sentAt: number,
): Promise<StoredValue<Moves>> {
  return context.adapter.track(context.clock, new Mover(context, held, sentAt + context.leaseMs).finish());
}

/** The same for steps that another request has left. Of those that try at once, one wins. */
export const takeOverMoves = <M extends Message, E, X>(
  context: RunContext<M, E, X>,
  left: StoredValue<Moves>,
): Promise<StoredValue<Moves>> => moveFiles(context, left, Number.NEGATIVE_INFINITY);
