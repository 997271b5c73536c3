import type { ObjectInfo } from "../../bucket/bucket.ts";
import type { Folder } from "../../bucket/scope.ts";
import { withPrefix } from "../../bucket/wrappers/prefix.ts";
import { checkInteger } from "../../contract/limits.ts";
import { CATALOG, parseCatalogKey } from "../../layout/keys.ts";
import { type SessionFolder, sessionFolder } from "../folder.ts";
import { type ActiveRecord, readRecord } from "../record/record.ts";

const DEFAULT_PAGE = 50;
const MAX_PAGE = 200;

/** ListedSession beyond the page, to make up for stale keys. */
const SPARE_KEYS = 8;

/** A session, and the catalog key at which it was found. */
export interface ListedSession {
  key: string;
  session: SessionFolder;
  record: ActiveRecord;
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
async function resolve(user: Folder, object: ObjectInfo, firstPage: boolean): Promise<ListedSession | undefined> {
  const { key, etag, modifiedAt } = object;
  const segment = parseCatalogKey(key)?.segment;
  if (segment === undefined) return undefined;
  const session = sessionFolder(user, segment);
  const confirmed = user.runtime.cache.section<ActiveRecord>("catalog");
  const id = `${session.catalog.identity}${key} ${etag} ${modifiedAt}`;
  const since = user.runtime.clock.now();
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
): Promise<{ listed: ListedSession[]; next?: string }> {
  checkInteger("limit", limit, 1);
  const size = Math.min(limit, MAX_PAGE);
  // One LIST only: a session that is written to between two would move past them both.
  const request = { prefix: "", after: after || undefined, limit: size + SPARE_KEYS };
  const { objects: left, next } = await withPrefix(user.bucket, CATALOG).list(request);
  const found = new Map<string, ListedSession>();
  let last: string | undefined;
  while (found.size < size && left.length > 0) {
    const wave = left.splice(0, size - found.size);
    for (const entry of await Promise.all(wave.map((object) => resolve(user, object, !after)))) {
      if (entry && !found.has(entry.session.segment)) found.set(entry.session.segment, entry);
    }
    last = wave.at(-1)?.key;
  }
  return { listed: [...found.values()], next: left.length > 0 ? last : next };
}
