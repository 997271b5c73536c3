import { HaversackError } from "../contract/errors.ts";
import type { HistoryMatch, HistoryMatches, TextQuery } from "../contract/history.ts";
import { checkInteger, checkLimit, type Limits } from "../contract/limits.ts";
import type { LogFolder } from "../log/folder.ts";
import { entriesIn } from "../log/format/block.ts";
import { pieceSize, spansOf } from "../log/format/sequence.ts";
import { cursorsOf } from "../wire/cursor.ts";
import { stringsIn } from "../wire/json-parts.ts";
import { literalFinder } from "../wire/literal.ts";
import { excerpt } from "../wire/text.ts";
import { readBlocks, withHead } from "./read.ts";

const DEFAULT_MATCHES = 20;
const MAX_MATCHES = 200;
const PREVIEW_LENGTH = 200;

/** One call stops after reading about this much, and hands back a cursor. */
export const SEARCH_BYTES = 16 * 1024 * 1024;

/** Rounds grow, so that a recent match costs one small read and an old one few round trips. */
const FIRST_ROUND_BYTES = 128 * 1024;

/** Gives a preview of the first match in an entry, if there is one. */
export type Finder = (line: string) => string | undefined;

/** No script stacks this many marks on a letter, and normalising takes the square of their number. */
const MARK_PILE = /(?<!\p{M})\p{M}{256}/u;

const normalised = (text: string): string =>
  text.length > 4096 && MARK_PILE.test(text) ? text : text.normalize("NFC");

export function parseQuery(query: TextQuery, limits: Limits): { find: Finder; limit: number } {
  const { text, limit = DEFAULT_MATCHES } = query;
  if (typeof text !== "string" || text === "") throw new HaversackError("invalid_pattern", "The search text is empty.");
  checkLimit(limits, "patternLength", text.length, "The search text");
  checkInteger("limit", limit, 1);
  const sought = text.normalize("NFC");
  const indexIn = literalFinder(sought);
  // JSON can hide these characters only behind \u, so most lines are ruled out without being parsed.
  const showsInSource = /^[\w .,:;@#-]+$/.test(text);
  const find: Finder = (line) => {
    if (showsInSource && !line.includes("\\u") && indexIn(line) < 0) return undefined;
    for (const raw of stringsIn(line)) {
      const value = normalised(raw);
      const index = indexIn(value);
      if (index < 0) continue;
      const lead = Math.max((PREVIEW_LENGTH - sought.length) >> 1, 0);
      const start = Math.max(Math.min(index - lead, value.length - PREVIEW_LENGTH), 0);
      return excerpt(value, start, start + PREVIEW_LENGTH).toWellFormed();
    }
    return undefined;
  };
  return { find, limit: Math.min(limit, MAX_MATCHES) };
}

export interface LogScan {
  matches: HistoryMatch[];
  /** Entries before this position are still to be searched. */
  before: number;
  bytes: number;
}

/** Searches backwards from `before` until it has `limit` matches or has read `maxBytes`. */
export function scan(
  folder: LogFolder,
  find: Finder,
  before: number,
  limit: number,
  maxBytes: number,
): Promise<LogScan> {
  return withHead(folder, async (head) => {
    const result: LogScan = { matches: [], before: Math.min(before, head.count), bytes: 0 };
    const spans = spansOf(head.entries, 0, result.before);
    while (result.before > 0 && result.bytes < maxBytes && result.matches.length < limit) {
      const end = result.before;
      const target = Math.min(8 * result.bytes + FIRST_ROUND_BYTES, maxBytes);
      while (result.bytes < target) {
        const span = spans.pop();
        if (!span) break;
        result.before = span.position;
        result.bytes += pieceSize(span.piece);
      }
      let found: HistoryMatch[] = [];
      for await (const block of readBlocks(folder, head, result.before, end)) {
        const lines = entriesIn(block);
        const inBlock: HistoryMatch[] = [];
        for (let index = lines.length - 1; index >= 0 && inBlock.length < limit; index--) {
          const preview = find(lines[index] as string);
          // A copy, because a slice would keep the whole block in memory.
          if (preview !== undefined)
            inBlock.unshift({ position: block.position + index, preview: structuredClone(preview) });
        }
        found = [...found, ...inBlock].slice(result.matches.length - limit);
      }
      result.matches.push(...found.reverse());
    }
    const oldest = result.matches[limit - 1];
    return oldest ? { ...result, before: oldest.position } : result;
  });
}

export async function search(folder: LogFolder, query: TextQuery): Promise<HistoryMatches> {
  const { find, limit } = parseQuery(query, folder.runtime.limits);
  const cursors = cursorsOf([folder.prefix, "search", query.text], { before: Number.MAX_SAFE_INTEGER });
  const { matches, before } = await scan(folder, find, cursors.parse(query.cursor).before, limit, SEARCH_BYTES);
  return { matches, ...cursors.at(before > 0 && { before }) };
}
