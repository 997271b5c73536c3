/** Asks for one page. `cursor` comes from the page before. */
export interface PageOptions {
  limit?: number;
  cursor?: string;
}

/** Makes a write conditional. A false condition throws `precondition_failed` and changes nothing. */
export interface Precondition {
  /** Only if this is still the current version. */
  ifVersion?: string;
  /** Only if nothing is there yet. */
  ifAbsent?: boolean;
}

/**
 * Long work is done in steps that each fit one Worker invocation. A call runs them all, unless `stepwise` is set:
 * then it runs one, and returns a cursor if more are left.
 */
export interface StepOptions {
  stepwise?: boolean;
  cursor?: string;
}

/** A cursor is present exactly when there is more. */
export interface Progress {
  cursor?: string;
}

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
