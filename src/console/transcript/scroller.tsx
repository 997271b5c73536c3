import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Workspace } from "../../client/index.ts";
import { Loading } from "../parts/status.tsx";
import type { Feed } from "./feed.ts";
import { Message } from "./message.tsx";
import { rowsOf } from "./rows.ts";
import { type Keeper, nearEnds } from "./scroll.ts";
import { endOf, MAX_ENTRIES, type Span } from "./span.ts";

interface ScrollerProps {
  span: Span;
  feed: Feed;
  keeper: Keeper;
  workspace: Workspace;
  /** The position to mark and to start at. */
  at?: number;
  onFork?: (entries: number) => void;
}

/** The span's rows. Coming near either end of them reads the next page on that side. */
export function Scroller({ span, feed, keeper, workspace, at, onFork }: ScrollerProps): VNode {
  const ref = useRef<HTMLElement>(null);
  const rows = useMemo(() => rowsOf(span.entries), [span.entries]);
  const holdsEnd = endOf(span) === span.count;

  function readOn(scroller: HTMLElement): void {
    const { earlier, later } = nearEnds(scroller);
    // A full span that is near both its ends would swing between them for ever.
    if (earlier && later && span.entries.length === MAX_ENTRIES) return;
    if (earlier) void feed.extend("earlier");
    if (later) void feed.extend("later");
  }

  /** What the reader unfolds stays under the pointer, and does not move up with the end. */
  function holdStill({ target }: MouseEvent): void {
    if ((target as Element).closest("summary, .more, [aria-pressed]")) keeper.isPinned = false;
  }

  useLayoutEffect(() => {
    const scroller = ref.current as HTMLElement;
    scroller.querySelector("[aria-current=true]")?.scrollIntoView({ block: "start" });
    // So that the keys scroll at once, unless they are being used in the list of sessions.
    if (document.activeElement === document.body) scroller.focus();
    const observer = new ResizeObserver(() => keeper.restore(scroller));
    for (const box of [scroller, ...scroller.children]) observer.observe(box);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    keeper.holdsEnd = holdsEnd;
    keeper.restore(ref.current as HTMLElement);
    readOn(ref.current as HTMLElement);
  }, [span]);

  return (
    <section
      ref={ref}
      class="transcript scrolls"
      aria-label="Transcript"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
      tabIndex={0}
      onScroll={({ currentTarget }) => keeper.note(currentTarget) && readOn(currentTarget)}
      onClickCapture={holdStill}
    >
      <div class="rows">
        {span.first > 0 && <Loading />}
        {rows.map((row) => (
          <Message key={row.entry.position} {...{ row, workspace, at, onFork }} />
        ))}
        {!holdsEnd && <Loading />}
      </div>
    </section>
  );
}
