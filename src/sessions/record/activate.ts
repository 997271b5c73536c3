import { HaversackError } from "../../contract/errors.ts";
import { catalogKey } from "../../layout/keys.ts";
import { ACTIVITY_LAG_MS } from "../../layout/times.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { ensureCatalogKey, writeCatalogKey } from "../catalog/catalog.ts";
import type { SessionFolder } from "../folder.ts";
import { type ActiveRecord, putRecord, type RecordState, readRecord, type SessionIds } from "./record.ts";

const CATALOG_KEYS_KEPT = 4;

export const sessionDeleting = (): HaversackError =>
  new HaversackError("session_deleting", "The session is being deleted. Its id can be used again in a moment.");

export const hasExpired = (record: ActiveRecord, now: number): boolean =>
  record.expiresAt !== undefined && record.expiresAt <= now;

/** Whether a write must replace the record before it is acknowledged. */
export const isActivationDue = ({ record }: RecordState, now: number): boolean =>
  // safeguard: activation-due
  record?.status !== "active" || now - record.updatedAt > ACTIVITY_LAG_MS || hasExpired(record, now);

/** The record of a session that has just been written to. */
export function activated(session: SessionFolder, ids: SessionIds, { record }: RecordState): ActiveRecord {
  const { clock } = session.runtime;
  const now = Math.floor(clock.now());
  const active = record?.status === "active" ? record : undefined;
  const updatedAt = Math.max(now, (active?.updatedAt ?? 0) + 1);
  const nonce = clock.nonce();
  const key = catalogKey(updatedAt, clock.nonce(), session.segment);
  return {
    ...(active ?? { createdAt: now }),
    ...ids,
    status: "active",
    nonce,
    wipes: record?.wipes ?? 0,
    catalog: [key, ...(active?.catalog ?? [])].slice(0, CATALOG_KEYS_KEPT),
    updatedAt,
    // A write after the expiry makes the session active again; the sweep must not take what it stored.
    // safeguard: expiry-lifted
    expiresAt: active && !hasExpired(active, now) ? active.expiresAt : undefined,
  };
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
}

/** Makes sure that the session is active, recent and listed, and returns its record as it then is. */
export async function activateSession(
  session: SessionFolder,
  { ids, entered, seen = entered, landed, change }: Activation,
): Promise<RecordState> {
  const { clock, defer } = session.runtime;
  let mine: string | undefined;
  return retry(clock, async (isFirst) => {
    if (!isFirst) seen = await readRecord(session);
    const { record } = seen;
    // safeguard: still-kept-out
    if (record?.status === "deleting" && !record.fork) throw sessionDeleting();
    // safeguard: wipes
    if ((record?.wipes ?? 0) !== (entered.record?.wipes ?? 0)) {
      const message = "The session was deleted during the write, which may have gone with it.";
      throw new HaversackError("outcome_unknown", message);
    }
    if (record?.status === "active" && (change ? record.nonce === mine : !isActivationDue(seen, clock.now()))) {
      // safeguard: catalog-key
      await ensureCatalogKey(session, record.catalog[0] ?? "");
      return seen;
    }
    if (record?.status !== "active" && landed && !(await landed)) return seen;

    const base = activated(session, ids, seen);
    const next = change?.(base, record?.status === "active") ?? base;
    const [key = "", ...earlier] = next.catalog;
    // safeguard: new-key-first
    const [result] = await Promise.all([putRecord(session, seen, next), writeCatalogKey(session, key)]);
    if (result.outcome === "won") {
      if (earlier.length) defer(session.catalog.delete(earlier));
      return { record: next, etag: result.etag };
    }
    if (result.outcome !== "unsure") defer(session.catalog.delete([key]));
    mine = next.nonce;
    const message = "The session's record could not be updated, so the write is unconfirmed.";
    // The first loss is usually to an activation that serves this write too.
    const wait = result.outcome === "lost" && isFirst ? "at once" : 0;
    return new TryAgain(new HaversackError("outcome_unknown", message), wait);
  });
}
