// A page reloads in two requests, and a run may end between them. So a run notes who has yet to see its end, and only
// they are sent a reply that is already saved. For any other page that would fire `onFinish` again.
import type { UIMessage, UIMessageChunk } from "ai";
import { noteViewer, withFollower } from "../runs/audience.ts";
import type { RunContext } from "../runs/context.ts";
import { atRest, watchRun } from "../runs/follow.ts";
import { type PageQuery, readPage } from "../runs/long/pages.ts";
import type { Updates } from "../runs/protocol.ts";
import type { ThreadQuery } from "../runs/thread/log.ts";
import type { Audience } from "../runs/thread/values.ts";

type ChatContext = RunContext<UIMessage, UIMessageChunk, never>;

/** For how long a saved reply is sent: a minute, and another for clocks that disagree. */
const RECENT_MS = 120_000;

/** A host may also load a thread for itself, any number of times. */
const MOST_LOADS = 3;

/** Whether a load needs no note. One that comes after a browser has left would have to win it against the holder. */
const isCovered = ({ left, loads = 0 }: Audience = {}): boolean => left === true || loads >= MOST_LOADS;

const served = (audience: Audience): Audience => ({
  ...audience,
  loads: Math.max((audience.loads ?? 0) - 1, 0),
  left: false,
});

export async function loadThread(
  context: ChatContext,
  page?: PageQuery,
  query?: ThreadQuery,
): ReturnType<typeof readPage<UIMessage, UIMessageChunk, never>> {
  const loaded = await readPage(context, page, query);
  const { thread } = loaded;
  const { lease, audience } = thread;
  // A page that scrolls back has its stream already.
  if (!lease || page?.before || isCovered(audience?.value)) return loaded;
  const noted = await noteViewer(
    context,
    (now, values) =>
      values.lease?.value.run === lease.value.run && !isCovered(now)
        ? withFollower({ ...now, loads: (now.loads ?? 0) + 1 })
        : undefined,
    thread,
  );
  // The run may have ended meanwhile.
  return noted === false ? readPage(context, page, query) : loaded;
}

/** Null if the page has nothing more to get. */
export async function resumeThread(context: ChatContext): Promise<Updates<UIMessage, UIMessageChunk, never> | null> {
  const { thread, live } = await watchRun(context, { note: served, last: 1 });
  if (live) return live;
  const { audience, last, messages } = thread;
  const isOwed = audience?.value.loads || audience?.value.left;
  const isRecent = context.clock.now() - (last?.value.endedAt ?? 0) < RECENT_MS;
  if (!isOwed || !isRecent || messages.at(-1)?.role !== "assistant") return null;
  await noteViewer(context, (now, values) => (values.lease ? undefined : served(now)), thread);
  return atRest<UIMessage, UIMessageChunk, never>(thread);
}

/** A holder says so in a commit that it makes anyway, since one more would hold up the page that reloads. */
export async function noteLeaving(context: ChatContext): Promise<void> {
  if (await context.recordLeaving?.()) return;
  await noteViewer(context, (audience) => (audience.left ? undefined : { ...audience, left: true }));
}
