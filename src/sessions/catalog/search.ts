import { invalidCursor } from "../../contract/errors.ts";
import { type HistoryMatch, type HistoryMatches, MAIN_LOG, type TextQuery } from "../../contract/history.ts";
import { parseId } from "../../contract/ids.ts";
import { namedLog } from "../../history/log.ts";
import { parseQuery, type Scan, SEARCH_BYTES, scan } from "../../history/search.ts";
import { type Folder, unfenced } from "../folder.ts";
import { type Listed, listSessions } from "./list.ts";

/** Sessions that one call looks at, and how many of them at a time. */
const SESSIONS_PER_CALL = 36;
const WAVE = 6;

const END = Number.POSITIVE_INFINITY;

/** The catalog key to go on after, and, if the next session was only partly searched, its segment and position. */
interface SearchPosition {
  after?: string;
  segment?: string;
  before?: number;
}

const cursorOf = ({ after = "", segment = "", before }: SearchPosition): string =>
  `${after}:${segment}:${before ?? ""}`;

function parseCursor(cursor: string | undefined): SearchPosition {
  const [whole, after, segment, before] = /^([^:]*):([^:]*):(\d{0,15})$/.exec(cursor ?? "::") ?? [];
  if (!whole) throw invalidCursor("this search");
  return { after: after || undefined, segment, before: before ? Number(before) : undefined };
}

/** Searches one log of each of a user's sessions, most recently active first. */
export async function searchSessions(
  user: Folder,
  query: TextQuery & { log?: string },
): Promise<HistoryMatches<HistoryMatch & { session: string }>> {
  const { find, limit } = parseQuery(query, user.runtime.limits);
  const log = parseId(query.log ?? MAIN_LOG, "log");
  const start = parseCursor(query.cursor);
  const { listed, cursor } = await listSessions(user, { limit: SESSIONS_PER_CALL, cursor: start.after });
  const matches: (HistoryMatch & { session: string })[] = [];
  let { after } = start;
  let bytes = 0;

  async function scanSession(entry: Listed, maxBytes: number): Promise<Listed & Scan> {
    const before = entry.session.segment === start.segment ? (start.before ?? END) : END;
    const folder = namedLog(unfenced(entry.session), "history", log);
    return { ...entry, ...(await scan(folder, find, before, limit - matches.length, maxBytes)) };
  }

  while (listed.length > 0) {
    if (matches.length === limit || bytes >= SEARCH_BYTES) return { matches, cursor: cursorOf({ after }) };
    // A long log that the last call stopped in gets this call's whole allowance.
    const wave = listed.splice(0, listed[0]?.session.segment === start.segment ? 1 : WAVE);
    for (const result of await Promise.all(wave.map((entry) => scanSession(entry, SEARCH_BYTES / wave.length)))) {
      if (matches.length === limit) return { matches, cursor: cursorOf({ after }) };
      const taken = result.matches.slice(0, limit - matches.length);
      matches.push(...taken.map((match) => ({ session: result.record.id, ...match })));
      bytes += result.bytes;
      const before = taken.length < result.matches.length ? taken.at(-1)?.position : result.before;
      if (before) return { matches, cursor: cursorOf({ after, segment: result.session.segment, before }) };
      after = result.key;
    }
  }
  return cursor === undefined ? { matches } : { matches, cursor: cursorOf({ after: cursor }) };
}
