import { HaversackError } from "../../../contract/errors.ts";
import type { Branch } from "../../../contract/history.ts";
import { untilUncontended } from "../../contention.ts";
import type { RunContext } from "../context.ts";
import type { Message } from "../protocol.ts";
import { lineOf, locate, nameOf } from "./lines.ts";
import { readSettled } from "./settle.ts";

/** What stands at a position, among the branches that hang there, oldest first. */
export const alternativesAt = (own: string[], others: Branch[], name = nameOf): string[] => [
  ...others.filter(({ newer }) => !newer).map(name),
  ...own,
  ...others.filter(({ newer }) => newer).map(name),
];

export async function alternativesOf<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  messageId: string,
): Promise<string[]> {
  const thread = await readSettled(context, { branches: true });
  const { branch, messages, positions, index } = await locate(context, thread, messageId);
  const hangingAt = (parent: string | undefined, position: number | undefined): Branch[] =>
    thread.branches.filter((other) => other.parent === parent && other.position === position);
  const around = (own: string[], others: Branch[]): string[] =>
    alternativesAt(own, others, (other) => (other === branch ? messageId : nameOf(other)));

  // A reply may be several messages, such as reasoning, calls and text. Its alternatives hang at the first.
  const isReply = (at: number): boolean => at >= 0 && messages[at]?.role !== "user";
  let start = index;
  while (!hangingAt(branch?.id, positions[start]).length && isReply(start) && isReply(start - 1)) start--;
  if (!branch || start > 0) return around([messageId], hangingAt(branch?.id, positions[start]));

  const parent = thread.branches.find(({ id }) => id === branch.parent);
  const line = parent ? await lineOf(context, parent) : thread;
  const inPlace = line.messages[line.positions.indexOf(branch.position)];
  return around(inPlace ? [inPlace.id] : [], hangingAt(branch.parent, branch.position));
}

export async function eraseBranch<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  messageId: string,
): Promise<void> {
  await untilUncontended(context.clock, "the thread", async () => {
    const thread = await readSettled(context, { branches: true });
    const { branch } = await locate(context, thread, messageId);
    if (branch) return context.log.history.eraseBranch(branch.id, { ifVersion: thread.version });
    const remedy = "Switch to another branch first, or splice the history.";
    throw new HaversackError("invalid_request", `The message "${messageId}" is in the thread itself. ${remedy}`);
  });
}
