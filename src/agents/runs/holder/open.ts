import { HaversackError, hasCode } from "../../../contract/errors.ts";
import { RETRY_MS } from "../../../layout/times.ts";
import { digestOf } from "../../../wire/digest.ts";
import { retry, TryAgain } from "../../../wire/retry.ts";
import { streamFrom } from "../../../wire/streams.ts";
import type { RunContext } from "../context.ts";
import { atRest, follow } from "../follow.ts";
import { busy, Refusal, stale } from "../http.ts";
import { isAnchored, suffices } from "../long/summary.ts";
import { WAIT_MS } from "../pace.ts";
import type { Message, ThreadChange, Turn, Updates } from "../protocol.ts";
import { idsOf, marked, rewrite, sharedLength } from "../thread/changes.ts";
import { SINCE_SUMMARY, type Thread } from "../thread/log.ts";
import { readToChange } from "../thread/settle.ts";
import { ifNoRunSince, type Lease, NO_USAGE } from "../thread/values.ts";
import { intentTo, stepsBetween } from "../undo/moves.ts";
import { Holder } from "./holder.ts";

async function admit<M extends Message, E, X>(
  { adapter, run }: RunContext<M, E, X>,
  { body }: Turn<M, E, X>,
  { messages }: ThreadChange<M, X>,
): Promise<void> {
  const verdict = await adapter.options.beforeTurn?.({ run, messages, body });
  if (verdict instanceof Response) throw new Refusal(verdict);
  if (verdict === false) throw new HaversackError("forbidden", "The host has refused this turn.");
}

/** One commit takes the lease and stores what the turn brings. That is also what claims an approval. */
async function open<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  turn: Turn<M, E, X>,
  thread: Thread<M, E, X>,
  { branches, extras, messages: planned }: ThreadChange<M, X>,
): Promise<Updates<M, E, X>> {
  const { clock, leaseMs, log } = context;
  const run = clock.nonce();
  // A turn that goes on from a stopped or failed one takes its mark away.
  const messages = branches ? planned : marked(planned, "finished");
  const nonce = branches ? run.slice(0, 8) : undefined;
  // A run that left no reply is noted on the user's message. Answering that anew takes its changes back too.
  const relabel = messages.at(-1)?.role === "user" ? { index: messages.length - 1, to: (): string[] => [] } : undefined;
  const { change, keptId, labels, result } = rewrite(thread, { messages, extras }, { nonce, relabel });
  const moves = intentTo(stepsBetween(labels.before, labels.after), leaseMs);
  const regenerates = sharedLength(messages, thread.messages) === messages.length;
  const sentAt = clock.now();
  const lease: Lease = {
    run,
    request: digestOf(turn.asks),
    name: turn.name,
    until: sentAt + leaseMs,
    usage: NO_USAGE,
    ...(regenerates && keptId !== undefined && { replaced: keptId, undone: labels.before }),
    label: context.files.track(turn.replyId?.(messages), run),
  };
  const values = {
    ...change.values,
    lease: { value: lease, leaseMs },
    audience: { value: {}, transient: true },
    ...((moves || thread.moves) && { moves }),
  };
  // safeguard: open-on-free
  const ifValues = ifNoRunSince(thread);
  // Results that only close a call are made up here, and may have the id of one that the host has removed.
  const stored = idsOf(thread.messages);
  const refuseRemoved = messages.some(({ id, role }) => role === "user" && !stored.has(id));
  const send = (refuses: boolean): ReturnType<typeof log.commit> =>
    log.commit({ ...change, ifValues, values, refuseRemoved: refuses, journal: { clear: true } }, RETRY_MS);

  const holder = new Holder(context, turn, { ...result, summary: context.adapter.options.compact && result.summary });
  // safeguard: others-wait
  if (turn.startsEarly) holder.start();
  try {
    const commit = await send(refuseRemoved).catch((error: unknown) => {
      if (!hasCode(error, "entry_removed")) throw error;
      if (messages.some(({ id, role }) => id === error.fields.id && role === "tool")) return send(false);
      throw new HaversackError("entry_removed", "This message was removed from the thread. Reload the thread.");
    });
    const held = { value: { ...lease, base: commit.version }, version: commit.valueVersion };
    const intent = moves ? { value: moves.value, version: commit.valueVersion } : undefined;
    return holder.drive({ ...result, version: commit.version, moves: intent }, held, sentAt);
  } catch (error) {
    holder.abandon();
    throw error;
  }
}

/** What follows the summary, unless the request reaches further back. */
async function readFor<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  { reach }: Turn<M, E, X>,
): Promise<Thread<M, E, X>> {
  const thread = await readToChange(context, context.adapter.options.compact && SINCE_SUMMARY);
  return suffices(thread, reach) ? thread : readToChange(context);
}

/** Takes the thread and runs the turn, or joins the live run if that is the same request's. */
export function startRun<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  turn: Turn<M, E, X>,
): Promise<Updates<M, E, X>> {
  /** The thread on which the host admitted the turn. */
  let admitted: Thread<M, E, X> | undefined;

  async function attempt(): Promise<Updates<M, E, X> | TryAgain> {
    const thread = await readFor(context, turn);
    const lease = thread.lease?.value;
    if (lease) {
      // A run that was told to stop is about to free the thread.
      if (thread.audience?.value.stop) return new TryAgain(busy(lease), WAIT_MS);
      if (lease.request === digestOf(turn.asks)) return streamFrom(follow(context, lease.run));
      throw busy(lease);
    }
    context.attachments.recognise(thread.messages);
    const plan = turn.plan(thread);
    if (!plan) return atRest(thread);
    // A page that holds only the end of a thread may take its first message for the thread's.
    if (plan.branches && thread.summary && !isAnchored(thread, turn.reach))
      throw stale("The request names no message of the thread, and would replace all of it.");
    // safeguard: overtaken-edit
    if (plan.branches && admitted && admitted.last?.value.run !== thread.last?.value.run)
      throw stale("Another turn came first, which this one would replace.");
    if (!admitted) await admit(context, turn, plan);
    admitted ??= thread;
    await context.attachments.store(plan.messages);
    return open(context, turn, thread, plan).catch((error: unknown) => {
      if (!hasCode(error, "precondition_failed")) throw error;
      return new TryAgain(new HaversackError("contended", "Other writers kept changing the thread. Try again."));
    });
  }
  const opened = context.span.open(turn.headers, () => retry(context.clock, attempt));
  return context.adapter.track(context.clock, opened);
}
