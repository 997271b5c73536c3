import { streamFrom } from "../../wire/streams.ts";
import { noteViewer, withFollower } from "./audience.ts";
import type { RunContext } from "./context.ts";
import { type PageQuery, readPage } from "./long/pages.ts";
import { FOLLOWED_MS, paceAt } from "./pace.ts";
import type { Message, ThreadContent, Update, Updates } from "./protocol.ts";
import type { RunState, Thread } from "./thread/log.ts";
import { readSettled, recover } from "./thread/settle.ts";
import type { Audience } from "./thread/values.ts";

/** Updates for a viewer that has no run to see, only the thread as it is. */
export function atRest<M, E, X>(thread: ThreadContent<M, X>): Updates<M, E, X> {
  return new ReadableStream({
    start(viewer) {
      viewer.enqueue({ type: "end", thread, outcome: "finished", missed: true });
      viewer.close();
    },
  });
}

interface Arrival<M, E, X> {
  /** The thread with its whole journal, if it has just been read. */
  thread?: Thread<M, E, X>;
  /** What else the viewer changes when it first announces itself. */
  note?(audience: Audience): Audience;
}

/** Replays a run from its journal and follows it to its end. It yields on every poll, so that it can be left at any time. */
export async function* follow<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  run: string,
  { thread, note = (audience) => audience }: Arrival<M, E, X> = {},
): AsyncGenerator<Update<M, E, X>> {
  const { clock, log } = context;
  const began = clock.now();
  const first = thread ?? (await readSettled(context, { journalFrom: 0 }));
  // safeguard: same-run
  const isLive = ({ lease }: RunState<E>): boolean => lease?.value.run === run;
  const starts = isLive(first);
  if (starts) yield { type: "start", thread: first };
  let state: RunState<E> = first;
  let seen = 0;
  for (let announcedAt: number | undefined; isLive(state); state = await log.poll(seen)) {
    if (announcedAt === undefined || clock.now() - announcedAt > FOLLOWED_MS * 0.75) {
      const change = announcedAt === undefined ? note : (audience: Audience): Audience => audience;
      announcedAt = clock.now();
      const announce = noteViewer(
        context,
        (audience, now) => (now.lease?.value.run === run ? withFollower(change(audience)) : undefined),
        state,
      );
      context.defer(announce);
    }
    const { events } = state.journal;
    seen += events.length;
    yield { type: "events", events: starts ? events : [] };
    if (state.lease?.lapsed) await recover(context);
    else await clock.sleep(paceAt(clock.now() - began).follow);
  }
  const last = state.last?.value.run === run ? state.last.value : undefined;
  const isWhole = starts && !state.lease && last?.isRecorded && state.journal.count > 0;
  if (isWhole) yield { type: "events", events: state.journal.events };
  const outcome = last?.outcome ?? (state.last ? "finished" : "failed");
  yield { type: "end", thread: await log.read({ from: first.first }), outcome, missed: !isWhole };
}

/** A replica of format 1 is running. Its events are not shown, and the viewer gets the thread once it has ended. */
async function* outwait<M extends Message, E, X>(context: RunContext<M, E, X>): AsyncGenerator<Update<M, E, X>> {
  const { clock } = context;
  for (const began = clock.now(); ; yield { type: "events", events: [] }) {
    await clock.sleep(2 * paceAt(clock.now() - began).follow);
    const thread = await readSettled(context);
    if (!thread.oldRun) return yield { type: "end", thread, outcome: "finished", missed: true };
  }
}

/** The thread, or at least its `last` messages, and its live run from the start if it has one. */
export async function watchRun<M extends Message, E, X>(
  context: RunContext<M, E, X>,
  { note, last }: Pick<Arrival<M, E, X>, "note"> & Pick<PageQuery, "last"> = {},
): Promise<{ thread: Thread<M, E, X>; live?: Updates<M, E, X> }> {
  const { thread } = await readPage(context, { last }, { journalFrom: 0 });
  if (thread.lease) return { thread, live: streamFrom(follow(context, thread.lease.value.run, { thread, note })) };
  return { thread, live: thread.oldRun && streamFrom(outwait(context)) };
}
