import { expect, test } from "vitest";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { createStore } from "../../src/store.ts";
import { seeded } from "../simulation/rig/random.ts";
import { Time } from "../simulation/rig/time.ts";
import { throttled } from "../support/throttled.ts";

const APPENDS = 25;

/** Instances append back to back to one log on a bucket like R2, in virtual time. */
async function race(instances: number, seed: number) {
  const [time, { fraction, nonce }] = [new Time(), seeded(seed)];
  const pauses: number[] = [];
  const clock = { now: () => time.now, sleep: (ms, signal?) => time.wait(ms, signal), random: fraction, nonce };
  // A call takes effect at its end, which leaves a writer that must read first no chance against one that need not.
  const bucket = intercept(throttled(memoryBucket(), clock).bucket, ({ writes }, send) =>
    time.wait((writes ? 250 : 80) + 4 * fraction()).then(send),
  );
  const open = () => createStore({ bucket, clock }).user({ tenant: "acme", user: "ann" }).session("busy").history();

  async function write(history, writer: number) {
    await history.read();
    for (let index = 0; index < APPENDS; index++) {
      const started = time.now;
      await history.append([`${writer}.${index}`]);
      pauses.push(time.now - started);
    }
  }
  const done = (async () => {
    await open().append(["first"]);
    await time.wait(1000);
    await Promise.all(Array.from({ length: instances }, (_, writer) => write(open(), writer)));
    return (await open().read()).entries;
  })();
  await time.run(done);
  return { entries: await done, longest: Math.max(...pauses) };
}

test.each([1, 2, 3])(
  "of eight instances on a slow store that throttles keys, none is kept out (seed %i)",
  async (seed) => {
    const { entries } = await race(8, seed);
    expect(entries).toHaveLength(1 + 8 * APPENDS);
    expect(new Set(entries).size).toBe(entries.length);
  },
);

test("an instance with no rival never gives way", async () => {
  expect((await race(1, 1)).longest).toBeLessThan(400);
});
