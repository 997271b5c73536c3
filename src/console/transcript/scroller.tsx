import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Branch } from "../../client/index.ts";
import type { RowSettings } from "../message/message.tsx";
import { Loading } from "../parts/status.tsx";
import type { Feed } from "./feed.ts";
import { markWords, reveal } from "./marks.ts";
import { RowList } from "./row-list.tsx";
import { endOf, MAX_ENTRIES, type Span } from "./span.ts";

/** How near an end of the content, in screens, counts as about to reach it. */
const NEAR_SCREENS = 1.5;

const roomBelow = (scroller: HTMLElement): number => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;

/** Keeps the reader's place while rows come and go around it and pictures load. Safari does not do that by itself. */
export class ScrollKeeper {
  /** Whether the view is at the log's end, and so moves with it. */
  isPinned = false;
  /** Whether the last row is the log's last. */
  holdsEnd = false;
  /** The rows from the top of the view down, with where each was. The first may be gone after a change. */
  #anchors: [row: HTMLElement, top: number][] = [];
  #scrollTop = -1;

  /** Call after the content has changed. */
  restore(scroller: HTMLElement): void {
    const [row, top = 0] = this.#anchors.find(([row]) => row.isConnected) ?? [];
    const wanted = this.isPinned ? scroller.scrollHeight : row && row.offsetTop - top;
    // Setting it needlessly would stop a smooth scroll.
    if (wanted !== undefined && Math.abs(wanted - this.#scrollTop) >= 1) scroller.scrollTop = wanted;
    this.#remember(scroller);
  }

  /** Call after the reader has scrolled. False if it was only `restore` that moved the view. */
  noteScroll(scroller: HTMLElement): boolean {
    if (scroller.scrollTop === this.#scrollTop) return false;
    this.isPinned = false;
    this.#remember(scroller);
    return true;
  }

  #remember(scroller: HTMLElement): void {
    const top = scroller.scrollTop;
    this.#scrollTop = top;
    this.isPinned ||= this.holdsEnd && roomBelow(scroller) < 8;
    const rows = [...scroller.querySelectorAll("article")].filter((row) => row.offsetTop + row.offsetHeight > top);
    this.#anchors = rows.map((row) => [row, row.offsetTop - top]);
  }
}

interface ScrollerProps extends RowSettings {
  span: Span;
  feed: Feed;
  keeper: ScrollKeeper;
  /** Those that hang on the log itself. */
  branches?: Branch[];
}

/** The span's rows. Coming near either end of them reads the next page on that side. */
export function Scroller({ span, feed, keeper, ...settings }: ScrollerProps): VNode {
  const ref = useRef<HTMLElement>(null);
  const holdsEnd = endOf(span) === span.count;

  function readOn(scroller: HTMLElement): void {
    const near = NEAR_SCREENS * scroller.clientHeight;
    const [earlier, later] = [scroller.scrollTop < near, roomBelow(scroller) < near];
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
    const { sought = [] } = settings;
    const match = markWords(scroller, sought);
    if (match) reveal(match, scroller);
    const marker = new MutationObserver(() => markWords(scroller, sought));
    if (sought.length) marker.observe(scroller, { subtree: true, childList: true, characterData: true });
    // So that the keys scroll at once, unless they are being used in the list of sessions.
    if (document.activeElement === document.body) scroller.focus();
    const observer = new ResizeObserver(() => keeper.restore(scroller));
    for (const box of [scroller, ...scroller.children]) observer.observe(box);
    return () => {
      observer.disconnect();
      marker.disconnect();
    };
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
      onScroll={({ currentTarget }) => keeper.noteScroll(currentTarget) && readOn(currentTarget)}
      onClickCapture={holdStill}
    >
      <div class="rows">
        {span.first > 0 && <Loading />}
        <RowList span={span} {...settings} />
        {!holdsEnd && <Loading />}
      </div>
    </section>
  );
}
