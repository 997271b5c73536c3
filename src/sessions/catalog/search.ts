import { type Folder, unfenced } from "../../bucket/scope.ts";
import { type HistoryMatch, MAIN_LOG, type TextQuery } from "../../contract/history.ts";
import { parseId } from "../../contract/ids.ts";
import type { SessionMatches, Unreadable } from "../../contract/store.ts";
import { type LogScan, parseQuery, SEARCH_BYTES, scan } from "../../history/search.ts";
import { namedLog } from "../../log/folder.ts";
import { cursorsOf } from "../../wire/cursor.ts";
import { type ListedSession, listSessions } from "./list.ts";
import { naming, unreadableIn } from "./unreadable.ts";

/** Sessions that one call searches, and how many of them at a time. */
const SESSIONS_PER_CALL = 36;
const WAVE = 6;

/** The catalog key to go on after and, if the next session was only partly searched, its segment and position. */
const START = { after: "", segment: "", before: Number.MAX_SAFE_INTEGER };

/** Searches one log of each of a user's sessions, most recently active first. */
export async function searchSessions(user: Folder, query: TextQuery & { log?: string }): Promise<SessionMatches> {
  const { find, limit } = parseQuery(query, user.runtime.limits);
  const log = parseId(query.log ?? MAIN_LOG, "log");
  const cursors = cursorsOf([user.prefix, "search", log, query.text], START);
  const start = cursors.parse(query.cursor);
  const { listed, unreadable, next } = await listSessions(user, SESSIONS_PER_CALL, start.after);
  const matches: (HistoryMatch & { session: string })[] = [];
  let { after } = start;
  let bytes = 0;

  /** What lies beyond the position is named by the call that gets there. */
  function answer(position: Partial<typeof START> | false): SessionMatches {
    const passed = unreadable.filter(({ key }) => !position || key <= (position.after ?? ""));
    return { matches, ...naming(passed.map(({ problem }) => problem)), ...cursors.at(position) };
  }

  async function scanSession(
    entry: ListedSession,
    maxBytes: number,
  ): Promise<ListedSession & LogScan & { problem?: Unreadable }> {
    const before = (entry.session.segment === start.segment ? start : START).before;
    const folder = namedLog(unfenced(entry.session), "history", log);
    try {
      return { ...entry, ...(await scan(folder, find, before, limit - matches.length, maxBytes)) };
    } catch (error) {
      return { ...entry, matches: [], bytes: 0, before: 0, problem: unreadableIn(entry.record.id, error) };
    }
  }

  while (listed.length > 0) {
    if (matches.length === limit || bytes >= SEARCH_BYTES) return answer({ after });
    // A long log that the last call stopped in gets this call's whole allowance.
    const wave = listed.splice(0, listed[0]?.session.segment === start.segment ? 1 : WAVE);
    for (const result of await Promise.all(wave.map((entry) => scanSession(entry, SEARCH_BYTES / wave.length)))) {
      if (matches.length === limit) return answer({ after });
      const taken = result.matches.slice(0, limit - matches.length);
      matches.push(...taken.map((match) => ({ session: result.record.id, ...match })));
      bytes += result.bytes;
      const before = taken.length < result.matches.length ? taken.at(-1)?.position : result.before;
      if (before) return answer({ after, segment: result.session.segment, before });
      if (result.problem) unreadable.push({ key: result.key, problem: result.problem });
      after = result.key;
    }
  }
  return answer(next !== undefined && { after: next });
}
