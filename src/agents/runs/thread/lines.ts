import { HaversackError } from "../../../contract/errors.ts";
import type { Branch } from "../../../contract/history.ts";
import type { RunContext } from "../context.ts";
import type { Message, Protocol } from "../protocol.ts";
import type { Thread } from "./log.ts";

/** The messages of the thread itself, or of one of its branches. */
export interface Line<M> {
  branch?: Branch;
  /** From position `first` on. */
  entries: unknown[];
  first: number;
  messages: M[];
  positions: number[];
}

export async function lineOf<M extends Message, E, X>({ log }: RunContext<M, E, X>, branch: Branch): Promise<Line<M>> {
  const entries = (await log.history.readBranch(branch.id)) ?? [];
  return { branch, entries, first: branch.position, ...log.messagesIn(entries, branch.position) };
}

/** A switch can displace a message that has no id. Its branch's id then stands for it. */
export const nameOf = (branch: Branch): string => branch.firstId ?? branch.id;

/** Where a message is. Branches are read only if it is not in the thread, and the one that it starts comes first. */
export async function locate<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  thread: Thread<M, E, X>,
  messageId: string,
): Promise<Line<M> & { index: number }> {
  const indexIn = ({ messages }: Line<M>): number => messages.findLastIndex(({ id }) => id === messageId);
  if (indexIn(thread) >= 0) return { ...thread, index: indexIn(thread) };
  const started = thread.branches.findLast((branch) => nameOf(branch) === messageId);
  if (started) return { ...(await lineOf(context, started)), index: 0 };
  for (const branch of thread.branches) {
    const line = await lineOf(context, branch);
    if (indexIn(line) >= 0) return { ...line, index: indexIn(line) };
  }
  throw new HaversackError("not_found", `Neither the thread nor its branches have a message "${messageId}".`);
}

/** The entries that hold a line's messages from index `start` up to `end`. */
export const entriesOf = ({ entries, first, positions }: Line<unknown>, start: number, end: number): unknown[] =>
  positions.slice(start, end).map((position) => entries[position - first]);

/** The range of the reply that the message at `index` is part of. A message that is no part of one stands alone. */
export function replyAround<M extends Message, E, X>(
  { splitsReplies }: Protocol<M, E, X>,
  messages: readonly M[],
  index: number,
): [start: number, end: number] {
  const isReply = (at: number): boolean => !["user", "system", "developer"].includes(messages[at]?.role ?? "user");
  let [start, end] = [index, index + 1];
  if (!splitsReplies || !isReply(index)) return [start, end];
  while (isReply(start - 1)) start--;
  while (isReply(end)) end++;
  return [start, end];
}
