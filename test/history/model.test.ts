import fc from "fast-check";
import { expect, it } from "vitest";
import { deployment } from "../support/deployment.ts";
import { keysIn } from "../support/sessions.ts";

const sizes = fc.array(fc.oneof(fc.nat(300), fc.nat(40_000), fc.constantFrom(32_768, 700_000)), { maxLength: 6 });
const share = fc.double({ min: 0, max: 1, noNaN: true });
const step = fc.record({
  splice: fc.nat(3),
  erase: fc.boolean(),
  cold: fc.boolean(),
  sizes,
  from: share,
  length: share,
});

it("a log behaves as an array under appends and splices of mixed sizes, and leaves no orphan", async () => {
  const property = fc.asyncProperty(
    fc.constantFrom(1, 3),
    fc.array(step, { minLength: 10, maxLength: 30 }),
    async (ring, steps) => {
      const { session, memory, sweepAll } = await deployment({ ring });
      const warm = session("s", memory).history();
      const model: string[] = [];
      let version = "0";
      for (const [number, { splice, erase, cold, sizes, ...window }] of steps.entries()) {
        const history = cold ? session("s", memory).history() : warm;
        const entries = sizes.map((size, index) => `${number}.${index} é`.padEnd(size, "x"));
        const from = Math.floor(window.from * model.length);
        const length = Math.floor(window.length * (model.length - from));
        expect(
          (await history.read({ from, limit: length })).entries.join() === model.slice(from, from + length).join(),
        ).toBe(true);

        if (splice === 0) model.splice(from, length, ...entries);
        else model.push(...entries);
        ({ version } = await (splice === 0
          ? history.splice({ ifVersion: version, from, remove: length, entries, erase })
          : history.append(entries)));
      }
      expect((await session("s", memory).history().read()).entries.join() === model.join()).toBe(true);
      expect(await sweepAll()).toMatchObject({ orphans: 0, problems: [] });
      expect((await keysIn(memory)).length).toBeLessThan(20 + model.join().length / 100_000);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 40 });
});
