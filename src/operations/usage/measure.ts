import type { ObjectInfo } from "../../bucket/bucket.ts";
import { PACK, parseKey } from "../../layout/keys.ts";
import { type SessionRecord, wasDeleted } from "../../sessions/record/record.ts";
import type { Size } from "./page.ts";

export const NOTHING: Size = { bytes: 0, objects: 0 };

/** A session counts as nothing from the moment that its delete begins. A fork counts while it is being made. */
export const countsNothing = (record: SessionRecord | undefined): boolean =>
  wasDeleted(record) || (record?.status === "deleting" && !record.fork);

/** A search fills the pack without any write of the user's, so no visit would follow it. */
function isPack(key: string): boolean {
  const parsed = key.includes(PACK) ? parseKey(key) : undefined;
  return parsed !== undefined && "folder" in parsed && key.startsWith(parsed.prefix + PACK);
}

/** Adds listed objects, whose keys are given from the bucket's root. */
export function addObjects({ bytes, objects }: Size, listed: readonly ObjectInfo[]): Size {
  const counted = listed.filter(({ key }) => !isPack(key));
  return { bytes: counted.reduce((sum, { size }) => sum + size, bytes), objects: objects + counted.length };
}
