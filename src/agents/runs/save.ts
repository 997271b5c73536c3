import { hasCode } from "../../contract/errors.ts";
import type { RunContext } from "./context.ts";
import { hasExpired, type Lease, type Status } from "./lease.ts";
import type { Message, Thread, ThreadContent } from "./protocol.ts";

interface Result<M, E, X> {
  thread: Thread<M, X>;
  events: readonly E[];
  /** An earlier holder may have stored this result already. */
  maybeSaved?: boolean;
}

async function store<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  lease: Lease<E>,
  { thread, events, maybeSaved }: Result<M, E, X>,
): Promise<ThreadContent<M, X>> {
  const folded = await context.protocol.fold(thread, events);
  const { base = thread.version } = lease.status;
  const [replaced] = await Promise.all([
    base === thread.version && context.threads.replace(thread, folded.messages),
    context.threads.saveExtras(thread, folded.extras),
  ]);
  if (replaced) return folded;
  // The host changed the history during the run, or the lease is lost. Only in the first case does this write pass.
  await lease.write({});
  await context.threads.merge(thread, folded.messages, !maybeSaved);
  return context.threads.read();
}

/** Puts a run's result into the thread. One that cannot be stored is cut short, or it would block the thread for good. */
export async function save<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  lease: Lease<E>,
  result: Result<M, E, X>,
): Promise<ThreadContent<M, X>> {
  try {
    return await store(context, lease, result);
  } catch (error) {
    const { events } = result;
    if (!events.length || !hasCode(error, "limit_exceeded", "invalid_entry")) throw error;
    context.report(error);
    await lease.write({ outcome: "failed" });
    return save(context, lease, { ...result, events: events.slice(0, events.length >> 1) });
  }
}

/** Takes over a dead run and saves what it had recorded. Of replicas that try at once, one wins. */
async function recover<M extends Message, E, X>(context: RunContext<M, E, X>): Promise<void> {
  const { entries, version } = await context.log.read();
  const last = entries.at(-1);
  if (!last || last.saved || !hasExpired(context.clock, last)) return;
  const lease = context.lease(version, last);
  try {
    await lease.write({ outcome: last.outcome ?? "failed" });
    const events = entries.flatMap((entry) => entry.events ?? []);
    await save(context, lease, {
      thread: await context.threads.read(),
      events,
      maybeSaved: last.outcome !== undefined,
    });
    await lease.release();
    context.defer(lease.remove());
  } catch (error) {
    if (!hasCode(error, "precondition_failed")) throw error;
  }
}

/** The run that holds the thread, if any, and the run log's version. Finishes what a dead replica left undone. */
export async function readLiveRun<M extends Message, E, X>(
  context: RunContext<M, E, X>,
): Promise<{ live?: Status; version: string }> {
  for (;;) {
    const { entries, version } = await context.log.read({ last: 1 });
    const [last] = entries;
    if (last?.saved && hasExpired(context.clock, last)) context.defer(context.lease(version, last).remove());
    if (!last || last.saved) return { version };
    if (!hasExpired(context.clock, last)) return { live: last, version };
    await recover(context);
  }
}
