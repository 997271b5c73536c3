import { DEADLINE_MS } from "../layout/times.ts";
import type { Clock } from "./clock.ts";

/** After a shared write, its callers tend to come straight back; the first one waits this long for the rest. */
const LINGER_MS = 8;
const RETURN_MS = 50;

/** A Worker can lose a leader without notice. One that has held the queue for this long is overtaken. */
const PATIENCE_MS = 3_000;

export const MAX_BATCH = 64;

/** How the items of a queue are gathered and stored. */
export interface Batching<Item, Result> {
  clock: Clock;
  /** Awaited before a batch is chosen. `linger` waits briefly for the callers of the last batch to return. */
  gather(leader: Item, linger: () => Promise<void> | undefined): Promise<void> | undefined;
  /** The waiting items, oldest first, that the next write takes. */
  choose(waiting: readonly Item[], leader: Item): readonly Item[];
  /** Settles each item, and never rejects. An item that is no longer wanted must not be stored. */
  store(batch: readonly Item[], isWanted: (item: Item) => boolean): Promise<PromiseSettledResult<Result>[]>;
  /** Storing an item twice does no harm, so whoever overtakes a leader takes its batch too. */
  repeatable?: boolean;
  /** How long a leader may hold the queue before it is overtaken, where the order of the items matters. */
  patience?: number;
}

interface Waiter<Result> {
  isSettled?: boolean;
  settle(result: PromiseSettledResult<Result> | undefined): void;
  /** Ends the waiter's current nap. */
  wake(): void;
}

/** The timer also tells a Worker's runtime that this request is not hung while another one does its I/O. */
async function nap(clock: Clock, waiter: Waiter<unknown>, milliseconds: number): Promise<void> {
  const timer = new AbortController();
  // In a Worker one request may resolve another's promise, but not abort its controller.
  await new Promise<void>((resolve) => {
    waiter.wake = resolve;
    clock.sleep(milliseconds, timer.signal).then(resolve);
  });
  timer.abort();
}

/** The writes to one object within this instance. Their callers take turns to lead, so none works on for others. */
export class WriteQueue<Item extends object, Result> {
  readonly #callers = new Map<Item, Waiter<Result>>();
  #waiting: Item[] = [];
  #leader?: { item: Item; since: number };
  /** How many callers were active at the end of the last write, and when that was. */
  #crowd = { size: 0, at: 0 };

  /** How the item's write ended. Undefined if it went into a batch that never answered. */
  submit(item: Item, batching: Batching<Item, Result>): Promise<PromiseSettledResult<Result> | undefined> {
    // Whoever stores the item settles this, so a leader that hangs and is overtaken still gets its answer.
    return new Promise<PromiseSettledResult<Result> | undefined>((settle, fail) => {
      const waiter: Waiter<Result> = { settle, wake: () => {} };
      this.#callers.set(item, waiter);
      this.#takeTurn(item, waiter, batching).then(() => settle(undefined), fail);
    }).finally(() => this.#callers.delete(item));
  }

  async #takeTurn(item: Item, waiter: Waiter<Result>, batching: Batching<Item, Result>): Promise<void> {
    const { clock, patience = PATIENCE_MS } = batching;
    if (this.#waiting.push(item) === this.#crowd.size && this.#leader) this.#callers.get(this.#leader.item)?.wake();
    while (this.#waiting.includes(item)) {
      const heldFor = this.#leader ? Math.abs(clock.now() - this.#leader.since) : patience;
      await (heldFor >= patience ? this.#lead(item, waiter, batching) : nap(clock, waiter, patience - heldFor));
    }
    if (!waiter.isSettled) await nap(clock, waiter, DEADLINE_MS + PATIENCE_MS);
  }

  async #lead(item: Item, waiter: Waiter<Result>, batching: Batching<Item, Result>): Promise<void> {
    const { clock } = batching;
    const leader = { item, since: clock.now() };
    this.#leader = leader;
    const expectsMore = this.#waiting.length < this.#crowd.size && clock.now() - this.#crowd.at < RETURN_MS;
    // Even with nothing to wait for, yielding once lets the calls of one tick meet.
    await batching.gather(item, () => (expectsMore ? nap(clock, waiter, LINGER_MS) : undefined));

    const batch = this.#waiting.includes(item) ? batching.choose(this.#waiting, item) : [];
    if (!batching.repeatable) this.#remove(batch);
    const results = batch.length ? await batching.store(batch, (each) => this.#callers.has(each)) : [];
    this.#remove(batch);
    for (const [index, each] of batch.entries()) {
      const caller = this.#callers.get(each);
      if (!caller) continue;
      caller.isSettled = true;
      caller.settle(results[index]);
      caller.wake();
    }
    if (this.#leader !== leader) return;
    this.#leader = undefined;
    this.#crowd = { size: Math.min(batch.length + this.#waiting.length, MAX_BATCH), at: clock.now() };
    // All of them, since the first in line may belong to a request that is gone.
    for (const each of this.#waiting.slice(0, MAX_BATCH)) this.#callers.get(each)?.wake();
  }

  #remove(batch: readonly Item[]): void {
    this.#waiting = this.#waiting.filter((item) => !batch.includes(item));
  }
}
