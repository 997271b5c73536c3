import { hasCode } from "../../contract/errors.ts";
import type { HistoryLog } from "../../contract/history.ts";
import { checkInteger } from "../../contract/limits.ts";
import type { State } from "../../contract/state.ts";
import type { Clock } from "../../wire/clock.ts";
import type { Run } from "../run.ts";
import { type Entry, Lease, type Status } from "./lease.ts";
import type { Message, Protocol } from "./protocol.ts";
import { ThreadStore } from "./thread.ts";

export interface RunsOptions {
  /** How long a run that has gone silent keeps its thread, in milliseconds; 15,000 by default. */
  leaseMs?: number;
  /** In a Worker, `waitUntil`: it keeps a run alive after the browser has left. */
  waitUntil?: (work: Promise<unknown>) => void;
  /** Gets the failures that no caller is waiting for, the agent's among them; `console.error` by default. */
  onError?: (error: unknown) => void;
}

const MIN_LEASE_MS = 1_000;

/** The parts of one session that its runs use. */
export class RunContext<M extends Message, E, X> {
  readonly clock: Clock;
  readonly protocol: Protocol<M, E, X>;
  readonly threads: ThreadStore<M, X>;
  readonly log: HistoryLog<Entry<E>>;
  /** Names the run that is to stop. It is apart from the log, so that the log has one writer. */
  readonly stopRequest: State<string>;
  readonly #options: RunsOptions;

  constructor(run: Run, protocol: Protocol<M, E, X>, options: RunsOptions) {
    const session = run.session();
    checkInteger("leaseMs", options.leaseMs, MIN_LEASE_MS);
    this.clock = run.clock;
    this.protocol = protocol;
    this.threads = new ThreadStore(session, protocol.document);
    this.log = session.history("run");
    this.stopRequest = session.state("run-to-stop");
    this.#options = options;
  }

  lease(version: string, { events: _, ...status }: Entry<E>): Lease<E> {
    return new Lease(this.clock, this.log, this.#options.leaseMs ?? 15_000, version, status);
  }

  async isToStop({ run }: Status): Promise<boolean> {
    return (await this.stopRequest.get())?.value === run;
  }

  /** Losing a lease is no fault: whoever took it carries on. */
  report(error: unknown): void {
    if (!hasCode(error, "precondition_failed")) (this.#options.onError ?? console.error)(error);
  }

  /** Lets work go on after the answer. */
  defer(work: Promise<unknown>): void {
    const reported = work.catch((error: unknown) => this.report(error));
    this.#options.waitUntil?.(reported);
  }
}
