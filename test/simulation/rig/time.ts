import { setImmediate } from "node:timers/promises";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const START = Date.UTC(2030, 0, 1);

/** No run comes near this many events unless something never ends. */
const MAX_EVENTS = 300_000;

/** Virtual time: one event at a time, each followed by all the promise jobs that it sets off. */
export class Time {
  now = START;
  ticks = 0;
  #events = 0;
  /** Latest first. */
  #queue: { at: number; fire(): void }[] = [];

  /** A stamp that orders what happens within one millisecond too. */
  tick() {
    return ++this.ticks;
  }

  wait(milliseconds: number, signal?: AbortSignal) {
    return new Promise<void>((fire) => {
      if (signal?.aborted) return fire();
      const event = { at: this.now + Math.ceil(milliseconds), fire };
      this.#queue.splice(this.#queue.findLastIndex(({ at }) => at > event.at) + 1, 0, event);
      signal?.addEventListener("abort", () => {
        this.#queue = this.#queue.filter((other) => other !== event);
        fire();
      });
    });
  }

  /** Runs until nothing is left to happen, by which time `work` must be done. */
  async run(work: Promise<unknown>) {
    let done = false;
    const finish = () => {
      done = true;
    };
    work.then(finish, finish);
    for (await setImmediate(); this.#queue.length > 0; await setImmediate()) {
      if (++this.#events > MAX_EVENTS) throw new Error("The run does not come to an end.");
      for (const { at, fire } of this.#queue.splice(-1)) {
        this.now = at;
        fire();
      }
    }
    if (!done) throw new Error("A call hangs with nothing left to wait for.");
    await work;
  }
}
