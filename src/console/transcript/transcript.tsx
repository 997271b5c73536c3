import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Branch, RawLog } from "../../client/index.ts";
import { BranchLinks } from "../branches/links.tsx";
import type { RowSettings } from "../message/message.tsx";
import { Action } from "../parts/icon.tsx";
import { entriesOf } from "../parts/measures.tsx";
import { Empty, Failure, Loading } from "../parts/status.tsx";
import { address, go, hrefWith } from "../state/address.ts";
import { signal } from "../state/signal.ts";
import { openFeed, useFeed } from "./feed.ts";
import { Scroller, ScrollKeeper } from "./scroller.tsx";

const visits = signal(0);

/** Opens the transcript anew at this address. The reader may have scrolled far from the place that it still names. */
export function openAt(href: string): void {
  if (href === location.hash) visits.set(visits.get() + 1);
  else go(href);
}

const jump = (position?: number): void => openAt(hrefWith({ at: position?.toString(), find: undefined }));

function Footer({ count }: { count: number }): VNode {
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    jump(Number(new FormData(event.target as HTMLFormElement).get("position")));
  }

  return (
    <footer class="bar">
      <span class="clipped hint" role="status">
        {entriesOf(count)}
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
        <Action icon="start" label="First" onClick={() => jump(0)} />
        <Action icon="end" label="Latest" onClick={() => jump()} />
      </div>
    </footer>
  );
}

interface TranscriptProps extends RowSettings {
  log: RawLog;
  isMissing: boolean;
  /** Those that hang on the log itself. */
  branches: Branch[];
}

function Opened({ log, isMissing, branches, ...settings }: TranscriptProps): VNode {
  const [at, sought, keeper, feed] = useMemo(() => {
    const { at: given = "", find = "" } = address.get();
    const at = /^\d{1,15}$/.test(given) ? Number(given) : undefined;
    const keeper = new ScrollKeeper();
    keeper.isPinned = at === undefined;
    return [at, find.split(/\s/).filter(Boolean), keeper, openFeed(log, at, () => keeper.isPinned)] as const;
  }, []);
  const { span, error, retry } = useFeed(feed);
  const title = isMissing ? "There is no such session" : "No messages yet";
  return (
    <>
      {!span && !error && <Loading />}
      {span?.count === 0 && branches.length > 0 && <BranchLinks branches={branches} goesOn={false} />}
      {span?.count === 0 && <Empty icon="chat" title={title} hint="Entries appear here as they are written." />}
      {!!span?.count && <Scroller {...settings} {...{ span, feed, keeper, at, sought, branches }} />}
      {error !== undefined && <Failure error={error} retry={retry} />}
      {!!span?.count && <Footer count={span.count} />}
    </>
  );
}

/** A log as a conversation, opened where the address says. */
export function Transcript(props: TranscriptProps): VNode {
  const { at, find } = address.use();
  return <Opened key={`${visits.use()} ${at} ${find}`} {...props} />;
}
