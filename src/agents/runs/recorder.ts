import type { Clock } from "../../wire/clock.ts";
import type { Lease } from "./lease.ts";

/** The pause between two commits. R2 allows a log six a second, and this takes at most four. */
const BATCH_MS = 250;
const BATCH_CHARACTERS = 512 * 1024;

/** Writes a run's events to its log in batches, beside the stream and never in its way. */
export class Recorder<E> {
  /** What the log holds. */
  readonly recorded: E[] = [];
  /** As JSON, since a framework may change an event after it has emitted it. */
  readonly #waiting: string[] = [];
  readonly #closing = new AbortController();

  add(event: E): void {
    this.#waiting.push(JSON.stringify(event));
  }

  /** No more events will come. */
  close(): void {
    this.#closing.abort();
  }

  /** Records until it is closed, renewing the lease while the run is quiet. The last batch is left for the caller. */
  async record(clock: Clock, lease: Lease<E>, base: string): Promise<E[]> {
    const { signal } = this.#closing;
    for (;;) {
      const batch = this.#takeBatch();
      if (signal.aborted && !this.#waiting.length) return batch;
      if (batch.length || lease.status.base === undefined || lease.isDueForRenewal) await lease.write({ base }, batch);
      for (const event of batch) this.recorded.push(event);
      await clock.sleep(BATCH_MS, signal);
    }
  }

  #takeBatch(): E[] {
    let size = 0;
    const full = this.#waiting.findIndex((json) => {
      size += json.length;
      return size > BATCH_CHARACTERS;
    });
    return this.#waiting.splice(0, full < 0 ? this.#waiting.length : Math.max(full, 1)).map((json) => JSON.parse(json));
  }
}
