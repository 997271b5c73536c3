import type { HistoryPage } from "../../client/index.ts";
import { referencesIn } from "../../contract/attachments.ts";
import { labelsIn } from "../../wire/file-labels.ts";
import { fieldsOf, type MessageSteps, stepsOf } from "../../wire/messages.ts";
import { parseSpelled } from "../text/json.ts";

/** Entries read at a time. */
export const PAGE = 50;

/** Entries held at a time, whatever the log's length. */
export const MAX_ENTRIES = 200;

export interface Entry {
  position: number;
  /** The JSON as it is stored. */
  line: string;
  message: MessageSteps | null;
  id?: string;
  /** The labels under which its reply changed files. */
  labels: string[];
  /** As a chat adapter marks the last message of a turn that did not finish. */
  outcome?: "stopped" | "failed";
  /** The references to attachments, anywhere in it. */
  attachments: string[];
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

function entryOf(line: string, position: number): Entry {
  const value = parseSpelled(line);
  const { id, metadata } = fieldsOf(value);
  const { outcome } = fieldsOf(fieldsOf(metadata).haversack);
  return {
    position,
    line,
    message: stepsOf(value),
    id: typeof id === "string" && id ? id : undefined,
    labels: labelsIn(value),
    outcome: outcome === "stopped" || outcome === "failed" ? outcome : undefined,
    attachments: [...new Set(referencesIn(line))],
  };
}

export function spanOf({ first, entries, count }: Page): Span {
  return { first, entries: entries.map((line, index) => entryOf(line, first + index)), count };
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
