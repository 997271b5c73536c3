import { hasLapsed } from "../../bucket/store-time.ts";
import { HaversackError } from "../../contract/errors.ts";
import { DELETE_LANDS_MS, DELETE_LEASE_MS, LEASE_CHECK_MS } from "../../layout/times.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { markChanged } from "../due/mark.ts";
import type { SessionFolder } from "../folder.ts";
import { sessionDeleting } from "../record/activate.ts";
import {
  type ActiveRecord,
  type DeletingRecord,
  inspectRecord,
  putRecord,
  type RecordState,
  type SessionRecord,
  type UnfinishedFork,
} from "../record/record.ts";

/** Replaces the record through throttling and lost answers. Undefined when someone else changed it first. */
export function replaceRecord(
  session: SessionFolder,
  seen: RecordState,
  record: SessionRecord,
): Promise<RecordState | undefined> {
  return retry(session.runtime.clock, async () => {
    const result = await putRecord(session, seen, record);
    if (result.outcome === "won") return { record, etag: result.etag };
    const current = await inspectRecord(session);
    if (current.record?.nonce === record.nonce) return current;
    if (current.etag !== seen.etag) return undefined;
    return new TryAgain(new HaversackError("unavailable", "The session's record could not be written."));
  });
}

/** Whether someone may still be at work under the record's lease. */
export async function isLeased(session: SessionFolder, { record, modifiedAt }: RecordState): Promise<boolean> {
  if (record?.status !== "deleting") return false;
  const lease = {
    until: record.leaseUntil,
    writtenAt: modifiedAt ?? Number.POSITIVE_INFINITY,
    duration: DELETE_LEASE_MS,
  };
  // safeguard: lease-excludes
  return !(await hasLapsed(session, lease));
}

/** The sole right to remove a session's objects. */
export interface Lease {
  readonly record: DeletingRecord;
  /** Call before each removal. Renews the lease when it is short, and throws `session_deleting` if it is lost. */
  hold(): Promise<void>;
  /** Gives the lease up, so that the next caller can go on at once. */
  pause(resume?: DeletingRecord["resume"], fork?: UnfinishedFork): Promise<void>;
  /** Puts this record in the lease's place. Throws `session_deleting` if the lease is lost. */
  end(next: ActiveRecord): Promise<void>;
  /** Marks the session deleted, with a checksum of the tombstones that are left. */
  finish(traces: number): Promise<void>;
}

/** Undefined when the record is no longer the one that was seen. */
export async function takeLease(
  session: SessionFolder,
  seen: RecordState,
  final: boolean,
  fork?: UnfinishedFork,
): Promise<Lease | undefined> {
  const { clock } = session.runtime;
  const { record: old } = seen;
  let record: DeletingRecord = {
    status: "deleting",
    nonce: clock.nonce(),
    // A damaged record's count is lost; its date is higher than any.
    wipes: (old?.wipes ?? Math.floor(seen.modifiedAt ?? 0)) + 1,
    catalog: old?.catalog ?? [],
    leaseUntil: clock.now() + DELETE_LEASE_MS,
    resume: old?.status === "deleting" ? old.resume : undefined,
    final: final || undefined,
    fork,
  };
  // A fork writes nothing before it has the lease, and so nothing before the sweep knows of it.
  const marking = fork && markChanged(session);
  let [held] = await Promise.all([replaceRecord(session, seen, record), marking]);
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
  const release = (next: SessionRecord): Promise<void> => renewal.then(() => replace(next));
  return {
    record,
    hold() {
      // safeguard: hold-lease
      renewal = renewal.then(renew);
      return renewal;
    },
    pause: (resume, next = fork) => release({ ...record, leaseUntil: 0, resume, fork: next }),
    end: release,
    finish: (traces) =>
      release({ status: "deleted", nonce: "", wipes: record.wipes, catalog: [], deletedAt: clock.now(), traces }),
  };
}

/** Runs work that can outlast the lease's margin, and keeps the lease up for as long as it runs. */
export async function whileHolding<T>(session: SessionFolder, lease: Lease, work: () => Promise<T>): Promise<T> {
  await lease.hold();
  const ended = new AbortController();
  const result = work().finally(() => ended.abort());
  async function keepLease(): Promise<void> {
    while (!ended.signal.aborted) {
      await session.runtime.clock.sleep(LEASE_CHECK_MS, ended.signal);
      if (!ended.signal.aborted) await lease.hold();
    }
  }
  return (await Promise.all([result, keepLease()]))[0];
}
