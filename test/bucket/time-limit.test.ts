import pLimit from "p-limit";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { timeLimit } from "../../src/bucket/time-limit.ts";
import { sleep } from "../../src/wire/clock.ts";
import { WORKER_CONNECTIONS } from "../support/slow.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const HANGS = 1e6;
const times = (count: number, call) => Array.from({ length: count }, () => call);

/** How and when, in seconds, each call ends. Local workerd queues no calls, so `pLimit` does it as a hosted one would. */
async function endings(calls: { takes: number; allowed: number }[], within = timeLimit(WORKER_CONNECTIONS)) {
  const [connect, start] = [pLimit(WORKER_CONNECTIONS), Date.now()];
  const ended = (how: string) => () => `${how} at ${(Date.now() - start) / 1000}`;
  const all = calls.map(({ takes, allowed }) =>
    within("It", allowed * 1000, (signal) => connect(() => sleep(takes * 1000, signal))).then(
      ended("done"),
      ended("failed"),
    ),
  );
  await vi.runAllTimersAsync();
  return Promise.all(all);
}

it("does not fail a read that queues behind six slow copies", async () => {
  const calls = [...times(6, { takes: 29, allowed: 120 }), { takes: 4, allowed: 5 }];
  expect((await endings(calls)).at(-1)).toBe("done at 33");
  expect((await endings(calls, timeLimit(Infinity))).at(-1)).toBe("failed at 5");
});

it("lets a long queue of quick calls through", async () => {
  expect((await endings(times(120, { takes: 1, allowed: 5 }))).filter((end) => end.startsWith("failed"))).toEqual([]);
});

it("still gives up on a call that hangs once it has a connection", async () => {
  const calls = [...times(6, { takes: 29, allowed: 120 }), { takes: HANGS, allowed: 5 }];
  expect((await endings(calls)).at(-1)).toBe("failed at 35");
});

it("fails a whole queue at once when the store hangs", async () => {
  expect(new Set(await endings(times(60, { takes: HANGS, allowed: 5 })))).toEqual(new Set(["failed at 5"]));
});

it("does not wait for the calls of a request that was cancelled", async () => {
  const within = timeLimit(WORKER_CONNECTIONS);
  for (let call = 0; call < 6; call++) within("It", 1000, () => new Promise(() => {}));
  vi.clearAllTimers();
  expect(await endings([{ takes: HANGS, allowed: 5 }], within)).toEqual(["failed at 5"]);
});
