import { type Step, startStep } from "../../bucket/budget.ts";
import type { Folder } from "../../bucket/scope.ts";
import { CALLS_PER_DELETE } from "../../sessions/deletion/deletion.ts";

const MOST_AT_ONCE = 6;
/** A wave is one wider for this many calls made so far. */
const CALLS_PER_WIDTH = 16;
/** An ordinary visit fits in this. */
const FEWEST_CALLS_EACH = 32;
/** What it may take to record one visit, if it shares no page of the ledger with another. */
const CALLS_PER_RECORD = 7;

/** The first save comes well within the 50 subrequests of a free Worker. Later ones come at twice the calls, up to a bound. */
const FIRST_SAVE_CALLS = 8;
const UNSAVED_CALLS = { least: 256, most: 2048 };
const MOST_UNSAVED_MS = 60_000;

/**
 * Cuts a step into waves, and says when to save. A platform's limit ends a step without warning, so waves start small
 * and saves start early. Later saves are far apart, since each writes the tenants' totals.
 */
export class Pace {
  readonly #root: Step<Folder>;
  readonly #mostUnsaved: number;
  /** No wave starts after this many calls of the step. */
  limit: number;
  #saveAt = FIRST_SAVE_CALLS;
  #savedAt: number;

  constructor(root: Step<Folder>, limit: number) {
    this.#root = root;
    this.limit = limit;
    this.#mostUnsaved = Math.min(Math.max(limit / 4, UNSAVED_CALLS.least), UNSAVED_CALLS.most);
    this.#savedAt = root.runtime.clock.now();
  }

  /** The calls that are left, once so many visits have been recorded. */
  left(unsaved = 0): number {
    return this.limit - this.#root.budget.callsMade - CALLS_PER_RECORD * unsaved;
  }

  /** The first of these items, each with a folder that holds its share of the calls. There is always one. */
  wave<T>(items: readonly T[], unsaved: number): [T, Step<Folder>][] {
    const [left, { callsMade }] = [Math.max(this.left(unsaved), 0), this.#root.budget];
    const width = 1 + Math.floor(Math.min(callsMade / CALLS_PER_WIDTH, left / CALLS_PER_DELETE, MOST_AT_ONCE - 1));
    const first = items.slice(0, width);
    const calls = Math.max(
      Math.min(left, callsMade, this.#mostUnsaved) / first.length,
      Math.min(left, FEWEST_CALLS_EACH),
    );
    // The sweep steps over the files that it lists, so only its calls count.
    return first.map((item) => [item, startStep(this.#root, { calls, keys: Number.POSITIVE_INFINITY })]);
  }

  /** True at most once for each save. */
  takeSave(): boolean {
    const [{ callsMade }, now] = [this.#root.budget, this.#root.runtime.clock.now()];
    if (callsMade < this.#saveAt && now - this.#savedAt < MOST_UNSAVED_MS) return false;
    [this.#saveAt, this.#savedAt] = [callsMade + Math.min(callsMade, this.#mostUnsaved), now];
    return true;
  }
}
