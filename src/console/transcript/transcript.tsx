import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Session } from "../../client/index.ts";
import { Action } from "../parts/icon.tsx";
import { countOf } from "../parts/measures.tsx";
import { Empty, Failure, Loading } from "../parts/status.tsx";
import { address, go, hrefWith } from "../state/address.ts";
import { inForeground } from "../state/query.ts";
import type { AttachmentSource } from "./attachment.tsx";
import { openFeed } from "./feed.ts";
import { Scroller, ScrollKeeper } from "./scroller.tsx";

/** `onJump` gets a position, or nothing for the end. */
function Footer({ count, onJump }: { count: number; onJump(position?: number): void }): VNode {
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    onJump(Number(new FormData(event.target as HTMLFormElement).get("position")));
  }

  return (
    <footer class="bar">
      <span class="clipped hint" role="status">
        {countOf(count)} {count === 1 ? "entry" : "entries"}
      </span>
      <form onSubmit={submit}>
        <input
          name="position"
          type="number"
          min={0}
          max={count - 1}
          required
          aria-label="Go to entry"
          placeholder="Go to #"
        />
      </form>
      <div class="actions labelled">
        <Action icon="start" label="First" onClick={() => onJump(0)} />
        <Action icon="end" label="Latest" onClick={() => onJump()} />
      </div>
    </footer>
  );
}

interface TranscriptProps {
  session: Session;
  isMissing: boolean;
  /** Forks the session with this many entries. */
  onFork?: (entries: number) => void;
}

function Opened({ session, isMissing, onFork, onJump }: TranscriptProps & { onJump(at?: number): void }): VNode {
  const [at, keeper, feed] = useMemo(() => {
    const { at: given = "", log } = address.get();
    const at = /^\d{1,15}$/.test(given) ? Number(given) : undefined;
    const keeper = new ScrollKeeper();
    keeper.isPinned = at === undefined;
    return [at, keeper, openFeed(session.history(log).raw, at, () => keeper.isPinned)] as const;
  }, []);
  const { span, error } = feed.state.use();
  const isWatched = inForeground.use();
  const [attempt, setAttempt] = useState(0);

  useLayoutEffect(() => {
    const stop = new AbortController();
    if (isWatched) void feed.run(stop.signal);
    return () => stop.abort();
  }, [isWatched, attempt]);

  const attachments: AttachmentSource = {
    read: session.attachments.read,
    urlOf: async (reference) => (await session.attachments.links([reference], { expiresIn: 600 }))[0]?.url,
  };
  const title = isMissing ? "There is no such session" : "No messages yet";
  return (
    <>
      {!span && !error && <Loading />}
      {span?.count === 0 && <Empty icon="chat" title={title} hint="Entries appear here as they are written." />}
      {!!span?.count && <Scroller {...{ span, feed, keeper, at, onFork, attachments }} workspace={session.files} />}
      {error !== undefined && <Failure error={error} retry={() => setAttempt(attempt + 1)} />}
      {!!span?.count && <Footer count={span.count} onJump={onJump} />}
    </>
  );
}

/** A log as a conversation, opened where the address says. */
export function Transcript(props: TranscriptProps): VNode {
  const [visit, setVisit] = useState(0);

  function jump(position?: number): void {
    const at = position?.toString();
    // The reader may have scrolled far from the place that the address still names.
    if (at === address.get().at) setVisit(visit + 1);
    else go(hrefWith({ at }));
  }

  return <Opened key={visit} {...props} onJump={jump} />;
}
