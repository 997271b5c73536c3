import { HaversackError } from "../../contract/errors.ts";
import { DELETE_LANDS_MS, DELETE_LEASE_MS, TOMBSTONE_MS } from "../../layout/times.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import type { SessionFolder } from "../folder.ts";
import { sessionDeleting } from "../record/activate.ts";
import { type DeletingRecord, putRecord, type RecordState, readRecord, type SessionRecord } from "../record/record.ts";

/** Replaces the record through throttling and lost answers. Undefined when someone else changed it first. */
function replaceRecord(
  session: SessionFolder,
  seen: RecordState,
  record: SessionRecord,
): Promise<RecordState | undefined> {
  return retry(session.runtime.clock, async () => {
    const result = await putRecord(session, seen, record);
    if (result.outcome === "won") return { record, etag: result.etag };
    const current = await readRecord(session);
    if (current.record?.nonce === record.nonce) return current;
    if (current.etag !== seen.etag) return undefined;
    return new TryAgain(new HaversackError("unavailable", "The session's record could not be written."));
  });
}

/**
 * Keeps the sweep from purging a deleted session under a write. Replacing the record afterwards would not notice that
 * on a store where `If-Match` creates a missing key.
 */
export async function putOffPurge(session: SessionFolder, seen: RecordState): Promise<RecordState> {
  const { clock } = session.runtime;
  const { record } = seen;
  // safeguard: put-off-purge
  if (record?.status !== "deleted" || clock.now() - record.deletedAt < TOMBSTONE_MS / 2) return seen;
  const renewed = await replaceRecord(session, seen, { ...record, nonce: clock.nonce(), deletedAt: clock.now() });
  return renewed ?? putOffPurge(session, await readRecord(session));
}

export const isLeased = ({ record }: RecordState, now: number): boolean =>
  // safeguard: lease-excludes
  record?.status === "deleting" && record.leaseUntil > now;

/** The sole right to remove a session's objects. */
export interface Lease {
  readonly record: DeletingRecord;
  /** Call before each removal. Renews the lease when it is short, and throws `session_deleting` if it is lost. */
  hold(): Promise<void>;
  /** Gives the lease up, so that the next caller can go on at once. */
  pause(resume?: DeletingRecord["resume"]): Promise<void>;
  /** Marks the session deleted. */
  finish(): Promise<void>;
}

/** Undefined when the record is no longer the one that was seen. */
export async function takeLease(session: SessionFolder, seen: RecordState, final: boolean): Promise<Lease | undefined> {
  const { clock } = session.runtime;
  const { record: old } = seen;
  let record: DeletingRecord = {
    status: "deleting",
    nonce: clock.nonce(),
    wipes: (old?.wipes ?? 0) + 1,
    catalog: old?.catalog ?? [],
    leaseUntil: clock.now() + DELETE_LEASE_MS,
    resume: old?.status === "deleting" ? old.resume : undefined,
    final: final || undefined,
  };
  let held = await replaceRecord(session, seen, record);
  if (!held) return undefined;

  async function replace(next: SessionRecord): Promise<void> {
    held = held && (await replaceRecord(session, held, { ...next, nonce: clock.nonce() }));
    if (!held) throw sessionDeleting();
  }
  async function renew(): Promise<void> {
    while (record.leaseUntil - clock.now() < DELETE_LANDS_MS) {
      const renewed = { ...record, leaseUntil: clock.now() + DELETE_LEASE_MS };
      await replace(renewed);
      record = renewed;
    }
  }
  // Removals run in parallel, and only one of them may renew.
  let renewal = Promise.resolve();
  return {
    record,
    hold() {
      // safeguard: hold-lease
      renewal = renewal.then(renew);
      return renewal;
    },
    pause: (resume) => replace({ ...record, leaseUntil: 0, resume }),
    finish: () => replace({ status: "deleted", nonce: "", wipes: record.wipes, catalog: [], deletedAt: clock.now() }),
  };
}
