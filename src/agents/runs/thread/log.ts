import { hasCode } from "../../../contract/errors.ts";
import type {
  Branch,
  Change,
  ChangeResult,
  HistoryLog,
  SnapshotQuery,
  StoredValue,
} from "../../../contract/history.ts";
import { DEADLINE_MS } from "../../../layout/times.ts";
import type { Clock } from "../../../wire/clock.ts";
import { withoutLabels } from "../../../wire/file-labels.ts";
import { retry, TryAgain } from "../../../wire/retry.ts";
import type { Run } from "../../run.ts";
import type { Message, Protocol, ThreadContent } from "../protocol.ts";
import type { Summary } from "./values.ts";
import { RUN_VALUES, type RunValues } from "./values.ts";

/** A thread's run, without its messages. */
export interface RunState<E> extends RunValues {
  /** The live run's recorded events, from where they were asked for, and how many there are in all. */
  journal: { events: E[]; count: number };
  createdInFormat: number;
}

/** A thread as of one commit. */
export interface Thread<M, E, X> extends ThreadContent<M, X>, RunState<E> {
  version: string;
  /** The log's entries from position `first` on, and the position of each message in the log. */
  entries: unknown[];
  first: number;
  positions: number[];
  branches: Branch[];
  summary?: StoredValue<Summary>;
}

/** What to read of a thread; by default all its messages, and neither journal nor branches. */
export type ThreadQuery = Pick<SnapshotQuery, "journalFrom" | "branches" | "from" | "last" | "afterValue">;

export const SINCE_SUMMARY: ThreadQuery = { afterValue: "summary" };

/** A session's main log, with what runs keep in its head. */
export class ThreadLog<M extends Message, E, X> {
  readonly history: HistoryLog<unknown>;
  readonly #clock: Clock;
  readonly #protocol: Protocol<M, E, X>;

  constructor(run: Run, protocol: Protocol<M, E, X>) {
    this.history = run.session().history();
    this.#clock = run.clock;
    this.#protocol = protocol;
  }

  /** The messages among entries that start at position `first`. */
  messagesIn(entries: readonly unknown[], first = 0): { messages: M[]; positions: number[] } {
    const found = { messages: [] as M[], positions: [] as number[] };
    for (const [index, entry] of entries.map(withoutLabels).entries()) {
      // Imported messages may lack ids. Their positions give them the same ones on every load.
      const message = Object(entry).id ? entry : { ...Object(entry), id: `position-${first + index}` };
      if (!this.#protocol.isMessage(message)) continue;
      found.messages.push(message);
      found.positions.push(first + index);
    }
    return found;
  }

  async read(query: ThreadQuery = {}): Promise<Thread<M, E, X>> {
    const names = [...RUN_VALUES, "extras", "summary"];
    const { values, ...rest } = await this.history.snapshot({ ...query, space: "haversack", values: names });
    const { extras, ...runValues } = values;
    const thread = { ...rest, ...runValues, ...this.messagesIn(rest.entries, rest.first), extras: extras?.value };
    return thread as Thread<M, E, X>;
  }

  /** Costs the same however long the thread is. */
  async poll(journalFrom?: number): Promise<RunState<E>> {
    const query = { last: 0, space: "haversack", values: RUN_VALUES, journalFrom } as const;
    const { values, journal, createdInFormat } = await this.history.snapshot(query);
    return { ...values, journal, createdInFormat } as RunState<E>;
  }

  /** One commit. If the store fails or does not answer, it is sent again for `patience` milliseconds, and stored once. */
  commit(change: Change<unknown>, patience = DEADLINE_MS): Promise<ChangeResult> {
    const clock = this.#clock;
    const began = clock.now();
    const idempotencyKey = clock.nonce();
    const send = (isFirst: boolean): Promise<ChangeResult | TryAgain> => {
      const retryAge = isFirst ? undefined : Math.max(Math.ceil(clock.now() - began), 0);
      return this.history
        .commit({ ...change, space: "haversack", idempotencyKey, retryAge })
        .catch((error: unknown) => {
          if (isPassing(error)) return new TryAgain(error);
          throw error;
        });
    };
    return retry(clock, send, patience);
  }
}

/** Whether a write failed because the thread's session has gone. */
export const isGone = (error: unknown): boolean => hasCode(error, "session_deleted", "session_deleting");

/** For a write that has nothing left to do if another came first. */
export const unlessOvertaken = (error: unknown): undefined => {
  if (!hasCode(error, "precondition_failed")) throw error;
};

/** Whether the same call may well succeed a little later. */
export const isPassing = (error: unknown): boolean =>
  hasCode(error, "unavailable", "outcome_unknown", "contended", "rate_limited");
