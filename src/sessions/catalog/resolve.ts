import type { SessionFolder } from "../folder.ts";
import { type ActiveRecord, readRecord } from "../record/record.ts";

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
 * The record that a catalog key leads to, if that record names it. The first page holds every newer key, so there an
 * old key can only repeat a session on the same page. Later pages look for the newer keys, and so never repeat one.
 */
export async function recordAt(
  session: SessionFolder,
  key: string,
  isFirstPage: boolean,
): Promise<ActiveRecord | undefined> {
  const { record } = await readRecord(session);
  if (record?.status !== "active") return undefined;
  const counts = isFirstPage
    ? record.catalog.includes(key) || record.catalog.every((named) => named < key)
    : await standsIn(session, record, key);
  return counts ? record : undefined;
}
