import type { Precondition } from "./calls.ts";
import type { RetryOptions } from "./history.ts";

/** What a state document offers, whether it is JSON text or a value. */
export interface StateOperations<T> {
  /** Null when there is no such document. */
  get(): Promise<{ value: T; version: string } | null>;
  /** Creates or replaces the document. */
  put(value: T, options?: Precondition & RetryOptions): Promise<{ version: string }>;
  /** False when there was nothing to delete. */
  delete(options?: Pick<Precondition, "ifVersion"> & RetryOptions): Promise<boolean>;
}

/** A document as JSON text. */
export type RawState = StateOperations<string>;

/** A named JSON document of a session, with compare-and-swap. */
export interface State<T> extends StateOperations<T> {
  readonly raw: RawState;
}
