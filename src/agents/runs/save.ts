import { hasCode } from "../../contract/errors.ts";
import { hasExpired, type Lease, type Status } from "./lease.ts";
import type { Message } from "./protocol.ts";
import type { Site } from "./site.ts";
import type { Thread, ThreadContent } from "./thread.ts";

interface Result<M, E, X> {
  thread: Thread<M, X>;
  events: readonly E[];
  /** An earlier holder may have stored this result already. */
  maybeSaved?: boolean;
}

async function store<M extends Message, E, X>(
  site: Site<M, E, X>,
  lease: Lease<E>,
  { thread, events, maybeSaved }: Result<M, E, X>,
): Promise<ThreadContent<M, X>> {
  const folded = await site.protocol.fold(thread, events);
  const { base = thread.version } = lease.status;
  const [replaced] = await Promise.all([
    base === thread.version && site.threads.replace(thread, folded.messages),
    site.threads.saveExtras(thread, folded.extras),
  ]);
  if (replaced) return folded;
  // The host changed the history during the run, or the lease is lost. Only in the first case does this write pass.
  await lease.write({});
  await site.threads.merge(thread, folded.messages, !maybeSaved);
  return site.threads.read();
}

/** Puts a run's result into the thread. One that cannot be stored is cut short, or it would block the thread for good. */
export async function save<M extends Message, E, X>(
  site: Site<M, E, X>,
  lease: Lease<E>,
  result: Result<M, E, X>,
): Promise<ThreadContent<M, X>> {
  try {
    return await store(site, lease, result);
  } catch (error) {
    const { events } = result;
    if (!events.length || !hasCode(error, "limit_exceeded", "invalid_entry")) throw error;
    site.report(error);
    await lease.write({ outcome: "failed" });
    return save(site, lease, { ...result, events: events.slice(0, events.length >> 1) });
  }
}

/** Takes over a dead run and saves what it had recorded. Of replicas that try at once, one wins. */
async function recover<M extends Message, E, X>(site: Site<M, E, X>): Promise<void> {
  const { entries, version } = await site.log.read();
  const last = entries.at(-1);
  if (!last || last.saved || !hasExpired(last)) return;
  const lease = site.lease(version, last);
  try {
    await lease.write({ outcome: last.outcome ?? "failed" });
    const events = entries.flatMap((entry) => entry.events ?? []);
    await save(site, lease, { thread: await site.threads.read(), events, maybeSaved: last.outcome !== undefined });
    await lease.release();
    site.defer(lease.remove());
  } catch (error) {
    if (!hasCode(error, "precondition_failed")) throw error;
  }
}

/** The run that holds the thread, if any, and the run log's version. Finishes what a dead replica left undone. */
export async function look<M extends Message, E, X>(site: Site<M, E, X>): Promise<{ live?: Status; version: string }> {
  for (;;) {
    const { entries, version } = await site.log.read({ last: 1 });
    const [last] = entries;
    if (last?.saved && hasExpired(last)) site.defer(site.lease(version, last).remove());
    if (!last || last.saved) return { version };
    if (!hasExpired(last)) return { live: last, version };
    await recover(site);
  }
}
