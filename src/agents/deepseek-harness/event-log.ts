import { isDeepStrictEqual } from "node:util";
import {
  decodeStorageRecord,
  packChunkRuns,
  type SessionEvent,
  type SessionHeader,
  type SessionId,
} from "@deepseek-ai/dsh-session";
import { HaversackError } from "../../contract/errors.ts";
import type { HistoryLog } from "../../contract/history.ts";
import { joinLines } from "../../wire/jsonl.ts";

// A log holds what the harness's own JSONL file does: a header, then events, with each run of deltas on one line.

/** Where a log ends: its version, and the `seq` of the event to come. */
export interface End {
  version: string;
  next: number;
}

export interface Stored extends End {
  /** Absent if the log is empty. */
  meta?: SessionHeader;
  events: SessionEvent[];
}

const FIRST_WINDOW = 64;

/** The id is the session's own, so that one which was forked, or imported under another id, loads. */
export function headerIn(line: unknown, id: SessionId): SessionHeader | undefined {
  const { type, ...header } = Object(line);
  const isHeader = type === "session" && typeof header.version === "number" && typeof header.createdAt === "number";
  return isHeader ? { ...header, id } : undefined;
}

function decode(id: SessionId, header: unknown, lines: unknown[], version: string): Stored {
  const meta = headerIn(header, id);
  if (header !== undefined && !meta) {
    throw new HaversackError("invalid_entry", `The history of "${id}" is not DeepSeek Harness's.`, { line: 1 });
  }
  const events = lines.flatMap((line) => decodeStorageRecord(line));
  const first = events[0]?.seq ?? 0;
  const gap = events.findIndex((event, index) => event?.seq !== first + index);
  if (gap >= 0) throw new HaversackError("damaged", `The history of "${id}" lacks event ${first + gap}.`);
  return { meta, events, version, next: first + events.length };
}

/** The header and the events from `seq` on, read backwards from the log's end in growing windows. */
export async function readEvents(log: HistoryLog<unknown>, id: SessionId, seq: number): Promise<Stored> {
  for (let last = seq > 0 ? FIRST_WINDOW : undefined; ; last = last && last * 8) {
    const [{ entries, first, version }, start] = await Promise.all([
      log.read({ last }),
      last === undefined ? undefined : log.read({ from: 0, limit: 1 }),
    ]);
    const stored = decode(id, first === 0 ? entries.shift() : start?.entries[0], entries, version);
    if (first > 0 && stored.next - stored.events.length > seq) continue;
    return { ...stored, events: stored.events.filter((event) => event.seq >= seq) };
  }
}

/** How many of the events are stored already, by a write whose answer was lost. Throws if the log went another way. */
export function countStored(stored: Stored, meta: SessionHeader, events: readonly SessionEvent[]): number {
  const first = events[0]?.seq ?? 0;
  if (stored.meta ? stored.meta.createdAt !== meta.createdAt && first > 0 : first > 0) {
    throw new HaversackError("session_deleted", `The session "${meta.id}" has been deleted.`);
  }
  const count = stored.next - first;
  const isSame = (stored.meta ?? meta).createdAt === meta.createdAt;
  if (isSame && count >= 0 && isDeepStrictEqual(stored.events, events.slice(0, count))) return count;
  const message = `Another process has written to the session "${meta.id}". Resume it to go on from what is stored.`;
  throw new HaversackError("history_changed", message);
}

/** Adds the events in one commit, if the log still ends at `end`. */
export async function appendEvents(
  log: HistoryLog<unknown>,
  header: SessionHeader | undefined,
  events: readonly SessionEvent[],
  end: End,
): Promise<End> {
  const lines = [...(header ? [{ type: "session", ...header }] : []), ...packChunkRuns(events)];
  // A forked session's first batch is its whole past, which may be more than one append takes.
  const { version } = await log.import(joinLines(lines.map((line) => JSON.stringify(line))), {
    ifVersion: end.version,
  });
  return { version, next: end.next + events.length };
}
