import type { Clock } from "../wire/clock.ts";
import { MAX_BATCH } from "../wire/queue.ts";
import { folded } from "./lenient/names.ts";

/** What a tool call can read or change. Calls whose reaches do not meet may run at the same time. */
export interface Reach {
  area: "files" | "notes" | "sessions";
  /** A file, or a directory with all that it holds; "" is the whole area. */
  path: string;
  writes: boolean;
}

/** The work of one call. */
export interface Job<Result> {
  /** Jobs with the same key that follow one another are performed together. */
  sharing?: string;
  /** Performs this job and those that joined it, in order. If it rejects, they all fail. */
  perform(jobs: this[]): Promise<PromiseSettledResult<Result>[]>;
}

/** Which call of the model's this is. */
export interface CallOptions {
  /** The framework's id of the call. */
  id?: string;
  /** If it aborts while the call waits for earlier ones, the call throws and does nothing. */
  signal?: AbortSignal;
}

/** How long a call waits for an earlier one that has not arrived. That one may await approval, or have been denied. */
export const PATIENCE_MS = 1_000;

interface QueuedCall extends CallOptions {
  reach: Reach;
  job?: Job<unknown>;
  outcome?: PromiseSettledResult<unknown>;
  ended: Promise<void>;
  end(): void;
}

export const alone = <Result>(work: () => Promise<Result>): Job<Result> => ({
  perform: () => Promise.allSettled([work()]),
});

/** Names that look alike may turn out to be one file. */
export const reachOf = (area: Reach["area"], path: string, writes: boolean): Reach => ({
  area,
  path: folded(path),
  writes,
});

const holds = (outer: string, inner: string): boolean => !outer || `${inner}/`.startsWith(`${outer}/`);

export const meet = (a: Reach, b: Reach): boolean =>
  a.area === b.area && (a.writes || b.writes) && (holds(a.path, b.path) || holds(b.path, a.path));

/** Frameworks start the calls of one step together. This makes them take effect as if they had run one by one. */
export class Order {
  #places: QueuedCall[] = [];
  #step: unknown;

  /** Keeps a place for a call that the model has made and the framework has yet to start. A new step frees the last's. */
  expect(step: unknown, id: string, reach: Reach): void {
    if (step !== this.#step) for (const place of this.#places.filter(({ job }) => !job)) this.#leave(place);
    this.#step = step;
    this.#add(reach, id);
  }

  /** Performs the job after the earlier calls that it meets. `overtook` says that one of those never came. */
  async take<Result>(
    clock: Clock,
    reach: Reach,
    job: Job<Result>,
    { id, signal }: CallOptions = {},
  ): Promise<{ outcome: PromiseSettledResult<Result>; overtook: boolean }> {
    const place = this.#places.find((each) => !each.job && each.id === id) ?? this.#add(reach, id);
    Object.assign(place, { reach, job, signal });
    try {
      const earlier = this.#places.slice(0, this.#places.indexOf(place)).filter((each) => meet(each.reach, reach));
      await Promise.all(earlier.map((each) => this.#endOf(clock, each)));
      if (!place.outcome) await this.#lead(clock, place, job);
      return { outcome: place.outcome as PromiseSettledResult<Result>, overtook: earlier.some((each) => !each.job) };
    } finally {
      this.#leave(place);
    }
  }

  #add(reach: Reach, id: string | undefined): QueuedCall {
    let end = (): void => {};
    const ended = new Promise<void>((resolve) => {
      end = resolve;
    });
    const place = { id, reach, ended, end };
    this.#places.push(place);
    return place;
  }

  #leave(place: QueuedCall): void {
    this.#places = this.#places.filter((each) => each !== place);
    place.end();
  }

  async #endOf(clock: Clock, place: QueuedCall): Promise<void> {
    if (!place.job) {
      const timer = new AbortController();
      await Promise.race([place.ended, clock.sleep(PATIENCE_MS, timer.signal)]);
      timer.abort();
      if (!place.job) this.#leave(place);
    }
    await place.ended;
  }

  async #lead(clock: Clock, leader: QueuedCall, job: Job<unknown>): Promise<void> {
    // The step's other calls are a few promises behind.
    if (job.sharing !== undefined) await clock.sleep(0);
    leader.signal?.throwIfAborted();
    const later = this.#places.slice(this.#places.indexOf(leader) + 1).filter(({ reach }) => meet(reach, leader.reach));
    const joins = (each: QueuedCall): boolean =>
      !!job.sharing && each.job?.sharing === job.sharing && !each.signal?.aborted;
    const end = later.findIndex((each) => !joins(each));
    const batch = [leader, ...later.slice(0, end < 0 ? undefined : end)].slice(0, MAX_BATCH);
    const outcomes = await job
      .perform(batch.flatMap((each) => each.job ?? []))
      .catch((reason: unknown) => batch.map(() => ({ status: "rejected", reason }) as const));
    for (const [index, place] of batch.entries()) place.outcome = outcomes[index];
  }
}

const orders = new WeakMap<object, Order>();

/** The order of the calls that belong to this run, or to this step of one. */
export function orderOf(owner: object): Order {
  const order = orders.get(owner) ?? new Order();
  orders.set(owner, order);
  return order;
}

export function settledValue<T>(outcome: PromiseSettledResult<T>): T {
  if (outcome.status === "rejected") throw outcome.reason;
  return outcome.value;
}
