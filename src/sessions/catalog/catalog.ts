import { OVERWRITE } from "../../bucket/bucket.ts";
import type { CacheSection } from "../../bucket/cache.ts";
import { toBytes } from "../../contract/bytes.ts";
import type { SessionFolder } from "../folder.ts";

// A catalog key leads to a session's record, and counts only if that record names it.

const listedKeys = (session: SessionFolder): CacheSection<string> => session.runtime.cache.section("listed");

export async function writeCatalogKey(session: SessionFolder, key: string): Promise<void> {
  // A new ETag on every write: what is cached about a key must not apply to one that a late PUT brought back.
  await session.catalog.put(key, toBytes(session.runtime.clock.nonce()), OVERWRITE);
  listedKeys(session).set(session.bucket.identity, key);
}

/** The writer who put `key` in the record may have died before writing the key itself. True if it was missing. */
export async function ensureCatalogKey(session: SessionFolder, key: string): Promise<boolean> {
  if (listedKeys(session).get(session.bucket.identity) === key) return false;
  const isMissing = !(await session.catalog.head(key));
  if (isMissing) await writeCatalogKey(session, key);
  else listedKeys(session).set(session.bucket.identity, key);
  return isMissing;
}
