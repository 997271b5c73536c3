import { LRUCache } from "lru-cache";
import { TRUST_MS } from "../layout/times.ts";
import { type Clock, systemClock } from "../wire/clock.ts";

const DEFAULT_BYTES = 32 * 1024 * 1024;
const ENTRY_OVERHEAD = 512;
const MAX_ENTRIES = 4096;

/** A value up to this size is a note, such as a record or a queue. */
const NOTE_BYTES = 1024;

/** One kind of value in the cache. Keys start with a bucket's `identity`. */
export interface CacheSection<T> {
  get(key: string): T | undefined;
  /** `since` is when the value was known to be true, if that was earlier than now. */
  set(key: string, value: T, bytes?: number, since?: number): void;
  delete(key: string): void;
}

/** All that an instance remembers between calls: bounded, and only what can be rebuilt from the bucket. */
export interface StoreCache {
  /** An index is far smaller than what it was built from, so it stays while those contents pass through. */
  section<T>(kind: string, options?: { isIndex?: boolean }): CacheSection<T>;
  /** Leaves this many of its bytes to other uses, until it is called again. Only contents are dropped for it. */
  lend(bytes: number): void;
}

type Tier = LRUCache<string, { value: unknown; since: number }>;

/** A cache for stores to share. It holds 32 MiB by default. */
export function createCache(clock: Clock = systemClock, maxBytes = DEFAULT_BYTES): StoreCache {
  // Kept apart, so that reading one long log cannot push out all that is known of the others.
  const notes: Tier = new LRUCache({ maxSize: Math.ceil(maxBytes / 4), max: MAX_ENTRIES });
  const indexes: Tier = new LRUCache({ maxSize: Math.ceil(maxBytes / 2) });
  const contents: Tier = new LRUCache({ maxSize: maxBytes, max: MAX_ENTRIES });
  let lent = 0;

  function trim(): void {
    const room = Math.max(maxBytes - lent - notes.calculatedSize - indexes.calculatedSize, 0);
    while (contents.calculatedSize > room) contents.pop();
  }

  function section<T>(kind: string, { isIndex = false } = {}): CacheSection<T> {
    const [small, large] = isIndex ? [indexes, indexes] : [notes, contents];
    return {
      get(key) {
        const entry = small.get(`${kind} ${key}`) ?? large.get(`${kind} ${key}`);
        // safeguard: cache-age
        return entry && Math.abs(clock.now() - entry.since) < TRUST_MS ? (entry.value as T) : undefined;
      },
      set(key, value, bytes = 0, since = clock.now()) {
        const [tier, other] = bytes <= NOTE_BYTES ? [small, large] : [large, small];
        other.delete(`${kind} ${key}`);
        tier.set(`${kind} ${key}`, { value, since }, { size: bytes + ENTRY_OVERHEAD });
        trim();
      },
      delete(key) {
        for (const tier of [small, large]) tier.delete(`${kind} ${key}`);
      },
    };
  }

  return {
    section,
    lend(bytes) {
      lent = Math.max(bytes, 0);
      trim();
    },
  };
}
