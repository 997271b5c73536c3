import { toBytes } from "../../contract/bytes.ts";
import { HaversackError, messageOf } from "../../contract/errors.ts";
import { checkLimit, type Limits } from "../../contract/limits.ts";
import type { Pin, SessionChanges, SessionInfo, UpdateOptions } from "../../contract/store.ts";
import { catalogKey } from "../../layout/keys.ts";
import { CLOCK_SKEW_MS, RECORD_TRUST_MS } from "../../layout/times.ts";
import { parseEntry } from "../../wire/jsonl.ts";
import { markExpiry } from "../due/mark.ts";
import type { SessionFolder } from "../folder.ts";
import { dropFromIndex } from "../index/drop.ts";
import { activateSession, hasExpired, sessionDeleting } from "./activate.ts";
import { admit } from "./admit.ts";
import { fillPin } from "./pin.ts";
import { type ActiveRecord, type SessionIds, sessionInfoOf } from "./record.ts";

function refuse(message: string): never {
  throw new HaversackError("invalid_request", message);
}

function parseTime(text: string, name = "expiresAt"): number {
  // Without an offset the time would depend on the zone of whichever replica took the request.
  const time = /^\d{4}-\d\d-\d\d(T.+(Z|[+-]\d\d:\d\d))?$/.test(text) ? Date.parse(text) : Number.NaN;
  return Number.isNaN(time)
    ? refuse(`${name} must be an ISO 8601 time with an offset, such as 2030-01-31T12:00:00Z.`)
    : time;
}

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function parseMetadata(metadata: object, limits: Limits, name = "metadata"): Record<string, unknown> {
  if (!isObject(metadata)) refuse(`${name} must be a JSON object.`);
  try {
    return JSON.parse(parseEntry(JSON.stringify(metadata), limits, 1, `The ${name}`));
  } catch (error) {
    throw error instanceof HaversackError ? error : refuse(`${name} has no JSON form: ${messageOf(error)}`);
  }
}

/** RFC 7396. It goes through a map, so that a field called `__proto__` is a field like any other. */
function patched(target: unknown, patch: Record<string, unknown>): Record<string, unknown> {
  const fields = new Map(Object.entries(isObject(target) ? target : {}));
  for (const [name, value] of Object.entries(patch)) {
    if (value === null) fields.delete(name);
    else fields.set(name, isObject(value) ? patched(fields.get(name), value) : value);
  }
  return Object.fromEntries(fields);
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
  const patch = changes.patch === undefined ? undefined : parseMetadata(changes.patch, limits, "patch");
  if (patch && "metadata" in fields) refuse("Give either metadata, which replaces it, or patch, which changes it.");
  return (record) => {
    const next = { ...record, ...fields, ...(patch && { metadata: patched(record.metadata, patch) }) };
    const size = toBytes(JSON.stringify([next.title, next.metadata])).length;
    checkLimit(limits, "metadataBytes", size, "The title and metadata");
    return next;
  };
}

/** Gives a record the times that its session had elsewhere. This alone moves a catalog key down the list. */
function compileTimes(
  { runtime: { clock }, segment }: SessionFolder,
  { times }: SessionChanges,
): (record: ActiveRecord) => ActiveRecord {
  if (times === undefined) return (record) => record;
  const [beganAt, updatedAt] = [parseTime(times?.createdAt, "createdAt"), parseTime(times?.updatedAt, "updatedAt")];
  if (beganAt < 0 || beganAt > updatedAt || updatedAt > clock.now() + CLOCK_SKEW_MS)
    refuse("times must be in order: 1970, createdAt, updatedAt, now.");
  return (record) => ({
    ...record,
    beganAt,
    updatedAt,
    datedAt: Math.max(Math.floor(clock.now()), record.updatedAt),
    catalog: [catalogKey(updatedAt, clock.nonce(), segment), ...record.catalog.slice(1)],
  });
}

function leftInIndex(cause: unknown): never {
  const message = `The change is stored, but what it replaced stays in the index until the sweep: ${messageOf(cause)}`;
  throw new HaversackError("outcome_unknown", message, {}, { cause });
}

/** Sets a session's title, metadata, expiry or times, creating it if need be. */
export async function updateSession(
  session: SessionFolder,
  ids: SessionIds,
  changes: SessionChanges,
  condition?: UpdateOptions,
  pin?: Pin,
): Promise<SessionInfo> {
  const { clock, limits } = session.runtime;
  const [changed, dated] = [compileChanges(changes, limits), compileTimes(session, changes)];
  const change = (record: ActiveRecord): ActiveRecord => dated(changed(record));
  const { expiresAt } = parseChanges({ expiresAt: changes.expiresAt }, limits);
  // The mark is stored before the record, so that no crash can leave an expiry that nothing leads to.
  const marking = expiresAt === undefined ? undefined : markExpiry(session, expiresAt);
  const [entered, addDeadline] = await Promise.all([admit(session, pin), marking]);
  const activation = { ids, entered, change, condition, touch: condition?.touch };
  const [updated] = await Promise.all([activateSession(session, activation), addDeadline?.()]);
  const { record } = updated;
  if (record?.status !== "active") throw sessionDeleting();
  fillPin(updated, pin);
  // The earlier keys now lie above the current one, where a list would take them for the newest.
  if (changes.times) await session.catalog.delete(record.catalog.slice(1));
  // Even if nothing differs: this may be the repeat of an update that died here.
  const replaces = [changes.title, changes.metadata, changes.patch].some((field) => field !== undefined);
  // safeguard: index-retitled
  if (replaces && record.catalog.length > 1) await dropFromIndex(session).catch(leftInIndex);
  // A write after this must lift an expiry or an old time, and other replicas may go by the old record for this long.
  const isNear = hasExpired(record, clock.now() + RECORD_TRUST_MS + CLOCK_SKEW_MS);
  // safeguard: expiry-heard
  if ((changes.times || (changes.expiresAt && isNear)) && record.catalog.length > 1) await clock.sleep(RECORD_TRUST_MS);
  return sessionInfoOf(record);
}
