import { lifeFolder, slotKey } from "../layout/keys.ts";
import type { LogFolder } from "./folder.ts";
import type { Head } from "./format/head.ts";
import { decodeHead } from "./format/manifest.ts";

/**
 * R2 allows a key one write a second, and a write takes a quarter of that or more. With the record and the format file,
 * four slots also fill a Worker's six connections exactly.
 */
const THROTTLED_SLOTS = 4;

/** How many slots a new log gets, and so how many a cold read asks for. */
export const slotsFor = ({ runtime, bucket }: Pick<LogFolder, "runtime" | "bucket">): number =>
  runtime.ring ?? (bucket.throttlesKeys ? THROTTLED_SLOTS : 1);

export const keyOfSlot = ({ createdInFormat, incarnation, life }: Head, slot: number): string =>
  // safeguard: life-folder
  slotKey(createdInFormat === 1 ? incarnation : lifeFolder(life), slot);

export const nextSlot = (head: Head): number => (head.commit + 1) % head.slots;

/** What a slot holds. `head` is absent when the slot is empty or still has the ETag that was known. */
export interface SlotState {
  etag: string | undefined;
  head?: Head;
  writtenAt?: number;
}

export async function readSlot(folder: LogFolder, key: string, known: string | undefined): Promise<SlotState> {
  const object = await (known === undefined ? folder.bucket.get(key) : folder.bucket.getIfChanged(key, known));
  if (object === "unchanged") return { etag: known };
  if (!object) return { etag: undefined };
  return { etag: object.etag, head: decodeHead(folder, key, await object.bytes()), writtenAt: object.modifiedAt };
}
