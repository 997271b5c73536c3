import { HaversackError } from "../../contract/errors.ts";
import type { UpdateOptions } from "../../contract/store.ts";
import { catalogKey, catalogKeyBefore, parseCatalogKey } from "../../layout/keys.ts";
import { ACTIVITY_LAG_MS, CLOCK_SKEW_MS, GRACE_MS, LANDING_LAG_MS, RECORD_TRUST_MS } from "../../layout/times.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { ensureCatalogKey, writeCatalogKey } from "../catalog/catalog.ts";
import { CATALOG_KEYS_KEPT } from "../catalog/removal.ts";
import { ensureMark, planMark } from "../due/mark.ts";
import type { SessionFolder } from "../folder.ts";
import {
  type ActiveRecord,
  checkCondition,
  lifeOf,
  putRecord,
  type RecordState,
  readRecord,
  type SessionIds,
} from "./record.ts";

export const sessionDeleting = (): HaversackError =>
  new HaversackError("session_deleting", "The session is being deleted. Its id can be used again in a moment.");

const unconfirmed = (): HaversackError =>
  new HaversackError("outcome_unknown", "The session's record could not be updated, so the write is unconfirmed.");

export const hasExpired = (record: ActiveRecord, now: number): boolean =>
  record.expiresAt !== undefined && record.expiresAt <= now;

/** No sound clock can have given this time. */
const isImpossible = (time: number, now: number): boolean => time - now > CLOCK_SKEW_MS;

/** Whether a write must replace the record before it is acknowledged. */
export function isActivationDue({ record }: RecordState, now: number): boolean {
  if (record?.status === "active" && isImpossible(record.updatedAt, now)) return true;
  // safeguard: activation-due
  return record?.status !== "active" || now - record.updatedAt > ACTIVITY_LAG_MS || hasExpired(record, now);
}

/** Whether a write that has just landed took so long that the record may count as settled, and be in the index. */
export const hasLandedLate = ({ record }: RecordState, now: number): boolean =>
  // safeguard: landed-late
  record?.status === "active" && now - record.updatedAt > LANDING_LAG_MS;

/** After this time every write, by any replica's clock, must replace this record, so that none can be going by it. */
export const quietAfter = (record: ActiveRecord): number =>
  Math.max(record.updatedAt, record.datedAt ?? 0) + ACTIVITY_LAG_MS + RECORD_TRUST_MS + CLOCK_SKEW_MS;

export const isQuiet = (record: ActiveRecord, now: number): boolean =>
  // safeguard: quiet-skew
  now > quietAfter(record);

/** Whether a delete, or a fork into the id, has come between two sights of the record. */
export function isOvertaken({ record: before }: RecordState, { record }: RecordState): boolean {
  if (before?.status === "active") return record?.status !== "active" || lifeOf(record) !== lifeOf(before);
  // A purge loses the count, but not unnoticed if the life was named.
  if (before?.life !== undefined && record?.life !== before.life) return true;
  return (record?.wipes ?? 0) !== (before?.wipes ?? 0);
}

/** The record of a session that has just been written to. */
export function activated(session: SessionFolder, ids: SessionIds, { record }: RecordState): ActiveRecord {
  const { clock } = session.runtime;
  const now = Math.floor(clock.now());
  const active = record?.status === "active" ? record : undefined;
  const updatedAt = active && !isImpossible(active.updatedAt, now) ? Math.max(now, active.updatedAt + 1) : now;
  const nonce = clock.nonce();
  // A key never moves down the list, where a later page would repeat the session.
  const listedAt = Math.max(updatedAt, (parseCatalogKey(active?.catalog[0] ?? "")?.time ?? 0) + 1);
  const key = catalogKey(listedAt, clock.nonce(), session.segment);
  return {
    ...(active ?? { createdAt: now }),
    ...ids,
    status: "active",
    nonce,
    wipes: record?.wipes ?? 0,
    life: record?.life,
    grace: active?.grace ?? GRACE_MS[session.bucket.throttlesKeys ? "throttled" : "other"],
    catalog: [key, ...(active?.catalog ?? [])].slice(0, CATALOG_KEYS_KEPT),
    updatedAt,
    // A write after the expiry makes the session active again; the sweep must not take what it stored.
    // safeguard: expiry-lifted
    expiresAt: active && !hasExpired(active, now) ? active.expiresAt : undefined,
  };
}

