import { OVERWRITE } from "../../bucket/bucket.ts";
import type { CacheSection } from "../../bucket/cache.ts";
import { toBytes } from "../../contract/bytes.ts";
import type { SessionFolder } from "../folder.ts";

const END_OF_TIME = 9_999_999_999_999;
const KEY = /^(\d{13})\.[0-9a-f]+\.([\w!~.-]+)$/;

/** Keys sort newest first, and lead to the session's record. Only the key that the record names counts. */
export function catalogKey(session: SessionFolder, time: number): string {
  const age = String(END_OF_TIME - Math.floor(time)).padStart(13, "0");
  return `${age}.${session.runtime.clock.nonce()}.${session.segment}`;
}

export function parseCatalogKey(key: string): { time: number; segment: string } | undefined {
  const [, age, segment] = KEY.exec(key) ?? [];
  return segment === undefined ? undefined : { time: END_OF_TIME - Number(age), segment };
}

const listedKeys = (session: SessionFolder): CacheSection<string> => session.runtime.cache.section("listed");

export async function writeCatalogKey(session: SessionFolder, key: string): Promise<void> {
  // A new ETag on every write: what is cached about a key must not apply to one that a late PUT brought back.
  await session.catalog.put(key, toBytes(session.runtime.clock.nonce()), OVERWRITE);
  listedKeys(session).set(session.bucket.identity, key);
}

/** The writer who put `key` in the record may have died before writing the key itself. */
export async function ensureCatalogKey(session: SessionFolder, key: string): Promise<void> {
  if (listedKeys(session).get(session.bucket.identity) === key) return;
  if (await session.catalog.head(key)) listedKeys(session).set(session.bucket.identity, key);
  else await writeCatalogKey(session, key);
}
