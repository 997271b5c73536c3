import type { HistoryMatch, HistoryMatches, TextQuery } from "../contract/history.ts";
import type { LogFolder } from "../log/folder.ts";
import { entriesIn } from "../log/format/block.ts";
import { pieceSize, spansOf } from "../log/format/sequence.ts";
import { cursorsOf } from "../wire/cursor.ts";
import { readBlocks, withHead } from "./read.ts";
import { parseQuery, type Query } from "./text/query.ts";

/** One call stops after reading about this much, and hands back a cursor. */
export const SEARCH_BYTES = 16 * 1024 * 1024;

/** Rounds grow, so that a recent match costs one small read and an old one few round trips. */
const FIRST_ROUND_BYTES = 128 * 1024;

export interface LogScan {
  matches: HistoryMatch[];
  /** Entries before this position are still to be searched. */
  before: number;
  bytes: number;
}

/** Searches backwards from `before` until it has `limit` matches or has read `maxBytes`. */
export function scan(
  folder: LogFolder,
  query: Query,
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
          const hit = query.findInEntry(lines[index] as string);
          if (hit) inBlock.unshift({ position: block.position + index, ...hit });
        }
        found = [...found, ...inBlock].slice(result.matches.length - limit);
      }
      result.matches.push(...found.reverse());
    }
    const oldest = result.matches[limit - 1];
    return oldest ? { ...result, before: oldest.position } : result;
  });
}

export async function search(folder: LogFolder, wanted: TextQuery): Promise<HistoryMatches> {
  const query = parseQuery(wanted, folder.runtime.limits);
  const cursors = cursorsOf([folder.prefix, "search", wanted.text], { before: Number.MAX_SAFE_INTEGER });
  const { matches, before } = await scan(folder, query, cursors.parse(wanted.cursor).before, query.limit, SEARCH_BYTES);
  return { matches, ...cursors.at(before > 0 && { before }) };
}