/** The same record under a new version, with a key of the same age. */
function renewed({ runtime: { clock }, segment }: SessionFolder, record: ActiveRecord): ActiveRecord {
  const [old = ""] = record.catalog;
  const time = parseCatalogKey(old)?.time ?? record.updatedAt;
  const key = catalogKeyBefore(old, clock.nonce()) ?? catalogKey(time + 1, clock.nonce(), segment);
  return { ...record, nonce: clock.nonce(), catalog: [key, ...record.catalog].slice(0, CATALOG_KEYS_KEPT) };
}

export interface Activation {
  ids: SessionIds;
  /** The record that the write was let in on. */
  entered: RecordState;
  /** The same record, if it has been read again since. */
  seen?: RecordState;
  /** A missing session is created only once this resolves to true. */
  landed?: Promise<boolean>;
  /** Makes the write of the record due, and changes what it writes. */
  change?: (record: ActiveRecord, existed: boolean) => ActiveRecord;
  condition?: UpdateOptions;
  /** False gives an active session a new key and version, but leaves its time, its expiry and its place in the list. */
  touch?: boolean;
}

/** Makes sure that the session is active, recent, listed and marked for the sweep, and returns its record as it then is. */
export async function activateSession(
  session: SessionFolder,
  { ids, entered, seen = entered, landed, change, condition = {}, touch = true }: Activation,
): Promise<RecordState> {
  const { clock, defer } = session.runtime;
  /** The nonces of the attempts that may have landed. */
  const mine: string[] = [];
  // A key that is only renewed stays as old as it was.
  const isDue = (record: ActiveRecord): boolean =>
    isActivationDue({ record }, clock.now()) && (touch || !mine.includes(record.nonce));
  return retry(clock, async (isFirst) => {
    if (!isFirst) seen = await readRecord(session);
    const { record } = seen;
    // safeguard: still-kept-out
    if (record?.status === "deleting" && !record.fork) throw sessionDeleting();
    // safeguard: wipes
    if (isOvertaken(entered, seen)) {
      const message = "The session was deleted during the write, which may have gone with it.";
      throw new HaversackError("outcome_unknown", message);
    }
    if (record?.status === "active" && (change ? mine.includes(record.nonce) : !isDue(record))) {
      // safeguard: catalog-key
      const listing = ensureCatalogKey(session, record.catalog[0] ?? "");
      await Promise.all([listing, ensureMark(session, record.mark, listing)]);
      return seen;
    }
    if (record?.status !== "active" && landed && !(await landed)) return seen;
    if (mine.length === 0) checkCondition(seen, condition);
    else if (seen.etag !== entered.etag && (condition.ifAbsent || condition.ifVersion !== undefined))
      throw unconfirmed();

    const base = !touch && record?.status === "active" ? renewed(session, record) : activated(session, ids, seen);
    const { mark, store } = planMark(session);
    const next = { ...(change?.(base, record?.status === "active") ?? base), mark };
    const [key = "", ...earlier] = next.catalog;
    const seenAt = clock.now();
    // safeguard: new-key-first
    const [result] = await Promise.all([putRecord(session, seen, next), writeCatalogKey(session, key), store()]);
    if (result.outcome === "won") {
      if (earlier.length) defer(session.catalog.delete(earlier));
      return { record: next, etag: result.etag, seenAt };
    }
    if (result.outcome === "unsure") mine.push(next.nonce);
    else defer(session.catalog.delete([key]));
    // The first loss is usually to an activation that serves this write too.
    const wait = result.outcome === "lost" && isFirst ? "at once" : 0;
    return new TryAgain(unconfirmed(), wait);
  });
}
