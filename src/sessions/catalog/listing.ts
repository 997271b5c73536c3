import type { Folder } from "../../bucket/scope.ts";
import { withPrefix } from "../../bucket/wrappers/prefix.ts";
import { CATALOG, parseCatalogKey } from "../../layout/keys.ts";

/** A listing from the catalog's start gives up after this many pages of a thousand keys. */
const MAX_PAGES = 20;

/** A key of the catalog, as listed. */
export interface ListedKey {
  key: string;
  segment: string;
  time: number;
  /** Tells this write of the key from one that a late PUT, or a repair, has made since. */
  stamp: string;
  /** Whether the listing shows that its session has no newer key. Only then may a copy of the session stand in for it. */
  isNewest: boolean;
}

export interface CatalogPage {
  keys: ListedKey[];
  next?: string;
  /** So many keys come before this page that they were not listed, and none on it is known to be the newest. */
  isDeep: boolean;
}

/** At least `wanted` of the keys after `after`, if there are so many. The keys before them are listed too. */
export async function listCatalog(user: Folder, after: string, wanted: number, isDeep = false): Promise<CatalogPage> {
  const catalog = withPrefix(user.bucket, CATALOG);
  const segments = new Set<string>();
  const keys: ListedKey[] = [];
  let next = (isDeep && after) || undefined;
  for (let pages = 1; ; pages++) {
    const page = await catalog.list({ prefix: "", after: next, limit: after && !isDeep ? undefined : wanted });
    for (const { key, etag, modifiedAt } of page.objects) {
      const parsed = parseCatalogKey(key);
      if (!parsed) continue;
      const isNewest = !isDeep && !segments.has(parsed.segment);
      if (key > after) keys.push({ key, ...parsed, stamp: `${etag} ${modifiedAt}`, isNewest });
      segments.add(parsed.segment);
    }
    next = page.next;
    // A first page is one LIST only: a session that is written to between two would move past them both.
    if (next === undefined || !after || isDeep || keys.length >= wanted) return { keys, next, isDeep };
    if (pages >= MAX_PAGES) return next > after ? { keys, next, isDeep } : listCatalog(user, after, wanted, true);
  }
}

/** Those of these copies whose key is still listed as it was, and is still their session's newest. */
export async function stillCurrent<T extends { key: string; stamp: string }>(
  user: Folder,
  copies: readonly T[],
): Promise<T[]> {
  const last =
    copies
      .map(({ key }) => key)
      .sort()
      .at(-1) ?? "";
  const newest = new Map<string, string>();
  const catalog = withPrefix(user.bucket, CATALOG);
  for (let pages = 0, after: string | undefined; pages < MAX_PAGES; pages++) {
    const { objects, next } = await catalog.list({ prefix: "", after });
    for (const { key, etag, modifiedAt } of objects) {
      const segment = parseCatalogKey(key)?.segment ?? "";
      if (!newest.has(segment)) newest.set(segment, `${key} ${etag} ${modifiedAt}`);
    }
    if (next === undefined || next >= last) break;
    after = next;
  }
  const current = new Set(newest.values());
  return copies.filter(({ key, stamp }) => current.has(`${key} ${stamp}`));
}
