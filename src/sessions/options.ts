import { createCache, type StoreCache } from "../bucket/cache.ts";
import type { Runtime } from "../bucket/scope.ts";
import { HaversackError } from "../contract/errors.ts";
import { type Limits, limitsWith } from "../contract/limits.ts";
import { type Clock, systemClock } from "../wire/clock.ts";

/** Every slot is read on a cold start, and a Worker has six connections. */
const MAX_RING = 32;

/** What a store and a sweep both take. */
export interface RuntimeOptions {
  limits?: Partial<Limits>;
  /** Slots in a new log's ring of heads: 4 on R2 and 1 elsewhere by default. */
  ring?: number;
  /** Pass one `createCache()` to stores that are made per request, so that they stay warm and share commits. */
  cache?: StoreCache;
  clock?: Clock;
  /** In a Worker, `ctx.waitUntil`: it keeps clean-up alive after the answer. */
  waitUntil?: (work: Promise<unknown>) => void;
  /**
   * Asked before a call takes much memory. It may wait or throw, and returns a function that gives the bytes back.
   * The service sets this for each request, and takes back what is left when the request ends.
   */
  hold?: (bytes: number) => Promise<() => void>;
  /** How many more bucket calls the platform allows this request. A zip that needs more is refused before it begins. */
  callsLeft?: () => number;
}

export function runtimeOf({
  limits,
  ring,
  clock = systemClock,
  cache = createCache(clock),
  waitUntil,
  hold = async () => () => {},
  callsLeft,
}: RuntimeOptions): Runtime {
  if (ring !== undefined && !(Number.isInteger(ring) && ring >= 1 && ring <= MAX_RING)) {
    throw new HaversackError("misconfigured", `The ring must have 1 to ${MAX_RING} slots, not ${ring}.`);
  }
  return {
    clock,
    cache,
    ring,
    limits: limitsWith(limits),
    hold,
    callsLeft,
    defer(work) {
      const quiet = work.catch(() => {});
      waitUntil?.(quiet);
    },
  };
}
