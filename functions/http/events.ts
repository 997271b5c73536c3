import { toBytes } from "../../src/contract/bytes.ts";
import { EMPTY_VERSION, type FollowEvent, type RawLog } from "../../src/contract/history.ts";
import { parseVersion } from "../../src/log/format/version.ts";
import type { Exchange } from "../exchange.ts";
import { content, type Reply } from "./answers.ts";
import { problemOf, publicError } from "./problem.ts";

const CHECK_MS = 200;
const HEARTBEAT_MS = 10_000;

/** Enough for the poll that may be under way: the whole ring, and a few chunks. */
const SPARE_SUBREQUESTS = 20;

function frameOf(event: FollowEvent<string>): string {
  const data =
    event.type === "entry" ? `{"position":${event.position},"entry":${event.entry}}` : `{"count":${event.count}}`;
  return `id: ${event.cursor}\nevent: ${event.type}\ndata: ${data}\n\n`;
}

/** A log's changes as server-sent events. The stream ends by itself in time, and the follower connects again. */
export async function followResponse(
  exchange: Exchange,
  log: RawLog,
  expiresAt = Number.POSITIVE_INFINITY,
): Promise<Reply<200, "text/event-stream">> {
  const given = exchange.request.headers.get("Last-Event-ID") || exchange.url.searchParams.get("after");
  // Refused while there is still a status to say so, which stops an EventSource from trying again.
  if (given !== null) parseVersion(given);
  // "From now" becomes a cursor at once, so that a follower that has seen no entry yet can still resume.
  const after = given ?? (await log.stat())?.version ?? EMPTY_VERSION;
  const stop = new AbortController();
  const events = log.follow({ after, signal: stop.signal })[Symbol.asyncIterator]();
  let timer: ReturnType<typeof setInterval>;
  let cancelled = false;

  function stopIfDue(): void {
    if (Date.now() >= expiresAt || exchange.subrequestsLeft() < SPARE_SUBREQUESTS) stop.abort();
  }

  /** The next frame, and whether it is the last. */
  async function nextFrame(): Promise<[string, boolean]> {
    try {
      const next = stop.signal.aborted ? undefined : await events.next();
      stopIfDue();
      return !next || next.done || Date.now() >= expiresAt ? ["", true] : [frameOf(next.value), false];
    } catch (error) {
      exchange.trace.error = error;
      return [`retry: 5000\nevent: problem\ndata: ${JSON.stringify(problemOf(publicError(error)))}\n\n`, true];
    }
  }

  async function finish(): Promise<void> {
    clearInterval(timer);
    stop.abort();
    await events.return?.();
  }

  const body = new ReadableStream<Uint8Array>({
    start(controller) {
      controller.enqueue(toBytes(`retry: 100\n${given === null ? `id: ${after}\n` : ""}event: ready\ndata: {}\n\n`));
      let ticks = 0;
      timer = setInterval(() => {
        stopIfDue();
        if (stop.signal.aborted) clearInterval(timer);
        else if (++ticks % (HEARTBEAT_MS / CHECK_MS) === 0) controller.enqueue(toBytes(":\n\n"));
      }, CHECK_MS);
    },
    async pull(controller) {
      const [frame, isLast] = await nextFrame();
      if (cancelled) return;
      if (frame) controller.enqueue(toBytes(frame));
      if (!isLast) return;
      controller.close();
      await finish();
    },
    cancel() {
      cancelled = true;
      return finish();
    },
  });
  return content(200, "text/event-stream", body, {
    "Cache-Control": "no-store, no-transform",
    "X-Accel-Buffering": "no",
  });
}
