import type { Progress, StepOptions } from "../contract/calls.ts";

/** Runs `step` as `StepOptions` describes, and returns the last step's result. */
export async function inSteps<T extends Progress>(
  options: StepOptions,
  step: (cursor: string | undefined) => Promise<T>,
): Promise<T> {
  let result = await step(options.cursor);
  while (result.cursor !== undefined && !options.stepwise) result = await step(result.cursor);
  return result;
}

/** Every page of a paged call, in order. */
export async function* pages<T extends Progress>(page: (cursor: string | undefined) => Promise<T>): AsyncGenerator<T> {
  let cursor: string | undefined;
  do {
    const result = await page(cursor);
    yield result;
    cursor = result.cursor;
  } while (cursor !== undefined);
}
