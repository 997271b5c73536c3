import { toBytes, toText } from "../../contract/bytes.ts";
import { HaversackError, unsupportedFormat } from "../../contract/errors.ts";
import type { Mark } from "../due/mark.ts";

/** Format 1 lacks only optional fields, and is read as it is. */
const FORMAT = 2;

/** The original ids, which a hashed key segment cannot give back. */
export interface SessionIds {
  tenant?: string;
  user?: string;
  id: string;
}

interface Common {
  /** Makes every body, and so every ETag, new, and tells a writer whether its own PUT landed. */
  nonce: string;
  /** Rises each time a delete takes the session on. A write is safe only if this has not changed under it. */
  wipes: number;
  /** The session's catalog key, then earlier ones that may not have been removed yet. */
  catalog: readonly string[];
  /** Set when an upload link named the session's next life before it began. */
  life?: string;
}

export interface ActiveRecord extends Common, SessionIds {
  status: "active";
  title?: string;
  metadata?: Record<string, unknown>;
  createdAt: number;
  updatedAt: number;
  /** Shown in place of `createdAt`, which names the life, for a session that began elsewhere. */
  beganAt?: number;
  /** When its times were last set by hand. Writes under way then may still go by a more recent `updatedAt`. */
  datedAt?: number;
  expiresAt?: number;
  /** How long after seeing this record a write may land without looking again. A delete waits as long. */
  grace?: number;
  /** The attempt that made this session as a fork, so that its last step can be repeated. */
  forkId?: string;
  /** The mark in the due list that was written beside this record, or before it. */
  mark?: Mark;
}

/** A fork that is being made in a session. Until it is whole, the session counts as one that is being deleted. */
export interface UnfinishedFork {
  /** Names this attempt; its cursors hold nothing else. */
  id: string;
  /** A digest of the source's id and the options. */
  call: string;
  /** Tells the source from a later session with its id. */
  source: string;
  /** The title that the first step asked for. */
  title?: string;
  /** Where each part that is not yet whole goes on. */
  left: Record<string, string>;
  /** When its last step began or ended. */
  steppedAt: number;
}

export interface DeletingRecord extends Common {
  status: "deleting";
  leaseUntil: number;
  /** Where a long delete stopped, what its current pass has met, and whether it is an expiry. */
  resume?: { after?: string; found: boolean; traces?: number; expiry?: boolean };
  /** The sweep is removing the tombstones of a session deleted earlier. */
  final?: boolean;
  fork?: UnfinishedFork;
}

/** With no `wipes`, nothing was deleted: the record only holds the id for an upload link. */
export interface DeletedRecord extends Common {
  status: "deleted";
  deletedAt: number;
  /** A checksum of the tombstones that the delete left. */
  traces?: number;
  /** Until when an upload link needs `life`. */
  heldUntil?: number;
}

export type SessionRecord = ActiveRecord | DeletingRecord | DeletedRecord;

export const encodeRecord = (record: SessionRecord): Uint8Array =>
  toBytes(JSON.stringify({ format: FORMAT, ...record }));

const isText = (value: unknown): boolean => typeof value === "string";
const isTime = (value: unknown): boolean => typeof value === "number" && !Number.isNaN(new Date(value).getTime());

/** Whether it has all that is relied on. An expiry of `null`, say, would otherwise be one in 1970. */
function isWhole(record: SessionRecord): boolean {
  const { nonce, wipes, catalog } = record;
  if (!(isText(nonce) && Number.isSafeInteger(wipes) && Array.isArray(catalog) && catalog.every(isText))) return false;
  if (record.status === "deleting") return isTime(record.leaseUntil);
  if (record.status === "deleted") return isTime(record.deletedAt);
  const { status, id, createdAt, updatedAt, expiresAt = 0, beganAt = 0, datedAt = 0 } = record;
  return (
    status === "active" &&
    isText(id) &&
    catalog.length > 0 &&
    [createdAt, updatedAt, expiresAt, beganAt, datedAt].every(isTime)
  );
}

/** Throws `unsupported_format`: what a later release wrote is not damaged, and must not be deleted as if it were. */
export function decodeRecord(
  object: string,
  bytes: Uint8Array,
): { record: SessionRecord } | { damage: HaversackError } {
  let stored: (SessionRecord & { format: number }) | undefined;
  try {
    stored = JSON.parse(toText(bytes));
  } catch {}
  if (stored && Number.isInteger(stored.format)) {
    const { format, ...record } = stored;
    if (format > FORMAT) throw unsupportedFormat(object, format, FORMAT);
    if (isWhole(record)) return { record };
  }
  const message = `The object ${object} is not a session record. Restore it, or delete the session.`;
  return { damage: new HaversackError("damaged", message, { object }) };
}
