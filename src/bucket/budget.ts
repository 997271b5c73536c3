import type { Progress, StepOptions } from "../contract/calls.ts";
import { cursorsOf, type Position } from "../wire/cursor.ts";
import { inSteps } from "../wire/steps.ts";
import type { ListPage, ListRequest } from "./bucket.ts";
import type { Folder } from "./scope.ts";
import { counted } from "./wrappers/counted.ts";

/** With the work under way when it runs out, this fits the 1,000 calls that a free Worker may make to a binding. */
export const STEP_CALLS = 700;

/** Listed keys cost time and memory, where other calls cost only a subrequest. */
const STEP_KEYS = 16_000;

/** What is left to one step of long work. Everything that the step calls draws on it. */
export interface Budget {
  /** True once the step is to take on no more work. */
  readonly isSpent: boolean;
  readonly callsMade: number;
  /** How many items of this many calls are still to be had; at least one, so that every step gets somewhere. */
  affords(callsEach: number): number;
}

/** A folder whose calls draw on a budget. */
export type Step<T extends Folder> = T & { readonly budget: Budget };

export function startStep<T extends Folder>(folder: T, { calls = STEP_CALLS, keys = STEP_KEYS } = {}): Step<T> {
  const { bucket, tally } = counted(folder.bucket);
  let listed = 0;
  async function list(request: ListRequest): Promise<ListPage> {
    const page = await bucket.list(request);
    listed += page.objects.length;
    return page;
  }
  const budget: Budget = {
    get isSpent() {
      return tally.requests >= calls || listed >= keys;
    },
    get callsMade() {
      return tally.requests;
    },
    affords: (callsEach) => Math.max(1, Math.floor((calls - tally.requests) / callsEach)),
  };
  return { ...folder, bucket: { ...bucket, list }, budget };
}

/**
 * Runs long work as `options` ask, each step on a budget of its own. `call` names the operation and its arguments for
 * the cursor. A step returns the position to go on from, or false at the end.
 */
export function runSteps<T extends Folder, P extends Position>(
  folder: T,
  call: readonly unknown[],
  start: P,
  options: StepOptions,
  step: (folder: Step<T>, position: P, isFirst: boolean) => Promise<Partial<P> | false>,
): Promise<Progress> {
  const cursors = cursorsOf([folder.prefix, ...call], start);
  return inSteps(options, async (cursor) =>
    cursors.at(await step(startStep(folder), cursors.parse(cursor), cursor === undefined)),
  );
}

/** For one of `count` pieces of work that run at once, each of which would otherwise take on all that is left. */
export function shareOf<T extends Folder>(step: Step<T>, count: number): Step<T> {
  const share = startStep(step, { calls: step.budget.affords(count), keys: Number.POSITIVE_INFINITY });
  const { budget } = share;
  return {
    ...share,
    budget: {
      get isSpent() {
        return budget.isSpent || step.budget.isSpent;
      },
      get callsMade() {
        return budget.callsMade;
      },
      affords: budget.affords,
    },
  };
}
