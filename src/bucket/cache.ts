import { LRUCache } from "lru-cache";
import { TRUST_MS } from "../layout/times.ts";
import { type Clock, systemClock } from "../wire/clock.ts";

const DEFAULT_BYTES = 32 * 1024 * 1024;
const ENTRY_OVERHEAD = 512;

/** One kind of value in the cache. Keys start with a bucket's `identity`. */
export interface CacheSection<T> {
  get(key: string): T | undefined;
  /** `since` is when the value was known to be true, if that was earlier than now. */
  set(key: string, value: T, bytes?: number, since?: number): void;
  delete(key: string): void;
}

/** All that an instance remembers between calls: bounded, and only what can be rebuilt from the bucket. */
export interface StoreCache {
  section<T>(kind: string): CacheSection<T>;
}

/** A cache for stores to share. It holds 32 MiB by default. */
export function createCache(clock: Clock = systemClock, maxBytes = DEFAULT_BYTES): StoreCache {
  const entries = new LRUCache<string, { value: unknown; since: number }>({ maxSize: maxBytes, max: 4096 });
  return {
    section: <T>(kind: string): CacheSection<T> => ({
      get(key) {
        const entry = entries.get(`${kind} ${key}`);
        // safeguard: cache-age
        return entry && Math.abs(clock.now() - entry.since) < TRUST_MS ? (entry.value as T) : undefined;
      },
      set(key, value, bytes = 0, since = clock.now()) {
        entries.set(`${kind} ${key}`, { value, since }, { size: bytes + ENTRY_OVERHEAD });
      },
      delete(key) {
        entries.delete(`${kind} ${key}`);
      },
    }),
  };
}
