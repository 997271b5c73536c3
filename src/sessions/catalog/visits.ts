import type { CacheSection } from "../../bucket/cache.ts";
import type { Folder } from "../../bucket/scope.ts";
import { hasCode } from "../../contract/errors.ts";
import type { Unreadable } from "../../contract/store.ts";
import { idOfSegment } from "../../layout/segment.ts";
import { type SessionFolder, sessionFolder } from "../folder.ts";
import { copyMainLog, isSettled } from "../index/log-copy.ts";
import type { IndexEntry } from "../index/shards.ts";
import type { IndexView } from "../index/view.ts";
import { sessionInfoOf } from "../record/record.ts";
import type { ListedKey } from "./listing.ts";
import { recordAt } from "./resolve.ts";
import { unreadableIn } from "./unreadable.ts";

/** What a catalog key led to: a session, or one that cannot be read. A stale key leads to neither. */
export interface Visit extends Partial<Pick<IndexEntry, "info" | "log">> {
  key: string;
  session: SessionFolder;
  problem?: Unreadable;
}

/** Where one call looks for copies of sessions, and keeps those that it makes. */
export interface Sources {
  user: Folder;
  index?: IndexView;
  /** Whether the records that this instance has seen at their keys will do. */
  remembers: boolean;
  isFirstPage: boolean;
}

const memory = (user: Folder): CacheSection<IndexEntry> => user.runtime.cache.section("catalog");
const memoryKey = (user: Folder, { key, stamp }: ListedKey): string => `${user.bucket.identity}${key} ${stamp}`;

export const rememberedAt = (user: Folder, listed: ListedKey): IndexEntry | undefined =>
  listed.isNewest ? memory(user).get(memoryKey(user, listed)) : undefined;

function remember({ user, remembers }: Sources, listed: ListedKey, entry: IndexEntry, since?: number): void {
  if (remembers) memory(user).set(memoryKey(user, listed), entry, 2 * JSON.stringify(entry).length, since);
}

/** The session at a key, if there is a copy that stands for it. */
export async function copyAt(sources: Sources, listed: ListedKey): Promise<Visit | undefined> {
  const { user, index, remembers } = sources;
  const indexed = await index?.entryAt(listed);
  if (indexed) remember(sources, listed, indexed);
  const entry = indexed ?? (remembers && !index ? rememberedAt(user, listed) : undefined);
  return entry && { ...entry, session: sessionFolder(user, listed.segment) };
}

/** False if the log cannot be read. Whoever then searches it names the damage. */
const copyIfWhole = (session: SessionFolder): Promise<IndexEntry["log"] | false> =>
  copyMainLog(session).catch((error: unknown) =>
    hasCode(error, "damaged", "unsupported_format") ? false : Promise.reject(error),
  );

/** Fetches the session at a key, and keeps a copy if that can stand for it. */
export async function fetchAt(sources: Sources, listed: ListedKey): Promise<Visit> {
  const { user, index, isFirstPage } = sources;
  const { key, stamp, segment, time, isNewest } = listed;
  const session = sessionFolder(user, segment);
  const since = user.runtime.clock.now();
  const copying = index?.kind === "text" && isNewest && isSettled(time, since) && copyIfWhole(session);
  try {
    const [record, log] = await Promise.all([recordAt(session, key, isFirstPage), copying]);
    if (!record) return { key, session };
    const entry = { key, stamp, info: sessionInfoOf(record), ...(log && { log }) };
    if (isNewest && record.catalog[0] === key) {
      remember(sources, listed, entry, since);
      if (index?.kind === "records" || (log !== false && isSettled(record.datedAt ?? time, since))) index?.add(entry);
    }
    return { ...entry, session };
  } catch (error) {
    return { key, session, problem: unreadableIn(idOfSegment(segment), error) };
  }
}
