import { startStep } from "../../bucket/budget.ts";
import type { Folder } from "../../bucket/scope.ts";
import { checkInteger } from "../../contract/limits.ts";
import type { SessionInfo, SessionList, SessionQuery, Unreadable } from "../../contract/store.ts";
import { cursorsOf } from "../../wire/cursor.ts";
import { parseFilter, passes } from "../../wire/filter.ts";
import { naming } from "./unreadable.ts";
import { SPARE_KEYS, startWalk, WALK_CALLS, WALK_START } from "./walk.ts";

const DEFAULT_PAGE = 50;
const MAX_PAGE = 200;

/** One page of a user's sessions, most recently active first. */
export async function pageOfSessions(user: Folder, query: SessionQuery = {}): Promise<SessionList> {
  const { limit = DEFAULT_PAGE, cursor, where } = query;
  checkInteger("limit", limit, 1);
  const size = Math.min(limit, MAX_PAGE);
  const filter = parseFilter(where, user.runtime.limits);
  const cursors = cursorsOf(
    [user.prefix, "sessions", filter],
    WALK_START,
    "a list of this user's sessions with this filter",
  );
  const options = filter.length ? {} : { wanted: size + SPARE_KEYS, remembers: cursor === undefined };
  const walk = await startWalk(startStep(user, WALK_CALLS), "records", cursors.parse(cursor), options);

  const sessions: SessionInfo[] = [];
  const unreadable: Unreadable[] = [];
  let last: string | undefined;
  while (sessions.length < size && walk.hasMore) {
    for (const { key, info, problem } of await walk.wave(filter.length ? undefined : size - sessions.length)) {
      if (problem) unreadable.push(problem);
      if (!info || !passes(filter, info) || sessions.push(structuredClone(info)) < size) continue;
      last = key;
      break;
    }
  }
  walk.end();
  sessions.sort((a, b) => Date.parse(b.updatedAt) - Date.parse(a.updatedAt));
  return { sessions, ...naming(unreadable), ...cursors.at(walk.positionAfter(last)) };
}
