// Format 1 kept a run's lease and events in the log "run", its stop request in the state "run-to-stop", and a thread's
// extras in a state document. A host may use those names too, so each is known by what it holds.
import { EMPTY_VERSION } from "../../../contract/history.ts";
import { CLOCK_SKEW_MS } from "../../../layout/times.ts";
import type { RunContext } from "../context.ts";
import { closeRun } from "../holder/close.ts";
import type { Message, Outcome } from "../protocol.ts";
import { type RunState, type Thread, unlessOvertaken } from "./log.ts";
import { ifNoRunSince, NO_USAGE } from "./values.ts";

/** Each entry of the run log repeats where its run stands. */
interface OldEntry<E> {
  run: string;
  request: string;
  /** When the lease ends, by the holder's clock. */
  until: number;
  /** The history's version when the agent started. */
  base?: string;
  outcome?: Outcome;
  saved?: boolean;
  events?: E[];
}

export interface OldRun<E> {
  /** The run log's version. Absent if that log is the host's own, with which no old replica could ever run. */
  version?: string;
  live?: OldEntry<E>;
  /** With all its events. */
  dead?: OldEntry<E>;
}

function isOldEntry<E>(entry: unknown): entry is OldEntry<E> {
  const { run, request, until } = Object(entry);
  return typeof run === "string" && typeof request === "string" && typeof until === "number";
}

export const mayHaveOldRun = ({ createdInFormat, lease, last }: RunState<unknown>): boolean =>
  createdInFormat === 1 && !lease && !last;

export async function findOldRun<M extends Message, E, X>({ run, clock }: RunContext<M, E, X>): Promise<OldRun<E>> {
  const log = run.session().history("run");
  const { entries: newest, version } = await log.read({ last: 1 });
  const [last] = newest;
  if (!newest.length) return { version };
  if (!isOldEntry<E>(last)) return {};
  if (last.saved) return { version };
  const overdue = clock.now() - last.until;
  if (overdue < 0) return { version, live: last };
  if (overdue < CLOCK_SKEW_MS) {
    // This clock may be ahead. A holder that lives writes again within a third of its lease.
    const duration = last.until - Date.parse((await log.stat())?.updatedAt ?? "");
    await clock.sleep(Math.min(Math.max(duration || 0, 1_000), CLOCK_SKEW_MS) / 2 + 500);
  }
  const { entries, version: later } = await log.read();
  if (later !== version) return { version, live: last };
  return { version, dead: { ...last, events: entries.filter(isOldEntry<E>).flatMap(({ events }) => events ?? []) } };
}

/** The thread with the extras that format 1 stored, which a fork may also have copied. With `moves` they are moved. */
export async function withOldExtras<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  thread: Thread<M, E, X>,
  moves = false,
): Promise<Thread<M, E, X>> {
  const { extras } = context.adapter.protocol;
  if (!extras || thread.extras !== undefined || thread.lease) return thread;
  const document = context.run.session().state(extras.document);
  const found = await document.get();
  if (!found || !extras.are(found.value)) return thread;
  if (moves) {
    const ifValues = { ...ifNoRunSince(thread), extras: EMPTY_VERSION };
    const change = { ifVersion: thread.version, ifValues, values: { extras: { value: found.value } } };
    if (!(await context.log.commit(change).catch(unlessOvertaken)))
      return withOldExtras(context, await context.log.read(), true);
    context.defer(document.delete({ ifVersion: found.version }).catch(unlessOvertaken));
  }
  return { ...thread, extras: found.value };
}

async function removeRunLog<M extends Message, E, X>({ run }: RunContext<M, E, X>, ifVersion: string): Promise<void> {
  const request = run.session().state("run-to-stop");
  const [found] = await Promise.all([request.get(), run.session().history("run").delete({ ifVersion })]);
  if (typeof found?.value === "string" && /^[0-9a-f-]{36}$/.test(found.value))
    await request.delete({ ifVersion: found.version });
}

/** Shuts old replicas out of the thread, and saves the run that died in it. It does nothing if another comes first. */
export async function takeOver<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  read: Thread<M, E, X>,
  { version, dead }: OldRun<E>,
): Promise<void> {
  if (version !== undefined) {
    // A value makes the run log one of format 2, in which an old replica can neither take a lease nor renew one.
    const values = { closed: { value: true, transient: true } };
    const fence = context.run.session().history("run").commit({ space: "haversack", ifVersion: version, values });
    if (!(await fence.catch(unlessOvertaken))) return;
  }
  if (dead) {
    // The dead run's holder may have saved more than was read, until it was shut out.
    const thread = await withOldExtras(context, await context.log.read(), true);
    if (!mayHaveOldRun(thread)) return;
    const { run, request, until, base, events = [], outcome = "failed" } = dead;
    const lease = { run, request, until, base, usage: NO_USAGE };
    if (!(await closeRun(context, { thread, lease, events, outcome })).saved) return;
  } else {
    const values = { last: { value: {}, transient: true } };
    const change = { ifVersion: read.version, ifValues: ifNoRunSince(read), values };
    if (!(await context.log.commit(change).catch(unlessOvertaken))) return;
  }
  if (version !== undefined) context.defer(removeRunLog(context, version).catch(unlessOvertaken));
}
