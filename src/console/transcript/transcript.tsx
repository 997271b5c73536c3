import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Session } from "../../client/index.ts";
import { Empty, Failure, Loading } from "../parts/status.tsx";
import { go, hrefWith, place } from "../state/place.ts";
import { inForeground } from "../state/query.ts";
import { openFeed } from "./feed.ts";
import { Footer } from "./footer.tsx";
import { keepPlace } from "./scroll.ts";
import { Scroller } from "./scroller.tsx";

interface TranscriptProps {
  session: Session;
  isMissing: boolean;
  /** Forks the session with this many entries. */
  onFork?: (entries: number) => void;
}

function Opened({ session, isMissing, onFork, onJump }: TranscriptProps & { onJump(at?: number): void }): VNode {
  const [at, keeper, feed] = useMemo(() => {
    const { at: given = "", log } = place.get();
    const at = /^\d{1,15}$/.test(given) ? Number(given) : undefined;
    const keeper = keepPlace(at === undefined);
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

  const title = isMissing ? "There is no such session" : "No messages yet";
  return (
    <>
      {!span && !error && <Loading />}
      {span?.count === 0 && <Empty icon="chat" title={title} hint="Entries appear here as they are written." />}
      {!!span?.count && <Scroller {...{ span, feed, keeper, at, onFork }} workspace={session.files} />}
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
    if (at === place.get().at) setVisit(visit + 1);
    else go(hrefWith({ at }));
  }

  return <Opened key={visit} {...props} onJump={jump} />;
}
