import { beforeAll } from "vitest";

/** Lets the tests of a suite skip time, for code that has no clock to replace. Time goes on in between. */
export function useSkippingTime() {
  const real = Date.now;
  let skipped = 0;
  beforeAll(() => {
    Date.now = () => real() + skipped;
    return () => {
      Date.now = real;
    };
  });
  return (milliseconds: number) => {
    skipped += milliseconds;
  };
}
