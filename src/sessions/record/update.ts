import { toBytes } from "../../contract/bytes.ts";
import type { Precondition } from "../../contract/calls.ts";
import { HaversackError, messageOf } from "../../contract/errors.ts";
import { checkLimit, type Limits } from "../../contract/limits.ts";
import type { Pin, SessionChanges, SessionInfo } from "../../contract/store.ts";
import { CLOCK_SKEW_MS, RECORD_TRUST_MS } from "../../layout/times.ts";
import { parseEntry } from "../../wire/jsonl.ts";
import type { SessionFolder } from "../folder.ts";
import { activateSession, hasExpired, sessionDeleting } from "./activate.ts";
import { admit } from "./admit.ts";
import { fillPin } from "./pin.ts";
import { type ActiveRecord, type SessionIds, sessionInfoOf } from "./record.ts";

function refuse(message: string): never {
  throw new HaversackError("invalid_request", message);
}

function parseTime(text: string): number {
  // Without an offset the time would depend on the zone of whichever replica took the request.
  const time = /^\d{4}-\d\d-\d\d(T.+(Z|[+-]\d\d:\d\d))?$/.test(text) ? Date.parse(text) : Number.NaN;
  return Number.isNaN(time)
    ? refuse("expiresAt must be an ISO 8601 time with an offset, such as 2030-01-31T12:00:00Z.")
    : time;
}

function parseMetadata(metadata: object, limits: Limits): Record<string, unknown> {
  if (typeof metadata !== "object" || Array.isArray(metadata)) refuse("metadata must be a JSON object.");
  try {
    return JSON.parse(parseEntry(JSON.stringify(metadata), limits, 1, "The metadata"));
  } catch (error) {
    throw error instanceof HaversackError ? error : refuse(`metadata has no JSON form: ${messageOf(error)}`);
  }
}

function parseChanges({ title, metadata, expiresAt }: SessionChanges, limits: Limits): Partial<ActiveRecord> {
  if (title !== undefined && title !== null && typeof title !== "string") refuse("title must be a string.");
  return {
    ...(title !== undefined && { title: title ?? undefined }),
    ...(metadata !== undefined && { metadata: metadata === null ? undefined : parseMetadata(metadata, limits) }),
    ...(expiresAt !== undefined && { expiresAt: expiresAt === null ? undefined : parseTime(expiresAt) }),
  };
}

/** Checks the changes, and returns what applies them to a record. */
export function compileChanges(changes: SessionChanges, limits: Limits): (record: ActiveRecord) => ActiveRecord {
  const fields = parseChanges(changes, limits);
  return (record) => {
    const next = { ...record, ...fields };
    const size = toBytes(JSON.stringify([next.title, next.metadata])).length;
    checkLimit(limits, "metadataBytes", size, "The title and metadata");
    return next;
  };
}

/** Sets a session's title, metadata or expiry, creating it if need be. */
export async function updateSession(
  session: SessionFolder,
  ids: SessionIds,
  changes: SessionChanges,
  condition?: Precondition,
  pin?: Pin,
): Promise<SessionInfo> {
  const { clock, limits } = session.runtime;
  const change = compileChanges(changes, limits);
  const updated = await activateSession(session, { ids, entered: await admit(session, pin), change, condition });
  const { record } = updated;
  if (record?.status !== "active") throw sessionDeleting();
  fillPin(updated, pin);
  // A write after the expiry must lift it, and other replicas may go by the old record for this long.
  const isNear = hasExpired(record, clock.now() + RECORD_TRUST_MS + CLOCK_SKEW_MS);
  // safeguard: expiry-heard
  if (changes.expiresAt && isNear && record.catalog.length > 1) await clock.sleep(RECORD_TRUST_MS);
  return sessionInfoOf(record);
}
