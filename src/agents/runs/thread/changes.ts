import type { Change } from "../../../contract/history.ts";
import { labelsIn, withLabels } from "../../../wire/file-labels.ts";
import type { Message, Outcome, ThreadContent } from "../protocol.ts";
import type { Thread } from "./log.ts";

export const sameJson = (a: unknown, b: unknown): boolean => a === b || JSON.stringify(a) === JSON.stringify(b);

/** How many messages the two lists start with that are equal. */
export function sharedLength<M>(before: readonly M[], after: readonly M[]): number {
  const differs = before.findIndex((message, index) => !sameJson(message, after[index]));
  return differs < 0 ? before.length : differs;
}

export const idsOf = (messages: readonly Message[]): Set<string> => new Set(messages.map(({ id }) => id));

/** The part of a commit that turns a thread into `after`, and the thread that it leaves. */
export interface Rewrite<M, E, X> {
  change: Change<unknown>;
  /** The id by which the first displaced message can be found, if it made a branch. */
  keptId?: string;
  /** The labels of the changes to files that the entries it replaces name, and those that take their place. */
  labels: { before: string[]; after: string[] };
  /** It still has the old version. */
  result: Thread<M, E, X>;
}

interface RewriteOptions {
  /**
   * The messages from the first that differs become a branch. The first of them gets this after its id if it has none
   * or its edit takes the old one, so that each alternative can be named.
   */
  nonce?: string;
  /** Changes the labels of the message at this index of `after`. Every other message keeps those stored with its id. */
  relabel?: { index: number; to(labels: string[]): string[] };
}

/** How many of the messages `after` can stay as they are stored. */
function untouchedLength<M, E, X>(thread: Thread<M, E, X>, after: M[], { nonce, relabel }: RewriteOptions): number {
  const shared = sharedLength(thread.messages, after);
  if (!relabel || relabel.index >= shared || nonce !== undefined) return shared;
  const stored = labelsIn(thread.entries[(thread.positions[relabel.index] ?? 0) - thread.first]);
  return sameJson(stored, relabel.to(stored)) ? shared : relabel.index;
}

export function rewrite<M extends Message, E, X>(
  thread: Thread<M, E, X>,
  after: ThreadContent<M, X>,
  options: RewriteOptions = {},
): Rewrite<M, E, X> {
  const { nonce, relabel } = options;
  const shared = untouchedLength(thread, after.messages, options);
  const { first } = thread;
  const from = thread.positions[shared] ?? first + thread.entries.length;
  const displaced = nonce === undefined ? undefined : thread.messages[shared];
  const entries = thread.entries.slice(0, from - first);
  const replaced = thread.entries.slice(from - first);
  const positions = thread.positions.slice(0, shared);
  const labelsById = new Map(replaced.map((entry) => [Object(entry).id, labelsIn(entry)]));
  function place(message: M): void {
    const stored = labelsById.get(message.id) ?? [];
    const labels = positions.length === relabel?.index ? relabel.to(stored) : stored;
    positions.push(first + entries.push(withLabels(message, labels)) - 1);
  }
  const waiting = after.messages.slice(shared).reverse();
  const heldMessages = new Set(thread.positions.slice(shared));
  // Entries that are no messages keep their places.
  for (const [index, entry] of displaced ? [] : replaced.entries()) {
    if (!heldMessages.has(from + index)) entries.push(entry);
    else if (waiting.length) place(waiting.pop() as M);
  }
  for (const message of waiting.reverse()) place(message);

  const needsId = displaced && (displaced.id !== Object(replaced[0]).id || idsOf(after.messages).has(displaced.id));
  const keepAs = needsId ? { ...Object(replaced[0]), id: `${displaced.id}~${nonce}` } : undefined;
  const splice = displaced ? { from, keep: true, keepAs } : replaced.length ? { from, erase: false } : {};
  const isNew = after.extras !== undefined && !sameJson(after.extras, thread.extras);
  const values = isNew ? { extras: { value: after.extras } } : undefined;
  // The log drops a summary of entries that change.
  const summary = from < (thread.summary?.upTo ?? 0) ? undefined : thread.summary;
  const result = { ...thread, ...after, first, entries, positions, summary };
  return {
    change: { ...splice, entries: entries.slice(from - first), ifVersion: thread.version, values },
    keptId: (keepAs ?? displaced)?.id,
    labels: { before: replaced.flatMap(labelsIn), after: entries.slice(from - first).flatMap(labelsIn) },
    result,
  };
}

/**
 * Carries a run's result over to messages that the host has changed meanwhile. The host's changes win. `before` is what
 * the run started from; if that is not known, the run can only add.
 */
export function rebase<M extends Message>(before: readonly M[] | undefined, after: readonly M[], now: M[]): M[] {
  const byId = (messages: readonly M[]): Map<string, M> => new Map(messages.map((message) => [message.id, message]));
  const [old, changed, present] = [byId(before ?? []), byId(after), idsOf(now)];
  const kept = now.map((message) => (sameJson(old.get(message.id), message) && changed.get(message.id)) || message);
  return kept.concat(after.filter(({ id }) => !old.has(id) && !present.has(id)));
}

/** Says in the last message's metadata that its turn did not finish, or with "finished" takes that back. */
export function marked<M extends Message>(messages: M[], outcome: Outcome): M[] {
  const last = messages.at(-1);
  const metadata = last?.metadata ?? {};
  if (!last || typeof metadata !== "object" || Array.isArray(metadata)) return messages;
  if (outcome !== "finished") return messages.with(-1, { ...last, metadata: { ...metadata, haversack: { outcome } } });
  if (!("haversack" in metadata)) return messages;
  const { haversack: _, ...own } = metadata;
  return messages.with(-1, { ...last, metadata: Object.keys(own).length ? own : undefined });
}
