import { HaversackError, hasCode } from "../../contract/errors.ts";
import { digestOf } from "../../wire/digest.ts";
import { streamFrom } from "../../wire/streams.ts";
import { untilUncontended } from "../contention.ts";
import type { RunContext } from "./context.ts";
import { drive } from "./drive.ts";
import { follow, POLL_MS } from "./follow.ts";
import type { Lease, Status } from "./lease.ts";
import type { Message, Thread, Turn, Update } from "./protocol.ts";
import { readLiveRun, save } from "./save.ts";

export type Updates<M, E, X> = ReadableStream<Update<M, E, X>>;

/** Updates for a viewer that has no run to see, only the thread as it is. */
export function atRest<M, E, X>(thread: Thread<M, X>): Updates<M, E, X> {
  return new ReadableStream({
    start(viewer) {
      viewer.enqueue({ type: "end", thread, outcome: "finished", missed: true });
      viewer.close();
    },
  });
}

function busy({ until }: Status): HaversackError {
  const message = "Another run holds this thread. Wait for it to end, or stop it.";
  return new HaversackError("run_in_progress", message, { leaseEndsAt: new Date(until).toISOString() });
}

/** Stores what the turn brings, then starts its agent. The lease is held, and is given back if nothing runs. */
async function begin<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  lease: Lease<E>,
  turn: Turn<M, E, X>,
  read: Thread<M, X>,
): Promise<Updates<M, E, X>> {
  let thread: Thread<M, X> | undefined = read;
  let wrote = false;
  let running = false;
  try {
    return await untilUncontended(context.clock, "the thread", async () => {
      const current = thread ?? (await context.threads.read());
      thread = undefined;
      const plan = turn.plan(current);
      if (!plan) return atRest(current);
      wrote = true;
      const updates = drive(context, lease, await context.threads.apply(current, plan), turn);
      running = true;
      return updates;
    });
  } finally {
    if (!running) context.defer(abandon(context, lease, wrote));
  }
}

async function abandon<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  lease: Lease<E>,
  wrote: boolean,
): Promise<void> {
  // An approval may have been claimed for a tool that will now never run.
  if (wrote) await save(context, lease, { thread: await context.threads.read(), events: [] });
  await lease.release();
  await lease.remove();
}

/** Takes the thread and runs the turn, or joins the live run if that is the same request's. */
export async function startRun<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  turn: Turn<M, E, X>,
): Promise<Updates<M, E, X>> {
  const request = digestOf(turn.asks);
  for (;;) {
    const { live, version } = await readLiveRun(context);
    if (live) {
      // A run that is starting may yet be refused, and one that is ending is about to free the thread.
      if (live.base === undefined || live.outcome || (await context.isToStop(live))) await context.clock.sleep(POLL_MS);
      else if (live.request === request) return streamFrom(follow(context, live));
      else throw busy(live);
      continue;
    }
    const lease = context.lease(version, { run: context.clock.nonce(), request, name: turn.name, until: 0 });
    // Winning the claim proves that no run came between, so the thread can be read alongside.
    const [claim, read] = await Promise.allSettled([lease.claim(), context.threads.read()]);
    if (claim.status === "rejected") {
      if (hasCode(claim.reason, "precondition_failed")) continue;
      throw claim.reason;
    }
    if (read.status === "fulfilled") return begin(context, lease, turn, read.value);
    context.defer(abandon(context, lease, false));
    throw read.reason;
  }
}

/** The live run from its start, or null if there is none. */
export async function watchRun<M extends Message, E, X>(
  context: RunContext<M, E, X>,
): Promise<Updates<M, E, X> | null> {
  const { live } = await readLiveRun(context);
  return live ? streamFrom(follow(context, live)) : null;
}

/** Stops the live run, or only the one of this name, and waits until it is saved. False if there was none. */
export async function stopRun<M extends Message, E, X>(context: RunContext<M, E, X>, name?: string): Promise<boolean> {
  const { live } = await readLiveRun(context);
  if (!live || (name !== undefined && name !== live.name)) return false;
  await context.stopRequest.put(live.run);
  while ((await readLiveRun(context)).live?.run === live.run) await context.clock.sleep(POLL_MS);
  return true;
}
