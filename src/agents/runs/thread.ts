import { HaversackError, hasCode } from "../../contract/errors.ts";
import type { HistoryLog } from "../../contract/history.ts";
import type { State } from "../../contract/state.ts";
import type { Session } from "../../contract/store.ts";
import type { Message, Thread, ThreadChange } from "./protocol.ts";

export const sameJson = (a: unknown, b: unknown): boolean => a === b || JSON.stringify(a) === JSON.stringify(b);

/** How many messages the two lists start with that are equal. */
function sharedLength<M>(before: readonly M[], after: readonly M[]): number {
  const differs = before.findIndex((message, index) => !sameJson(message, after[index]));
  return differs < 0 ? before.length : differs;
}

/** A thread's messages, which are the session's main log, and its extras, which are a state document. */
export class ThreadStore<M extends Message, X> {
  readonly #history: HistoryLog<M>;
  readonly #document: State<X> | undefined;

  constructor(session: Session, document: string | undefined) {
    this.#history = session.history();
    this.#document = document === undefined ? undefined : session.state(document);
  }

  async read(): Promise<Thread<M, X>> {
    const [{ entries, version }, found] = await Promise.all([this.#history.read(), this.#document?.get()]);
    // Imported messages may lack ids. Their positions give them the same ones on every load.
    const messages = entries.map((entry, position) => (entry?.id ? entry : { ...entry, id: `position-${position}` }));
    return { messages, version, extras: found?.value, extrasVersion: found?.version };
  }

  /** Stores a plan if the thread is still as it was read. This is what claims an approval. */
  async apply(thread: Thread<M, X>, plan: ThreadChange<M, X>): Promise<Thread<M, X>> {
    let version = await this.#splice(thread, plan.messages);
    const messages = [...plan.messages, ...plan.added];
    let asPlanned = true;
    if (plan.added.length) {
      // A merge, because it does not bring back what a splice has removed.
      const commit = await this.#history.merge(plan.added);
      asPlanned = commit.first === plan.messages.length && commit.count === messages.length;
      version = commit.version;
    }
    const extrasVersion = await this.#putExtras(thread, plan.extras);
    if (asPlanned) return { messages, version, extras: plan.extras, extrasVersion };

    const stored = await this.read();
    if (stored.messages.some(({ id }) => id === plan.added.at(-1)?.id)) return stored;
    throw new HaversackError("entry_removed", "This message was removed from the thread. Reload the thread.");
  }

  /** Stores a run's result if the messages are still those that it started from. */
  async replace(thread: Thread<M, X>, messages: M[]): Promise<boolean> {
    try {
      await this.#splice(thread, messages);
      return true;
    } catch (error) {
      if (hasCode(error, "precondition_failed")) return false;
      throw error;
    }
  }

  /** Stores what a run added and, with `overwrite`, what it changed. What others did meanwhile stays. */
  async merge(thread: Thread<M, X>, messages: M[], overwrite: boolean): Promise<void> {
    const before = new Map(thread.messages.map((message) => [message.id, message]));
    const added = messages.filter(({ id }) => !before.has(id));
    const changed = messages.filter((message) => !sameJson(before.get(message.id) ?? message, message));
    for (const message of overwrite ? changed : []) {
      await this.#history.merge([message], { replace: [message.id] }).catch((error: unknown) => {
        if (!hasCode(error, "entry_removed")) throw error;
      });
    }
    if (added.length) await this.#history.merge(added);
  }

  /** Stores a run's extras, unless someone else has written them since they were read. */
  async saveExtras(thread: Thread<M, X>, extras: X | undefined): Promise<void> {
    await this.#putExtras(thread, extras).catch((error: unknown) => {
      if (!hasCode(error, "precondition_failed")) throw error;
    });
  }

  async #splice({ messages: before, version }: Thread<M, X>, after: M[]): Promise<string> {
    const from = sharedLength(before, after);
    if (from === before.length && from === after.length) return version;
    return (await this.#history.splice({ from, entries: after.slice(from), ifVersion: version, erase: false })).version;
  }

  async #putExtras({ extras: before, extrasVersion }: Thread<M, X>, after: X | undefined): Promise<string | undefined> {
    if (after === undefined || sameJson(before, after)) return extrasVersion;
    return (await this.#document?.put(after, extrasVersion ? { ifVersion: extrasVersion } : { ifAbsent: true }))
      ?.version;
  }
}
