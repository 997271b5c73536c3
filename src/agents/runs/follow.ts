import type { RunContext } from "./context.ts";
import { hasExpired, type Status } from "./lease.ts";
import type { Message, Update } from "./protocol.ts";
import { readLiveRun } from "./save.ts";

export const POLL_MS = 250;
const QUIET_POLL_MS = 1_000;

/** Replays a run from its log and follows it to its end. It yields on every poll, so that it can be left at any time. */
export async function* follow<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  live: Status,
): AsyncGenerator<Update<M, E, X>> {
  const { clock } = context;
  let status = live;
  let seen = 0;
  for (let quietPolls = 0; ; quietPolls++) {
    const thread = !seen && status.base !== undefined ? await context.threads.read() : undefined;
    // From the last entry seen, which shows that the log is still this run's.
    const { entries, count } = await context.log.read({ from: Math.max(seen - 1, 0) });
    const last = entries.at(-1);
    if (last?.run !== live.run) break;
    status = last;
    // A thread that may already hold the result is no base for a replay.
    const starts = thread !== undefined && (thread.version === status.base || !status.outcome);
    if (starts) yield { type: "start", thread };
    const events = seen || starts ? entries.slice(seen ? 1 : 0).flatMap((entry) => entry.events ?? []) : [];
    if (seen || starts) seen = count;
    yield { type: "events", events };

    if (status.saved) break;
    if (events.length) quietPolls = 0;
    await (hasExpired(clock, status) ? readLiveRun(context) : clock.sleep(quietPolls < 8 ? POLL_MS : QUIET_POLL_MS));
  }
  const missed = !seen || !status.saved;
  yield { type: "end", thread: await context.threads.read(), outcome: status.outcome ?? "finished", missed };
}
