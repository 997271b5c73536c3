import { type Clock, systemClock } from "../../src/wire/clock.ts";

/** A clock that stands still until it is moved. A sleep is over after one turn of the event loop. */
export function testClock(): Clock & { advance(milliseconds: number): void } {
  let now = Date.now();
  return {
    ...systemClock,
    now: () => now,
    // Long sleeps are time-outs, which must not fire while work is merely waiting for its turn.
    sleep: (milliseconds, signal) => systemClock.sleep(milliseconds > 2_000 ? milliseconds : 0, signal),
    advance(milliseconds) {
      now += milliseconds;
    },
  };
}
