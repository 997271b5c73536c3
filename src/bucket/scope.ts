import type { Limits } from "../contract/limits.ts";
import type { Clock } from "../wire/clock.ts";
import type { Bucket } from "./bucket.ts";
import type { StoreCache } from "./cache.ts";

/** What the core takes from the process or request that it runs in. */
export interface Runtime {
  readonly clock: Clock;
  readonly cache: StoreCache;
  readonly limits: Limits;
  /** Ring slots for new logs, when not the store's default. */
  readonly ring?: number;
  /** Keeps work alive past the answer. Its failure is ignored, so it must be work that the sweep can redo. */
  defer(work: Promise<unknown>): void;
}

/** A write's permission to go ahead. Await `confirm` or `recheck` before acknowledging it. */
export interface Pass {
  /**
   * Marks the session active, if that is due. Start it in the same wave as the write.
   * With `landed`, a session that does not exist is created only once that resolves to true.
   */
  confirm(landed?: Promise<boolean>): Promise<void>;
  /** The same, on a fresh look at the session: for after a write that no anchor covers. */
  recheck(landed?: Promise<boolean>): Promise<void>;
}

/** Keeps writes out of a session that is being deleted. */
export interface Fence {
  /**
   * Call in a write's first wave; it stores nothing, and throws `session_deleting`.
   * With `warm`, a remembered record will do, because the write is covered by a log's anchor.
   */
  enter(warm?: boolean): Promise<Pass>;
  /** Runs beside a read that a write is likely to follow, so that the write is warm. It never fails. */
  prepare(): Promise<void>;
}

const OPEN_PASS: Pass = { confirm: async () => {}, recheck: async () => {} };

/** For shared workspaces, which belong to no session. */
export const NO_FENCE: Fence = { enter: async () => OPEN_PASS, prepare: async () => {} };

/** All that history and files get: a bucket that can name nothing outside its prefix, and its fence. */
export interface Scope {
  readonly bucket: Bucket;
  readonly fence: Fence;
  readonly runtime: Runtime;
}
