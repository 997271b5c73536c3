import { startStep } from "../../bucket/budget.ts";
import { type Folder, unfenced } from "../../bucket/scope.ts";
import { MAIN_LOG, type TextQuery } from "../../contract/history.ts";
import { type Id, parseId } from "../../contract/ids.ts";
import type { SessionInfo, SessionMatch, SessionMatches, Unreadable } from "../../contract/store.ts";
import { type LogScan, SEARCH_BYTES, scan } from "../../history/search.ts";
import { parseQuery, type Query } from "../../history/text/query.ts";
import { normalised, type Readable } from "../../history/text/readable.ts";
import { namedLog } from "../../log/folder.ts";
import { cursorsOf } from "../../wire/cursor.ts";
import { naming, unreadableIn } from "./unreadable.ts";
import type { Visit } from "./visits.ts";
import { startWalk, WALK_CALLS, WALK_START } from "./walk.ts";

const SCANS_AT_ONCE = 6;

/** A common word fills its page from the newest sessions, so a search begins with few shards. */
const FIRST_SHARDS = 3;

const WHOLE_LOG = Number.MAX_SAFE_INTEGER;

/** Where the walk goes on and, if the next session was only partly searched, its segment and position. */
const START = { ...WALK_START, segment: "", before: WHOLE_LOG };

type Searched = LogScan & { problem?: Unreadable };

/** As `scan`, in the index's copy of a log. */
function scanCopy(entries: readonly Readable[], query: Query, before: number, limit: number): LogScan {
  const result: LogScan = { matches: [], before: Math.min(before, entries.length), bytes: 0 };
  while (result.before > 0 && result.matches.length < limit) {
    const entry = entries[--result.before] as Readable;
    const hit = query.find(entry);
    if (hit) result.matches.push({ position: result.before, ...hit });
    result.bytes += entry.text.length;
  }
  return result;
}

/** Searches the title and one log of each of a user's sessions, most recently active first. */
export async function searchSessions(owner: Folder, wanted: TextQuery & { log?: string }): Promise<SessionMatches> {
  const query = parseQuery(wanted, owner.runtime.limits);
  const log: Id = parseId(wanted.log ?? MAIN_LOG, "log");
  const cursors = cursorsOf(
    [owner.prefix, "search", log, wanted.text],
    START,
    "a search of this user's sessions for this text",
  );
  const start = cursors.parse(wanted.cursor);
  const user = startStep(owner, WALK_CALLS);
  const walk = await startWalk(user, log === MAIN_LOG ? "text" : "records", start);
  const matches: SessionMatch[] = [];
  const unreadable: Unreadable[] = [];
  /** The key of the last session that has been searched to its end. */
  let done = start.after;
  let bytes = 0;

  const room = (): number => query.limit - matches.length;
  const isResumed = ({ session }: Visit): boolean => session.segment === start.segment;
  const beforeIn = (visit: Visit): number => (isResumed(visit) ? start.before : WHOLE_LOG);

  function answer(position: Partial<typeof START> | false): SessionMatches {
    walk.end();
    return { matches, ...naming(unreadable), ...cursors.at(position) };
  }

  async function scanLog({ session, info }: Visit, before: number, maxBytes: number): Promise<Searched> {
    try {
      const result = await scan(namedLog(unfenced(session), "history", log), query, before, room(), maxBytes);
      bytes += result.bytes;
      return result;
    } catch (error) {
      return { matches: [], bytes: 0, before: 0, problem: unreadableIn(info?.id, error) };
    }
  }

  /** Searches the logs of the first few of these sessions that the index has no copy of. */
  async function scanAhead(visits: readonly Visit[]): Promise<Map<Visit, Searched>> {
    // A long log that the last call stopped in gets this call's whole allowance.
    const width = visits[0] && isResumed(visits[0]) ? 1 : SCANS_AT_ONCE;
    const wave = visits.filter((visit) => visit.info && !visit.log).slice(0, width);
    const results = await Promise.all(wave.map((visit) => scanLog(visit, beforeIn(visit), SEARCH_BYTES / wave.length)));
    return new Map(wave.map((visit, index) => [visit, results[index] as Searched]));
  }

  /** Takes a session's matches, its title's first. Returns where to go on in its log, if anything is left of it. */
  async function take(visit: Visit, { id, title }: SessionInfo, first: Searched): Promise<number> {
    const about = { session: id, ...(title !== undefined && { title }) };
    const inTitle = title !== undefined && !isResumed(visit) && query.find({ text: normalised(title) });
    if (inTitle) matches.push({ ...about, position: 0, inTitle: true, ...inTitle });
    // A log that is longer than its share of a wave goes on with what is left of the allowance.
    for (let result = first; ; result = await scanLog(visit, result.before, SEARCH_BYTES - bytes)) {
      const leftOut = result.matches[room()];
      matches.push(...result.matches.slice(0, room()).map((match) => ({ ...about, ...match })));
      if (result.problem) unreadable.push(result.problem);
      if (leftOut) return leftOut.position + 1;
      if (!result.before || room() === 0 || bytes >= SEARCH_BYTES) return result.before;
    }
  }

  for (let isFirst = wanted.cursor === undefined; walk.hasMore && room() > 0 && bytes < SEARCH_BYTES; isFirst = false) {
    const visits = await walk.wave(undefined, isFirst ? FIRST_SHARDS : undefined);
    let scanned = new Map<Visit, Searched>();
    for (const [index, visit] of visits.entries()) {
      const { info, log: copy } = visit;
      const mustRead = info !== undefined && !copy && !scanned.has(visit);
      const isSpent = done !== start.after && (bytes >= SEARCH_BYTES || user.budget.isSpent);
      if (room() === 0 || (mustRead && isSpent)) return answer(walk.positionAfter(done));
      if (mustRead) scanned = await scanAhead(visits.slice(index));
      const result = copy ? scanCopy(copy.entries, query, beforeIn(visit), room()) : scanned.get(visit);
      if (copy) bytes += result?.bytes ?? 0;
      if (visit.problem) unreadable.push(visit.problem);
      const before = info && result && (await take(visit, info, result));
      if (before) {
        // The next page begins at this session's own time, and not with one that has moved in above it.
        const [age = ""] = visit.key.split(".");
        return answer({ ...walk.positionAfter([done, age].sort()[1]), segment: visit.session.segment, before });
      }
      done = visit.key;
    }
  }
  return answer(walk.positionAfter());
}
