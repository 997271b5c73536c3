import type { HistoryLog } from "../../contract/history.ts";
import type { Clock } from "../../wire/clock.ts";
import type { Outcome } from "./protocol.ts";

/** Followers have this long to read a run's last events before they are removed. */
const LINGER_MS = 2_000;

/** Where a run stands. Every entry of the run log repeats it, so that the last one tells all. */
export interface Status {
  run: string;
  /** A digest of what the request asked. */
  request: string;
  name?: string;
  /** When the lease ends, by the holder's clock. */
  until: number;
  /** The history's version when the agent started. */
  base?: string;
  /** Set once no more events will come. From here on the history may hold the result. */
  outcome?: Outcome;
  /** The result is in the history, and the thread is free. */
  saved?: boolean;
}

export interface Entry<E> extends Status {
  events?: E[];
}

/** A holder is dead for all that others know. Clocks that disagree cost time, never safety. */
export const hasExpired = (clock: Clock, status: Status): boolean => status.until < clock.now();

/**
 * The right to write a thread's run log, which is the right to run. Every write names the version that the one
 * before it left, so a holder that was taken for dead fails with `precondition_failed` and can store nothing more.
 */
export class Lease<E> {
  readonly #clock: Clock;
  readonly #log: HistoryLog<Entry<E>>;
  readonly #duration: number;
  #version: string;
  #status: Status;

  /** Holds nothing until its first write has won. */
  constructor(clock: Clock, log: HistoryLog<Entry<E>>, duration: number, version: string, status: Status) {
    this.#clock = clock;
    this.#log = log;
    this.#duration = duration;
    this.#version = version;
    this.#status = status;
  }

  get status(): Status {
    return this.#status;
  }

  get isDueForRenewal(): boolean {
    return this.#status.until - this.#clock.now() < (this.#duration * 2) / 3;
  }

  /** Starts a new run's log, in place of what the last run left. */
  async claim(): Promise<void> {
    this.#status = { ...this.#status, until: this.#clock.now() + this.#duration };
    const entries = [this.#status];
    this.#version = (await this.#log.splice({ from: 0, entries, ifVersion: this.#version, erase: false })).version;
  }

  /** Records a change of status and a batch of events, which renews the lease. */
  async write(change: Partial<Status>, events?: E[]): Promise<void> {
    const status = { ...this.#status, until: this.#clock.now() + this.#duration, ...change };
    this.#version = (await this.#log.append([{ ...status, events }], { ifVersion: this.#version })).version;
    this.#status = status;
  }

  /** Frees the thread. */
  release(): Promise<void> {
    return this.write({ saved: true, until: this.#clock.now() + LINGER_MS });
  }

  /** Takes a released log out of the bucket. Deleting the log could not be made conditional; emptying it can. */
  async remove(): Promise<void> {
    await this.#clock.sleep(Math.min(this.#status.until - this.#clock.now(), LINGER_MS));
    await this.#log.splice({ from: 0, ifVersion: this.#version });
  }
}
