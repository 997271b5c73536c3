import type { HistoryPage } from "../../client/index.ts";
import { type MessageView, viewOf } from "../../wire/messages.ts";
import { imagesIn } from "./attachments.ts";

/** Entries read at a time. */
export const PAGE = 50;

/** Entries held at a time, whatever the log's length. */
export const MAX_ENTRIES = 200;

export interface Entry {
  position: number;
  /** The JSON as it is stored. */
  line: string;
  view: MessageView | null;
  images: string[];
}

/** The stretch of a log that is on the page. */
export interface Span {
  first: number;
  entries: Entry[];
  /** The whole log's length. */
  count: number;
}

type Page = Omit<HistoryPage<string>, "version">;

export const endOf = ({ first, entries }: Span): number => first + entries.length;

export function spanOf({ first, entries, count }: Page): Span {
  const parsed = entries.map((line, index) => {
    const value: unknown = JSON.parse(line);
    return { position: first + index, line, view: viewOf(value), images: imagesIn(value) };
  });
  return { first, entries: parsed, count };
}

/** Adds what `page` has just before or after the span, and lets go of entries at the other end. */
export function extended(span: Span, page: Page): Span {
  const count = Math.max(span.count, page.count);
  if (page.first > endOf(span) || page.first + page.entries.length < span.first) return { ...span, count };
  const { entries } = spanOf(page);
  const before = entries.filter(({ position }) => position < span.first);
  const all = [...before, ...span.entries, ...entries.filter(({ position }) => position >= endOf(span))];
  const kept = before.length ? all.slice(0, MAX_ENTRIES) : all.slice(-MAX_ENTRIES);
  return { first: kept[0]?.position ?? span.first, entries: kept, count };
}
