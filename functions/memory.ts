import type { StoreCache } from "../src/bucket/cache.ts";
import { HaversackError } from "../src/contract/errors.ts";
import { sleep } from "../src/wire/clock.ts";

const KiB = 1024;

/** A request that holds no more than this is not counted, and never waits. */
export const UNCOUNTED_BYTES = 256 * KiB;

/** Requests up to this size have a further quarter of the budget to themselves, so that large ones cannot keep them out. */
const MODEST_BYTES = 2048 * KiB;

const WAIT_MS = 5_000;
const LOOK_MS = 20;

/**
 * A Worker drops a cancelled request without running its `finally`, but its timers stop. So a share counts only while
 * its own timer renews it.
 */
const RENEW_MS = 1_000;
const LAPSE_MS = 3_500;

/** A share that has not changed for this long is no longer renewed: its answer may never be read. */
const IDLE_MS = 60_000;

/** What one request holds. */
export interface Share {
  /** Reserves more, as `Runtime.hold` does. */
  hold(bytes: number): Promise<() => void>;
  /** Gives everything back. What the request's deferred work takes afterwards is not counted. */
  close(): void;
}

interface Holding {
  bytes: number;
  renewedAt: number;
}

/**
 * The bytes that the requests of one isolate hold. All but the largest holder must fit `maxBytes` together. The largest
 * never waits, so every request within the limits can be served, and requests cannot wait for each other in a circle.
 */
export class MemoryBudget {
  readonly #holdings = new Set<Holding>();
  readonly #cache: StoreCache;

  /** The cache gives way once the requests hold twice `maxBytes`. */
  constructor(cache: StoreCache) {
    this.#cache = cache;
  }

  /** The share of a new request. */
  open(maxBytes: number): Share {
    const holding: Holding = { bytes: 0, renewedAt: 0 };
    let timer: ReturnType<typeof setInterval> | undefined;
    let changedAt = 0;
    let isClosed = false;

    const renew = (): void => {
      holding.renewedAt = Date.now();
      if (!isClosed && holding.bytes > UNCOUNTED_BYTES && holding.renewedAt - changedAt < IDLE_MS) {
        timer ??= setInterval(renew, RENEW_MS);
        this.#holdings.add(holding);
      } else if (timer !== undefined) {
        clearInterval(timer);
        timer = undefined;
        this.#holdings.delete(holding);
      }
    };

    const change = (bytes: number): void => {
      holding.bytes += bytes;
      changedAt = Date.now();
      renew();
      this.#cache.lend(this.#live().reduce((sum, each) => sum + each.bytes, -2 * maxBytes));
    };

    const hold: Share["hold"] = async (bytes) => {
      // A waiter looks for itself, because one Worker request cannot rely on another to wake it.
      for (const since = Date.now(); !isClosed && !this.#fits(holding, bytes, maxBytes); await sleep(LOOK_MS)) {
        if (Math.abs(Date.now() - since) < WAIT_MS) continue;
        throw new HaversackError("unavailable", "Other large requests have filled the limit heldBytes. Try again.");
      }
      let held = bytes;
      change(held);
      return () => {
        change(-held);
        held = 0;
      };
    };

    return {
      hold,
      close() {
        isClosed = true;
        change(0);
      },
    };
  }

  #live(): Holding[] {
    const now = Date.now();
    for (const holding of this.#holdings) if (now - holding.renewedAt > LAPSE_MS) this.#holdings.delete(holding);
    return [...this.#holdings];
  }

  #fits(own: Holding, more: number, maxBytes: number): boolean {
    const wanted = own.bytes + more;
    if (wanted <= UNCOUNTED_BYTES) return true;
    const others = this.#live().flatMap((holding) => (holding === own ? [] : [holding.bytes]));
    const largest = Math.max(0, ...others);
    const besidesLargest = others.reduce((sum, bytes) => sum + bytes, wanted) - Math.max(largest, wanted);
    return own.bytes >= largest || besidesLargest <= maxBytes * (wanted <= MODEST_BYTES ? 1.25 : 1);
  }
}

/** The share of each request under way, for the code that reads its body. */
export const SHARES = new WeakMap<Request, Share>();
