import { DEADLINE_MS } from "../layout/times.ts";
import type { Clock } from "./clock.ts";

const FIRST_PAUSE_MS = 20;
const LONGEST_PAUSE_MS = 1_000;

/** What an attempt returns to ask for another. */
export class TryAgain {
  readonly failure: unknown;
  readonly wait: number | "at once";

  /** `failure` is thrown if the deadline has passed. `wait` is added to the usual pause, in milliseconds. */
  constructor(failure: unknown, wait: number | "at once" = 0) {
    this.failure = failure;
    this.wait = wait;
  }
}

/**
 * The one retry loop: it repeats `attempt`, after a jittered and growing pause, until that returns a result or throws.
 * Pauses and attempts count towards the deadline too, so it arrives even if the clock is frozen or set back.
 */
export async function retry<T>(
  clock: Clock,
  attempt: (isFirst: boolean) => Promise<T | TryAgain>,
  deadline = DEADLINE_MS,
): Promise<T> {
  const started = clock.now();
  let ceiling = FIRST_PAUSE_MS;
  for (let paused = 0; ; paused += FIRST_PAUSE_MS) {
    const result = await attempt(paused === 0);
    if (!(result instanceof TryAgain)) return result;
    if (Math.max(clock.now() - started, paused) >= deadline) throw result.failure;
    if (result.wait === "at once") continue;
    const pause = result.wait + ceiling * clock.random();
    ceiling = Math.min(ceiling * 2, LONGEST_PAUSE_MS);
    paused += pause;
    await clock.sleep(pause);
  }
}
