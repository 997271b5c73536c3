import type { ObjectInfo } from "../bucket/bucket.ts";
import { withPrefix } from "../bucket/prefix.ts";
import type { PageOptions, Progress } from "../contract/calls.ts";
import { HaversackError } from "../contract/errors.ts";
import { checkInteger } from "../contract/limits.ts";
import { parseCatalogKey } from "./catalog.ts";
import { type Folder, RECENT, type SessionFolder, sessionFolder } from "./layout.ts";
import { type ActiveRecord, readRecord } from "./record.ts";

const DEFAULT_PAGE = 50;
const MAX_PAGE = 200;

/** A session, and the catalog key at which it was found. */
export interface Listed {
  key: string;
  session: SessionFolder;
  record: ActiveRecord;
}

/** Whether `key` is the newest of the record's keys that exists: the writer of a newer one may have died first. */
async function standsIn(session: SessionFolder, record: ActiveRecord, key: string): Promise<boolean> {
  const index = record.catalog.indexOf(key);
  if (index < 0) return false;
  const newer = await Promise.all(record.catalog.slice(0, index).map((other) => session.catalog.head(other)));
  return newer.every((object) => object === null);
}

/**
 * A key counts only if the session's record names it. The first page holds every newer key, so there an old verdict
 * or an old key can only repeat a session on the same page. Later pages check afresh, and so never repeat one.
 */
async function resolve(user: Folder, { key, etag }: ObjectInfo, firstPage: boolean): Promise<Listed | undefined> {
  const segment = parseCatalogKey(key)?.segment;
  if (segment === undefined) return undefined;
  const session = sessionFolder(user, segment);
  const verdicts = user.runtime.cache.shelf<ActiveRecord>("catalog");
  const id = `${session.catalog.identity}${key} ${etag}`;
  const since = user.runtime.clock.now();
  const known = firstPage ? verdicts.get(id) : undefined;
  const record = known ?? (await readRecord(session)).record;
  if (record?.status !== "active") return undefined;

  const [current = ""] = record.catalog;
  if (current === key && !known) verdicts.set(id, record, 2 * JSON.stringify(record).length, since);
  return (firstPage ? current <= key : await standsIn(session, record, key)) ? { key, session, record } : undefined;
}

/** One page of a user's sessions, most recently active first: a LIST, and a read for each key not seen before. */
export async function listSessions(
  user: Folder,
  { limit = DEFAULT_PAGE, cursor }: PageOptions,
): Promise<Progress & { listed: Listed[] }> {
  checkInteger("limit", limit, 1);
  if (cursor !== undefined && !parseCatalogKey(cursor)) {
    throw new HaversackError("invalid_cursor", "The cursor is not one that the session list gave out.");
  }
  const size = Math.min(limit, MAX_PAGE);
  const catalog = withPrefix(user.bucket, RECENT);
  const found = new Map<string, Listed>();
  let after = cursor;
  // Stale keys make a page short; a few more rounds usually fill it.
  for (let round = 0; round < 3 && found.size < size && (round === 0 || after !== undefined); round++) {
    const page = await catalog.list({ prefix: "", after, limit: size - found.size });
    for (const entry of await Promise.all(page.objects.map((object) => resolve(user, object, cursor === undefined)))) {
      if (entry && !found.has(entry.session.segment)) found.set(entry.session.segment, entry);
    }
    after = page.next;
  }
  const listed = [...found.values()];
  return after === undefined ? { listed } : { listed, cursor: after };
}
