import { type Attempt, attempt, replacing } from "../../bucket/bucket.ts";
import type { CacheSection } from "../../bucket/cache.ts";
import { HaversackError } from "../../contract/errors.ts";
import type { SessionInfo, UpdateOptions } from "../../contract/store.ts";
import { RECORD, sessionPrefix } from "../../layout/keys.ts";
import { ACTIVITY_LAG_MS, FORK_IDLE_MS } from "../../layout/times.ts";
import type { SessionFolder } from "../folder.ts";
import { type ActiveRecord, type DeletedRecord, decodeRecord, encodeRecord, type SessionRecord } from "./format.ts";

export type { ActiveRecord, DeletingRecord, SessionIds, SessionRecord, UnfinishedFork } from "./format.ts";

/** A record as read; `record` and `etag` are absent when there is none. */
export interface RecordState {
  record?: SessionRecord;
  etag?: string;
  /** By the store's clock. Absent from a record that this replica wrote. */
  modifiedAt?: number;
  /** When the call that read or wrote it was sent, by this replica's clock. */
  seenAt?: number;
  /** In place of a record that cannot be read. */
  damage?: HaversackError;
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

/** Whether the record is that of a delete which has finished, so that nothing but tombstones belongs beside it. */
export const wasDeleted = (record: SessionRecord | undefined): record is DeletedRecord =>
  record?.status === "deleted" && record.wipes > 0;

/** Tells a session from every earlier and later one with its id. */
export const lifeOf = (record: ActiveRecord): string => record.life ?? `${record.wipes}-${record.createdAt}`;

const records = (session: SessionFolder): CacheSection<RecordState> => session.runtime.cache.section("record");

export const cachedRecord = (session: SessionFolder): RecordState | undefined =>
  records(session).get(session.bucket.identity);

const absences = (session: SessionFolder): CacheSection<number> => session.runtime.cache.section("no record");

export const wasJustAbsent = (session: SessionFolder): boolean =>
  session.runtime.clock.now() - (absences(session).get(session.bucket.identity) ?? 0) < ACTIVITY_LAG_MS;

export const forgetRecord = (session: SessionFolder): void => records(session).delete(session.bucket.identity);

/** The record, or else the damage that it has. */
export async function inspectRecord(session: SessionFolder): Promise<RecordState> {
  const seenAt = session.runtime.clock.now();
  const object = await session.bucket.get(RECORD);
  const content = object && decodeRecord(sessionPrefix(session.segment) + RECORD, await object.bytes());
  const seen = { ...content, etag: object?.etag, modifiedAt: object?.modifiedAt, seenAt };
  records(session).set(session.bucket.identity, seen, 2 * (object?.size ?? 0), seenAt);
  if (!object) absences(session).set(session.bucket.identity, seenAt);
  return seen;
}

export async function readRecord(session: SessionFolder): Promise<RecordState> {
  const seen = await inspectRecord(session);
  // safeguard: damage-named
  if (seen.damage) throw seen.damage;
  return seen;
}

/** One attempt to replace the record that was seen. */
export async function putRecord(session: SessionFolder, seen: RecordState, record: SessionRecord): Promise<Attempt> {
  const since = session.runtime.clock.now();
  const body = encodeRecord(record);
  // safeguard: conditional-record
  const mode = replacing(seen.etag);
  const result = await attempt(session.bucket.put(RECORD, body, mode, { contentType: "application/json" }));
  if (result.outcome === "won")
    records(session).set(session.bucket.identity, { record, etag: result.etag, seenAt: since }, 2 * body.length, since);
  else forgetRecord(session);
  return result;
}

export function sessionInfoOf(record: ActiveRecord): SessionInfo {
  const { id, title, metadata, createdAt, updatedAt, expiresAt, nonce } = record;
  const iso = (time: number): string => new Date(time).toISOString();
  return {
    id,
    ...(title !== undefined && { title }),
    ...(metadata !== undefined && { metadata: structuredClone(metadata) }),
    createdAt: iso(record.beganAt ?? createdAt),
    updatedAt: iso(updatedAt),
    ...(expiresAt !== undefined && { expiresAt: iso(expiresAt) }),
    version: nonce,
  };
}

/** Throws `precondition_failed` unless the session is as the condition says. */
export function checkCondition({ record }: RecordState, { ifVersion, ifAbsent, ifExists }: UpdateOptions): void {
  const version = record?.status === "active" ? record.nonce : undefined;
  const refuse = (fault: string): Error =>
    new HaversackError("precondition_failed", `The session ${fault}.`, version === undefined ? {} : { version });
  if (ifAbsent && version !== undefined) throw refuse("already exists");
  if (ifExists && version === undefined) throw refuse("does not exist");
  // safeguard: session-version
  if (ifVersion !== undefined && ifVersion !== version) {
    throw refuse(version === undefined ? "does not exist" : "has changed since that version; read it again");
  }
}
