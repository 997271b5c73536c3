import { type Attempt, attempt, replacing } from "../../bucket/bucket.ts";
import type { CacheSection } from "../../bucket/cache.ts";
import { toBytes, toText } from "../../contract/bytes.ts";
import { HaversackError, unsupportedFormat } from "../../contract/errors.ts";
import type { SessionInfo } from "../../contract/store.ts";
import { RECORD, sessionPrefix } from "../../layout/keys.ts";
import { FORK_IDLE_MS } from "../../layout/times.ts";
import type { SessionFolder } from "../folder.ts";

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
  expiresAt?: number;
  /** The attempt that made this session as a fork, so that its last step can be repeated. */
  forkId?: string;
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
  /** Where a long delete stopped, and whether its current pass has found anything. */
  resume?: { after?: string; found: boolean };
  /** The sweep is removing the tombstones of a session deleted earlier. */
  final?: boolean;
  fork?: UnfinishedFork;
}

export interface DeletedRecord extends Common {
  status: "deleted";
  deletedAt: number;
}

export type SessionRecord = ActiveRecord | DeletingRecord | DeletedRecord;

/** A record as read; both fields are absent when there is none. */
export interface RecordState {
  record?: SessionRecord;
  etag?: string;
  /** By the store's clock. Absent from a record that this replica wrote. */
  modifiedAt?: number;
}

/** Whether a fork is being made here, and has not been abandoned. */
export const isForking = ({ record }: RecordState, now: number): boolean =>
  // safeguard: fork-awaited
  record?.status === "deleting" && record.fork !== undefined && now - record.fork.steppedAt < FORK_IDLE_MS;

export const sessionForking = (): HaversackError =>
  new HaversackError(
    "session_forking",
    "A fork into this session is not finished. Wait for it, repeat it, or delete the session.",
  );

/** Tells a session from every earlier and later one with its id. */
export const lifeOf = (record: ActiveRecord): string => record.life ?? `${record.wipes}-${record.createdAt}`;

const records = (session: SessionFolder): CacheSection<RecordState> => session.runtime.cache.section("record");

export const cachedRecord = (session: SessionFolder): RecordState | undefined =>
  records(session).get(session.bucket.identity);

export const forgetRecord = (session: SessionFolder): void => records(session).delete(session.bucket.identity);

function decodeRecord(session: SessionFolder, bytes: Uint8Array): SessionRecord {
  const object = sessionPrefix(session.segment) + RECORD;
  let stored: SessionRecord & { format: number };
  try {
    stored = JSON.parse(toText(bytes));
    if (typeof stored.format !== "number") throw new Error("It states no format.");
  } catch (cause) {
    const message = `The object ${object} is not a session record. Restore it, or remove it.`;
    throw new HaversackError("damaged", message, { object }, { cause });
  }
  const { format, ...record } = stored;
  if (format === 1 || format === FORMAT) return record;
  throw unsupportedFormat(object, format, FORMAT);
}

export async function readRecord(session: SessionFolder): Promise<RecordState> {
  const since = session.runtime.clock.now();
  const object = await session.bucket.get(RECORD);
  const seen = object
    ? { record: decodeRecord(session, await object.bytes()), etag: object.etag, modifiedAt: object.modifiedAt }
    : {};
  records(session).set(session.bucket.identity, seen, 2 * (object?.size ?? 0), since);
  return seen;
}

/** One attempt to replace the record that was seen. */
export async function putRecord(session: SessionFolder, seen: RecordState, record: SessionRecord): Promise<Attempt> {
  const since = session.runtime.clock.now();
  const body = toBytes(JSON.stringify({ format: FORMAT, ...record }));
  // safeguard: conditional-record
  const mode = replacing(seen.etag);
  const result = await attempt(session.bucket.put(RECORD, body, mode, { contentType: "application/json" }));
  if (result.outcome === "won")
    records(session).set(session.bucket.identity, { record, etag: result.etag }, 2 * body.length, since);
  else forgetRecord(session);
  return result;
}

export function sessionInfoOf({ id, title, metadata, createdAt, updatedAt, expiresAt }: ActiveRecord): SessionInfo {
  const iso = (time: number): string => new Date(time).toISOString();
  return {
    id,
    ...(title !== undefined && { title }),
    ...(metadata !== undefined && { metadata: structuredClone(metadata) }),
    createdAt: iso(createdAt),
    updatedAt: iso(updatedAt),
    ...(expiresAt !== undefined && { expiresAt: iso(expiresAt) }),
  };
}
