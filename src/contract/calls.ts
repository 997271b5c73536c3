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
