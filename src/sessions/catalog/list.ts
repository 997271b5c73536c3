import type { ObjectInfo } from "../../bucket/bucket.ts";
import type { Folder } from "../../bucket/scope.ts";
import { withPrefix } from "../../bucket/wrappers/prefix.ts";
import type { PageOptions } from "../../contract/calls.ts";
import { checkInteger } from "../../contract/limits.ts";
import type { SessionList, Unreadable } from "../../contract/store.ts";
import { CATALOG, parseCatalogKey } from "../../layout/keys.ts";
import { idOfSegment } from "../../layout/segment.ts";
import { cursorsOf } from "../../wire/cursor.ts";
import { type SessionFolder, sessionFolder } from "../folder.ts";
import { type ActiveRecord, readRecord, sessionInfoOf } from "../record/record.ts";
import { naming, unreadableIn } from "./unreadable.ts";

const DEFAULT_PAGE = 50;
const MAX_PAGE = 200;

/** Keys beyond the page, to make up for stale keys. */
const SPARE_KEYS = 8;

/** A session, and the catalog key at which it was found. */
export interface ListedSession {
  key: string;
  session: SessionFolder;
  record: ActiveRecord;
}

/** A session whose record cannot be read, and its catalog key. */
interface PassedOver {
  key: string;
  problem: Unreadable;
}

/** Whether `key` is the newest of the record's keys that exists: the writer of a newer one may have died first. */
async function standsIn(session: SessionFolder, record: ActiveRecord, key: string): Promise<boolean> {
  const index = record.catalog.indexOf(key);
  if (index <= 0) return index === 0;
  // One by one, oldest first: a key is removed only after a newer one is written, so both cannot be missed.
  for (const newer of record.catalog.slice(0, index).reverse()) if (await session.catalog.head(newer)) return false;
  // An activation since the record was read would have removed them too.
  return (await readRecord(session)).record?.nonce === record.nonce;
}

/**
 * A key counts only if the session's record names it. The first page holds every newer key, so there an old record
 * or an old key can only repeat a session on the same page. Later pages check afresh, and so never repeat one.
 */
async function resolve(
  session: SessionFolder,
  object: ObjectInfo,
  firstPage: boolean,
): Promise<ListedSession | undefined> {
  const { key, etag, modifiedAt } = object;
  const confirmed = session.runtime.cache.section<ActiveRecord>("catalog");
  const id = `${session.catalog.identity}${key} ${etag} ${modifiedAt}`;
  const since = session.runtime.clock.now();
  const known = firstPage ? confirmed.get(id) : undefined;
  const record = known ?? (await readRecord(session)).record;
  if (record?.status !== "active") return undefined;

  const [current = ""] = record.catalog;
  if (current === key && !known) confirmed.set(id, record, 2 * JSON.stringify(record).length, since);
  const counts = firstPage
    ? record.catalog.includes(key) || record.catalog.every((named) => named < key)
    : await standsIn(session, record, key);
  return counts ? { key, session, record } : undefined;
}

/** One page of a user's sessions, most recently active first: a LIST, and a read for each key not seen before. */
export async function listSessions(
  user: Folder,
  limit = DEFAULT_PAGE,
  after = "",
): Promise<{ listed: ListedSession[]; unreadable: PassedOver[]; next?: string }> {
  checkInteger("limit", limit, 1);
  const size = Math.min(limit, MAX_PAGE);
  // One LIST only: a session that is written to between two would move past them both.
  const request = { prefix: "", after: after || undefined, limit: size + SPARE_KEYS };
  const { objects: left, next } = await withPrefix(user.bucket, CATALOG).list(request);
  const found = new Map<string, ListedSession>();
  const unreadable = new Map<string, PassedOver>();
  async function lookUp(object: ObjectInfo): Promise<ListedSession | undefined> {
    const segment = parseCatalogKey(object.key)?.segment;
    if (segment === undefined) return undefined;
    return resolve(sessionFolder(user, segment), object, !after).catch((error: unknown) => {
      unreadable.set(segment, { key: object.key, problem: unreadableIn(idOfSegment(segment), error) });
      return undefined;
    });
  }
  let last: string | undefined;
  while (found.size < size && left.length > 0) {
    const wave = left.splice(0, size - found.size);
    for (const entry of await Promise.all(wave.map(lookUp))) {
      if (entry && !found.has(entry.session.segment)) found.set(entry.session.segment, entry);
    }
    last = wave.at(-1)?.key;
  }
  return { listed: [...found.values()], unreadable: [...unreadable.values()], next: left.length > 0 ? last : next };
}

export async function pageOfSessions(user: Folder, { limit, cursor }: PageOptions = {}): Promise<SessionList> {
  const cursors = cursorsOf([user.prefix, "sessions"], { after: "" });
  const { listed, unreadable, next } = await listSessions(user, limit, cursors.parse(cursor).after);
  const records = listed.map(({ record }) => record).sort((a, b) => b.updatedAt - a.updatedAt);
  return {
    sessions: records.map(sessionInfoOf),
    ...naming(unreadable.map(({ problem }) => problem)),
    ...cursors.at(next !== undefined && { after: next }),
  };
}
