import type { Branch, Change } from "../../../contract/history.ts";
import { untilUncontended } from "../../contention.ts";
import type { RunContext } from "../context.ts";
import { busy } from "../http.ts";
import type { Message } from "../protocol.ts";
import { moveFiles } from "../undo/mover.ts";
import { intentTo, labelsOf, stepsBetween } from "../undo/moves.ts";
import { rewrite } from "./changes.ts";
import { lineOf, locate, replyAround } from "./lines.ts";
import { type Thread, unlessOvertaken } from "./log.ts";
import { readToChange } from "./settle.ts";
import type { FilesLeft, Step } from "./values.ts";
import { ifNoRunSince } from "./values.ts";

/** A thread after a rewind or a switch, and the files that did not follow. */
export interface Rewound<M> extends FilesLeft {
  messages: M[];
}

/** What to commit, and what the files must then do. Nothing if the thread is there already. */
type Route = { change: Change<unknown>; steps: Step[] } | undefined;

async function travel<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  routeFrom: (thread: Thread<M, E, X>) => Promise<Route>,
): Promise<Rewound<M>> {
  const { adapter, clock, leaseMs, log } = context;
  const { intent, version, sentAt } = await untilUncontended(clock, "the thread", async () => {
    const thread = await readToChange(context, { branches: true });
    if (thread.lease) throw busy(thread.lease.value);
    const route = await routeFrom(thread);
    if (!route) return {};
    const extras = thread.extras && adapter.protocol.extras?.afterSwitch(thread.extras);
    const moves = intentTo(route.steps, leaseMs);
    // How the last run ended says nothing of this branch.
    const last = { value: { run: clock.nonce() }, transient: true };
    const values = { last, moves, ...(extras && { extras: { value: extras } }) };
    // safeguard: switch-on-free
    const ifValues = ifNoRunSince(thread);
    const now = clock.now();
    const commit = await log.commit({ ...route.change, ifValues, values, erase: false, journal: { clear: true } });
    return { intent: moves, version: commit.valueVersion, sentAt: now };
  });
  const moved = intent && (await moveFiles(context, { value: intent.value, version }, sentAt).catch(unlessOvertaken));
  // If another request has taken the steps over, this waits for it.
  const thread = await (intent && !moved ? readToChange(context) : log.read());
  const { conflicts = [], skipped = [] } = (moved ?? thread.moves)?.value ?? {};
  return { messages: thread.messages, conflicts, skipped };
}

/** The entries that a switch to this branch brings, those of the branches that it hangs on first, and their position. */
async function pathTo<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  thread: Thread<M, E, X>,
  branch: Branch,
): Promise<{ entries: unknown[]; first: number }> {
  const parent = thread.branches.find(({ id }) => id === branch.parent);
  const [own, before] = await Promise.all([lineOf(context, branch), parent && pathTo(context, thread, parent)]);
  return before ? { ...before, entries: before.entries.slice(0, own.first - before.first).concat(own.entries) } : own;
}

/** Switches to the branch that `choose` finds in the thread as it is then. If it finds none, nothing changes. */
export function switchToChosen<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  choose: (thread: Thread<M, E, X>) => Promise<Branch | undefined>,
): Promise<Rewound<M>> {
  return travel(context, async (thread) => {
    const branch = await choose(thread);
    if (!branch) return undefined;
    const { entries, first } = await pathTo(context, thread, branch);
    const steps = stepsBetween(labelsOf(thread.entries.slice(first)), labelsOf(entries));
    return { change: { switchTo: branch.id, ifVersion: thread.version }, steps };
  });
}

export const switchBranch = <M extends Message, E, X>(
  context: RunContext<M, E, X>,
  messageId: string,
): Promise<Rewound<M>> => switchToChosen(context, async (thread) => (await locate(context, thread, messageId)).branch);

export function rewind<M extends Message, E, X>(context: RunContext<M, E, X>, messageId: string): Promise<Rewound<M>> {
  return travel(context, async (thread) => {
    const { branch, index } = await locate(context, thread, messageId);
    // It has been rewound already, perhaps by this request's first try.
    if (branch) return undefined;
    const [start] = replyAround(context.adapter.protocol, thread.messages, index);
    const nonce = context.clock.nonce().slice(0, 8);
    const { change, labels } = rewrite(thread, { messages: thread.messages.slice(0, start) }, { nonce });
    return { change, steps: stepsBetween(labels.before, labels.after) };
  });
}
