import { HaversackError } from "../../contract/errors.ts";
import { checkInteger } from "../../contract/limits.ts";
import type { Clock } from "../../wire/clock.ts";
import { ThreadAttachments } from "../attachments/thread.ts";
import type { Run } from "../run.ts";
import { TurnSpan } from "./holder/span.ts";
import type { RunsOptions, TurnEnd } from "./options.ts";
import { checkCompaction } from "./options.ts";
import type { Message, Protocol } from "./protocol.ts";
import { ThreadLog } from "./thread/log.ts";
import { ThreadFiles } from "./undo/tracking.ts";

const DEFAULT_LEASE_MS = 15_000;
const MIN_LEASE_MS = 1_000;

/** How long `drain` lets runs go on. */
export interface DrainOptions {
  /** After this many milliseconds, runs are stopped and saved as far as they have come. By default they finish. */
  stopAfterMs?: number;
}

/** One adapter on one replica: its framework, its options, and the work that it has under way. */
export class Adapter<M extends Message, E, X> {
  readonly protocol: Protocol<M, E, X>;
  readonly options: RunsOptions<M>;
  /** For each run that this replica holds, the function that stops it. */
  readonly stops = new Set<() => void>();
  /** Set while a drain is past its time. */
  isStopping = false;
  readonly #underWay = new Map<Promise<unknown>, Clock>();

  constructor(protocol: Protocol<M, E, X>, options: RunsOptions<M>) {
    if (![undefined, true, false, "shared"].includes(options.trackFiles))
      throw new HaversackError("invalid_request", 'trackFiles must be true, false or "shared".');
    if (options.compact) checkCompaction(options.compact);
    this.protocol = protocol;
    this.options = options;
  }

  /** Makes `drain` wait for this work. */
  track<T>(clock: Clock, work: Promise<T>): Promise<T> {
    const settled: Promise<unknown> = work.catch(() => {}).then(() => this.#underWay.delete(settled));
    this.#underWay.set(settled, clock);
    return work;
  }

  async drain({ stopAfterMs }: DrainOptions = {}): Promise<void> {
    checkInteger("stopAfterMs", stopAfterMs);
    const drained = new AbortController();
    const [clock] = this.#underWay.values();
    if (stopAfterMs !== undefined) {
      void clock?.sleep(stopAfterMs, drained.signal).then(() => {
        if (drained.signal.aborted) return;
        this.isStopping = true;
        for (const stop of this.stops) stop();
      });
    }
    while (this.#underWay.size) await Promise.all(this.#underWay.keys());
    drained.abort();
    this.isStopping = false;
  }
}

/** What one request needs to work on one thread. */
export class RunContext<M extends Message, E, X> {
  readonly adapter: Adapter<M, E, X>;
  readonly run: Run;
  readonly clock: Clock;
  readonly leaseMs: number;
  readonly log: ThreadLog<M, E, X>;
  readonly attachments: ThreadAttachments<M, E>;
  readonly files: ThreadFiles;
  readonly span = new TurnSpan();
  /** If this request holds the run: has its next commit say that the browser has left. False if none will. */
  recordLeaving?: () => Promise<boolean>;

  constructor(adapter: Adapter<M, E, X>, run: Run) {
    checkInteger("leaseMs", adapter.options.leaseMs, MIN_LEASE_MS);
    this.adapter = adapter;
    this.run = run;
    this.clock = run.clock;
    this.leaseMs = adapter.options.leaseMs ?? DEFAULT_LEASE_MS;
    this.attachments = new ThreadAttachments(run, adapter.protocol.attachments, adapter.options.attachments);
    this.log = new ThreadLog(run, adapter.protocol);
    this.files = new ThreadFiles(run, adapter.options);
  }

  report(error: unknown): void {
    (this.adapter.options.onError ?? console.error)(error);
  }

  /** Lets work go on after the answer. What it returns never rejects. */
  defer(work: Promise<unknown>): Promise<unknown> {
    const reported = this.adapter.track(this.clock, work).catch((error: unknown) => this.report(error));
    this.adapter.options.waitUntil?.(reported);
    return reported;
  }

  announceEnd(turn: Omit<TurnEnd<M>, "run">): void {
    const { onTurnEnd } = this.adapter.options;
    if (onTurnEnd) this.defer(Promise.resolve({ ...turn, run: this.run }).then(onTurnEnd));
  }
}
