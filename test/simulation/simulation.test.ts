import { describe, expect, test } from "vitest";
import { SUITES } from "./suites.ts";

const SEEDS = Number(process.env.SIMULATION_SEEDS ?? 500);
const BATCH = 100;

describe.each(SUITES)("%s", async (suite) => {
  const { simulate } = await import(`./${suite}/simulate.ts`);

  test.each(Array.from({ length: Math.ceil(SEEDS / BATCH) }, (_, batch) => batch * BATCH + 1))(
    "the promises hold under faults, from seed %i",
    async (first) => {
      for (let seed = first; seed < first + BATCH && seed <= SEEDS; seed++) {
        await expect(simulate(seed), `npm run simulate -- --suite ${suite} --trace ${seed}`).resolves.toBeDefined();
      }
    },
  );

  test("a seed runs the same way every time", async () => {
    const traceOf = async (seed) => {
      const lines = [];
      await simulate(seed, (line) => lines.push(line));
      return lines;
    };
    for (const seed of [1, 2, 3, 4, 5]) expect(await traceOf(seed)).toEqual(await traceOf(seed));
    expect(await traceOf(1)).not.toEqual(await traceOf(2));
  });
});
