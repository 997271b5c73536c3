import type { Clock } from "./clock.ts";

/** How long a write keeps trying against other writers. */
export const DEADLINE_MS = 30_000;

/** How long a store that throttles keys wants between two writes to one. */
export const KEY_INTERVAL_MS = 1_000;

const FIRST_PAUSE_MS = 20;
const LONGEST_PAUSE_MS = 1_000;

export interface Backoff {
  /** Waits a jittered, growing time, plus `extra`. False, at once, when the deadline has passed. */
  pause(extra?: number): Promise<boolean>;
}

/** The one retry policy. The deadline counts pauses too, so it arrives even if the clock is frozen or set back. */
export function startBackoff(clock: Clock, deadline = DEADLINE_MS): Backoff {
  const started = clock.now();
  let paused = 0;
  let ceiling = FIRST_PAUSE_MS;
  return {
    async pause(extra = 0) {
      if (Math.max(clock.now() - started, paused) >= deadline) return false;
      const wait = extra + ceiling * clock.random();
      ceiling = Math.min(ceiling * 2, LONGEST_PAUSE_MS);
      paused += wait;
      await clock.sleep(wait);
      return true;
    },
  };
}
