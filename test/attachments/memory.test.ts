import { expect, it } from "vitest";
import { FRAMEWORKS, sixTurns } from "./screenshots.ts";

it.each(FRAMEWORKS)(
  "%s loads 20 screenshots of 1 MB in under 100 KB, and runs six turns on such threads in 128 MB",
  async (framework) => {
    const { pageBytes, peakBytes, ...turns } = await sixTurns(framework);
    expect(turns).toEqual({ pictures: Array(6).fill(3), answered: Array(6).fill(true) });
    expect(pageBytes).toBeLessThan(100_000);
    expect(peakBytes).toBeLessThan(128e6);
  },
  120_000,
);
