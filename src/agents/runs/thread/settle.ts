import { retry, TryAgain } from "../../../wire/retry.ts";
import type { RunContext } from "../context.ts";
import { closeRun } from "../holder/close.ts";
import { busy } from "../http.ts";
import type { Message } from "../protocol.ts";
import { findOldRun, mayHaveOldRun, takeOver, withOldExtras } from "./format-1.ts";
import type { Thread, ThreadQuery } from "./log.ts";

/** Saves what a dead run had recorded. Of replicas that try at once, one wins. */
export async function recover<M extends Message, E, X>(context: RunContext<M, E, X>): Promise<void> {
  const thread = await context.log.read({ journalFrom: 0 });
  if (!thread.lease?.lapsed) return;
  // safeguard: recorded-is-saved
  const events = thread.journal.events;
  await closeRun(context, { thread, lease: thread.lease.value, events, outcome: "failed" });
}

/** A thread, and the end of the lease of a replica of format 1 if one is running on it. */
export type Settled<M, E, X> = Thread<M, E, X> & { oldRun?: { until: number } };

function settle<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  query: ThreadQuery,
  toChange: boolean,
): Promise<Settled<M, E, X>> {
  return retry(context.clock, async () => {
    const thread = await context.log.read(query);
    if (thread.lease?.lapsed) {
      await recover(context);
      return new TryAgain(busy(thread.lease.value), "at once");
    }
    if (!mayHaveOldRun(thread)) return withOldExtras(context, thread, toChange);
    const old = await findOldRun(context);
    // A reader leaves the thread in format 1 if it can, so that old replicas can still serve it.
    if (old.live || (!toChange && !old.dead)) return { ...(await withOldExtras(context, thread)), oldRun: old.live };
    await takeOver(context, thread, old);
    return new TryAgain(busy({ until: context.clock.now() }), "at once");
  });
}

/** The thread, once what a dead replica left undone has been finished. */
export const readSettled = <M extends Message, E, X>(
  context: RunContext<M, E, X>,
  query: ThreadQuery = {},
): Promise<Settled<M, E, X>> => settle(context, query, false);

/** The same for a caller that will write. From here on no replica of format 1 can run on the thread. */
export async function readToChange<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  query: ThreadQuery = {},
): Promise<Thread<M, E, X>> {
  const thread = await settle(context, query, true);
  if (thread.oldRun) throw busy(thread.oldRun);
  return thread;
}
