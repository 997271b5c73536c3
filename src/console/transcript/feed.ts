import { useLayoutEffect, useState } from "preact/hooks";
import type { HistoryWindow, RawLog } from "../../client/index.ts";
import { mayPass, POLL_MS, refresh, useIsLive } from "../state/query.ts";
import { type Signal, signal } from "../state/signal.ts";
import { endOf, extended, MAX_ENTRIES, PAGE, type Span, spanOf } from "./span.ts";

/** Entries that arrive within this time are shown together. */
const BATCH_MS = 30;

/** A span of a log, kept in step with it. */
export interface Feed {
  state: Signal<{ span?: Span; error?: unknown }>;
  /** Reads the span if there is none yet, and follows the log until the signal aborts or there is an error. */
  run(signal: AbortSignal): Promise<void>;
  /** Reads one more page on that side, if there is one. */
  extend(side: "earlier" | "later"): Promise<void>;
}

/** Opens around position `at`, or at the end. `isPinned` says whether the reader is at the end and moves with it. */
export function openFeed(log: Pick<RawLog, "read" | "follow">, at: number | undefined, isPinned: () => boolean): Feed {
  const state: Feed["state"] = signal({});
  /** Where following goes on from; undefined when the span must be read anew. */
  let cursor: string | undefined;
  /** Rises with each new reading, so that a page asked for before a splice is not joined to a span from after it. */
  let reading = 0;
  /** The reading that a page is on its way for. */
  let extending: number | undefined;

  function windowNow(): HistoryWindow {
    const { span } = state.get();
    if (span) return isPinned() ? { last: PAGE } : { from: span.first, limit: Math.max(PAGE, span.entries.length) };
    return at === undefined ? { last: PAGE } : { from: Math.max(0, at - PAGE / 2), limit: PAGE };
  }

  async function read(signal: AbortSignal): Promise<void> {
    let page = await log.read(windowNow());
    if (!page.entries.length && page.count) page = await log.read({ last: PAGE });
    if (signal.aborted) return;
    reading++;
    cursor = page.version;
    state.set({ span: spanOf(page) });
  }

  function add(entries: string[], count: number): void {
    const { span } = state.get();
    if (!span || !entries.length) return;
    // What someone is reading further up is not pushed out.
    const hasRoom = isPinned() || span.entries.length + entries.length <= MAX_ENTRIES;
    state.set({
      ...state.get(),
      span: extended(span, { first: count - entries.length, entries: hasRoom ? entries : [], count }),
    });
  }

  /** Returns when the log was spliced, or grows so fast that reading its end is quicker than taking every entry. */
  async function follow(signal: AbortSignal): Promise<void> {
    const batch: string[] = [];
    let count = 0;
    const flush = (): void => add(batch.splice(0), count);
    for await (const event of log.follow({ after: cursor, signal })) {
      if (event.type === "reset" || batch.length === MAX_ENTRIES) {
        batch.length = 0;
        cursor = undefined;
        // Branches, files and matches may have changed with it.
        if (event.type === "reset") refresh();
        return;
      }
      if (batch.push(event.entry) === 1) setTimeout(flush, BATCH_MS);
      count = event.position + 1;
      cursor = event.cursor;
    }
  }

  const fail = (error: unknown): void => state.set({ ...state.get(), error });

  return {
    state,
    async run(signal) {
      if (state.get().error) cursor = undefined;
      state.set({ span: state.get().span });
      const failUnlessStopped = (error: unknown): unknown => signal.aborted || fail(error);
      while (!signal.aborted && !state.get().error)
        await (cursor === undefined ? read : follow)(signal).catch(failUnlessStopped);
    },
    async extend(side) {
      const { span, error } = state.get();
      if (!span || error || extending === reading) return;
      const from = side === "earlier" ? Math.max(0, span.first - PAGE) : endOf(span);
      const limit = side === "earlier" ? span.first - from : Math.min(PAGE, span.count - from);
      if (limit <= 0) return;
      const asked = reading;
      extending = asked;
      const page = await log.read({ from, limit }).catch(fail);
      if (asked !== reading) return;
      extending = undefined;
      if (page) state.set({ ...state.get(), span: extended(state.get().span ?? span, page) });
    },
  };
}

/** Runs the feed while the tab is in use, and starts it again after a failure that may pass. */
export function useFeed(feed: Feed): { span?: Span; error?: unknown; retry(): void } {
  const { span, error } = feed.state.use();
  const isLive = useIsLive();
  const [attempt, setAttempt] = useState(0);
  const retry = (): void => setAttempt((earlier) => earlier + 1);

  useLayoutEffect(() => {
    const stop = new AbortController();
    if (isLive) void feed.run(stop.signal);
    return () => stop.abort();
  }, [isLive, attempt]);

  useLayoutEffect(() => {
    const timer = isLive && mayPass(error) ? setTimeout(retry, POLL_MS.afterFailure) : undefined;
    return () => clearTimeout(timer);
  }, [isLive, error]);

  return { span, error, retry };
}
