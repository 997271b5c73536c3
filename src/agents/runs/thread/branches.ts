import { HaversackError } from "../../../contract/errors.ts";
import type { Branch } from "../../../contract/history.ts";
import { untilUncontended } from "../../contention.ts";
import type { RunContext } from "../context.ts";
import { busy } from "../http.ts";
import type { Message } from "../protocol.ts";
import type { Thread } from "./log.ts";
import { readSettled, readToChange } from "./settle.ts";
import { ifNoRunSince } from "./values.ts";

/** The messages of the thread itself, or of one of its branches. */
interface Line<M> {
  branch?: Branch;
  messages: M[];
  positions: number[];
}

async function lineOf<M extends Message, E, X>({ log }: RunContext<M, E, X>, branch: Branch): Promise<Line<M>> {
  return { branch, ...log.messagesIn((await log.history.readBranch(branch.id)) ?? [], branch.position) };
}

/** A switch can displace a message that has no id. Its branch's id then stands for it. */
const nameOf = (branch: Branch): string => branch.firstId ?? branch.id;

/** Where a message is. Branches are read only if it is not in the thread, and the one that it starts comes first. */
async function locate<M extends Message, E, X>(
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

export async function alternativesOf<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  messageId: string,
): Promise<string[]> {
  const thread = await readSettled(context, { branches: true });
  const { branch, messages, positions, index } = await locate(context, thread, messageId);
  const hangingAt = (parent: string | undefined, position: number | undefined): Branch[] =>
    thread.branches.filter((other) => other.parent === parent && other.position === position);
  const around = (own: string[], others: Branch[]): string[] => {
    const name = (other: Branch): string => (other === branch ? messageId : nameOf(other));
    return [
      ...others.filter(({ newer }) => !newer).map(name),
      ...own,
      ...others.filter(({ newer }) => newer).map(name),
    ];
  };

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

/** Returns the thread's messages as they then are. */
export function switchBranch<M extends Message, E, X>(context: RunContext<M, E, X>, messageId: string): Promise<M[]> {
  const { adapter, clock, log } = context;
  return untilUncontended(clock, "the thread", async () => {
    const thread = await readToChange(context, { branches: true });
    if (thread.lease) throw busy(thread.lease.value);
    const { branch } = await locate(context, thread, messageId);
    if (!branch) return thread.messages;
    const extras = thread.extras && adapter.protocol.extras?.afterSwitch(thread.extras);
    // How the last run ended says nothing of this branch.
    const values = {
      last: { value: { run: clock.nonce() }, transient: true },
      ...(extras && { extras: { value: extras } }),
    };
    // safeguard: switch-on-free
    const ifValues = ifNoRunSince(thread);
    await log.commit({ switchTo: branch.id, ifVersion: thread.version, ifValues, values, journal: { clear: true } });
    return (await log.read()).messages;
  });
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
