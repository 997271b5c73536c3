import type { ObjectInfo } from "../../bucket/bucket.ts";
import type { PageOptions, Progress } from "../../contract/calls.ts";
import { invalidCursor } from "../../contract/errors.ts";
import { checkInteger } from "../../contract/limits.ts";
import { type Folder, RECENT, type SessionFolder, sessionFolder } from "../folder.ts";
import { type ActiveRecord, readRecord } from "../record/record.ts";
import { parseCatalogKey } from "./catalog.ts";

const DEFAULT_PAGE = 50;
const MAX_PAGE = 200;

/** Listed beyond the page, to make up for stale keys. */
const SPARE_KEYS = 8;

/** A session, and the catalog key at which it was found. */
export interface Listed {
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
  // A touch since the record was read would have removed them too.
  return (await readRecord(session)).record?.nonce === record.nonce;
}

/**
 * A key counts only if the session's record names it. The first page holds every newer key, so there an old verdict
 * or an old key can only repeat a session on the same page. Later pages check afresh, and so never repeat one.
 */
async function resolve(
  user: Folder,
  { key, etag, modifiedAt }: ObjectInfo,
  firstPage: boolean,
): Promise<Listed | undefined> {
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
  { limit = DEFAULT_PAGE, cursor }: PageOptions,
): Promise<Progress & { listed: Listed[] }> {
  checkInteger("limit", limit, 1);
  if (cursor !== undefined && !parseCatalogKey(cursor)) {
    throw invalidCursor("the session list");
  }
  const size = Math.min(limit, MAX_PAGE);
  // One LIST only: a session that is touched between two would move past them both.
  const page = await user.bucket.list({ prefix: RECENT, after: cursor && RECENT + cursor, limit: size + SPARE_KEYS });
  const left = page.objects.map((object) => ({ ...object, key: object.key.slice(RECENT.length) }));
  const found = new Map<string, Listed>();
  let last: string | undefined;
  while (found.size < size && left.length > 0) {
    const wave = left.splice(0, size - found.size);
    for (const entry of await Promise.all(wave.map((object) => resolve(user, object, cursor === undefined)))) {
      if (entry && !found.has(entry.session.segment)) found.set(entry.session.segment, entry);
    }
    last = wave.at(-1)?.key;
  }
  const listed = [...found.values()];
  const next = left.length > 0 ? last : page.next?.slice(RECENT.length);
  return next === undefined ? { listed } : { listed, cursor: next };
}
