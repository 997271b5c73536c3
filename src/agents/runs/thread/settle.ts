import { hasCode } from "../../../contract/errors.ts";
import type { StoredValue } from "../../../contract/history.ts";
import { retry, TryAgain } from "../../../wire/retry.ts";
import type { RunContext } from "../context.ts";
import { closeRun } from "../holder/close.ts";
import { busy } from "../http.ts";
import { WAIT_MS } from "../pace.ts";
import type { Message } from "../protocol.ts";
import { takeOverMoves } from "../undo/mover.ts";
import { isUnfinished } from "../undo/moves.ts";
import { findOldRun, mayHaveOldRun, takeOver, withOldExtras } from "./format-1.ts";
import { type Thread, type ThreadQuery, unlessOvertaken } from "./log.ts";
import type { Moves } from "./values.ts";

/** Longer than the default lease, and shorter than a request's deadline. */
const READER_WAITS_MS = 20_000;

/** Saves what a dead run had recorded. Of replicas that try at once, one wins. */
export async function recover<M extends Message, E, X>(context: RunContext<M, E, X>): Promise<void> {
  const thread = await context.log.read({ journalFrom: 0 });
  if (!thread.lease?.lapsed) return;
  // safeguard: recorded-is-saved
  const events = thread.journal.events;
  const lease = thread.lease.value;
  // safeguard: dead-run-noted
  const changedFiles = lease.label !== undefined && (await context.files.hasChanges(lease.label));
  await closeRun(context, { thread, lease, events, outcome: "failed", changedFiles });
}

/** False if it failed, and the caller is a reader. */
async function goOnMoving<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  moves: StoredValue<Moves>,
  toChange: boolean,
): Promise<boolean> {
  try {
    await takeOverMoves(context, moves).catch(unlessOvertaken);
    return true;
  } catch (error) {
    if (toChange) throw error;
    if (!hasCode(error, "forbidden", "tenant_suspended")) context.report(error);
    return false;
  }
}

/** A thread, and the end of the lease of a replica of format 1 if one is running on it. */
export type Settled<M, E, X> = Thread<M, E, X> & { oldRun?: { until: number } };

function settle<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  query: ThreadQuery,
  toChange: boolean,
): Promise<Settled<M, E, X>> {
  const began = context.clock.now();
  return retry(context.clock, async () => {
    const thread = await context.log.read(query);
    if (thread.lease?.lapsed) {
      await recover(context);
      return new TryAgain(busy(thread.lease.value), "at once");
    }
    const { lease, moves } = thread;
    // A live run moves the files itself.
    // safeguard: moves-finished
    if (!lease && isUnfinished(moves)) {
      // A reader does not need the files, so it waits only for a while, and their failure is not its own.
      const isHeld = moves.lapsed === false;
      if (isHeld && (toChange || context.clock.now() - began < READER_WAITS_MS))
        return new TryAgain(busy({ until: context.clock.now() + context.leaseMs }), WAIT_MS);
      if (!isHeld && (await goOnMoving(context, moves, toChange)))
        return new TryAgain(busy({ until: context.clock.now() }), "at once");
    }
    if (!mayHaveOldRun(thread)) return withOldExtras(context, thread, toChange);
    const old = await findOldRun(context);
    // A reader leaves the thread in format 1 if it can, so that old replicas can still serve it.
    if (old.live || (!toChange && !old.dead)) return { ...(await withOldExtras(context, thread)), oldRun: old.live };
    try {
      await takeOver(context, thread, old);
    } catch (error) {
      // A reader does without the dead run's words while the tenant may not write.
      if (toChange || !hasCode(error, "quota_exceeded", "tenant_suspended")) throw error;
      return withOldExtras(context, thread);
    }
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
