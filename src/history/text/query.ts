import { HaversackError } from "../../contract/errors.ts";
import type { HistoryMatch, TextQuery } from "../../contract/history.ts";
import { checkInteger, checkLimit, type Limits } from "../../contract/limits.ts";
import { literalFinder } from "../../wire/literal.ts";
import { excerpt } from "../../wire/text.ts";
import { BETWEEN_VALUES, type Readable, readableOf } from "./readable.ts";

const DEFAULT_MATCHES = 20;
const MAX_MATCHES = 200;
const PREVIEW_LENGTH = 200;

/** Each costs a pass over the text. A longer query is a passage that was pasted, and is taken as one phrase. */
const MAX_TERMS = 32;

/** A phrase, whose quotes stand at the edges of words or which is not closed yet; or else a word. */
const TERM = /["\u201c-\u201e]([^"\u201c-\u201e]+)(?:["\u201c\u201d](?=\s|$)|$)|\S+/g;

/** A match, less its place. */
export type Hit = Omit<HistoryMatch, "position">;

type Highlights = NonNullable<HistoryMatch["highlights"]>;

/** A search's text and limit, checked. */
export interface Query {
  limit: number;
  find(readable: Readable): Hit | undefined;
  findInEntry(line: string): Hit | undefined;
}

interface Term {
  length: number;
  indexIn(text: string): number;
}

const singleSpaced = (text: string): string => text.replace(/\s{2,}|[^\S ]/g, " ");

function termsIn(text: string): string[] {
  const terms = Array.from(text.matchAll(TERM), ([word, phrase]) => phrase?.trim() || word);
  return (terms.length > MAX_TERMS ? [text.trim()] : [...new Set(terms)]).map(singleSpaced);
}

/** The part of one value that lies around a match. */
function previewAt(text: string, index: number, length: number): string {
  const from = index && text.lastIndexOf(BETWEEN_VALUES, index - 1) + 1;
  const end = text.indexOf(BETWEEN_VALUES, index + length);
  const value = text.slice(from, end < 0 ? undefined : end);
  const lead = Math.max((PREVIEW_LENGTH - length) >> 1, 0);
  const start = Math.max(Math.min(index - from - lead, value.length - PREVIEW_LENGTH), 0);
  // A copy, because a slice would keep the whole text in memory.
  return structuredClone(excerpt(value, start, start + PREVIEW_LENGTH).toWellFormed());
}

function highlightsIn(preview: string, terms: readonly Term[]): Highlights {
  const found: Highlights = [];
  for (const { length, indexIn } of terms) {
    for (let end = 0, at = indexIn(preview); at >= 0; at = indexIn(preview.slice(end))) {
      end += at + length;
      found.push({ start: end - length, end });
    }
  }
  const merged: Highlights = [];
  for (const next of found.sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && next.start <= last.end) last.end = Math.max(last.end, next.end);
    else merged.push(next);
  }
  // A term may be longer than the preview, which then begins with it.
  return merged.length ? merged : [{ start: 0, end: preview.length }];
}

export function parseQuery({ text, limit = DEFAULT_MATCHES }: TextQuery, limits: Limits): Query {
  if (typeof text !== "string" || text.trim() === "")
    throw new HaversackError("invalid_pattern", "The search text is empty.");
  checkLimit(limits, "patternLength", text.length, "The search text");
  checkInteger("limit", limit, 1);
  const sought = termsIn(text.normalize("NFC"));
  const terms = sought.map((term): Term => ({ length: term.length, indexIn: literalFinder(term) }));
  const hasPhrase = sought.some((term) => term.includes(" "));
  const words = sought.flatMap((term) => term.split(" ")).slice(0, MAX_TERMS);
  const wordFinders = words.map((word) => literalFinder(word));
  // JSON can hide these characters only behind \u, so most lines are ruled out without being parsed.
  const sourceFinders = wordFinders.filter((_, index) => /^[\w.,:;@#-]+$/.test(words[index] as string));

  function find({ text: whole, ...message }: Readable): Hit | undefined {
    if (wordFinders.some((indexIn) => indexIn(whole) < 0)) return undefined;
    // A phrase is found across the end of a line.
    const text = hasPhrase ? singleSpaced(whole) : whole;
    const places = terms.map(({ indexIn }) => indexIn(text));
    if (places.includes(-1)) return undefined;
    const preview = previewAt(text, places[0] as number, (terms[0] as Term).length);
    return { ...message, preview, highlights: highlightsIn(preview, terms) };
  }

  return {
    limit: Math.min(limit, MAX_MATCHES),
    find,
    findInEntry: (line) =>
      !line.includes("\\u") && sourceFinders.some((indexIn) => indexIn(line) < 0) ? undefined : find(readableOf(line)),
  };
}
