import type { Step } from "../../bucket/budget.ts";
import { HaversackError } from "../../contract/errors.ts";
import { RECORD } from "../../layout/keys.ts";
import { finishDeleting } from "../deletion/deletion.ts";
import { isLeased } from "../deletion/lease.ts";
import type { OpenSession } from "../open-session.ts";
import { isForking, type RecordState, readRecord, sessionForking, type UnfinishedFork } from "../record/record.ts";

/** A fork, and the target's record on which its next step takes the lease. */
export interface Claim {
  fork: UnfinishedFork;
  seen: RecordState;
}

/** The target as a first step finds it. */
export interface Target {
  seen: RecordState;
  isEmpty: boolean;
}

export async function inspectTarget(to: OpenSession): Promise<Target> {
  const [seen, { objects }] = await Promise.all([readRecord(to), to.bucket.list({ prefix: "", limit: 2 })]);
  const isEmpty = objects.every(({ key }) => key === RECORD);
  // Objects without a record are a session too, unless the record has been written since it was read.
  return { seen: seen.record || isEmpty ? seen : await readRecord(to), isEmpty };
}

/** What an earlier attempt copied may since have been redacted or deleted in the source, so none of it is kept. */
async function claimCleared(to: Step<OpenSession>, fork: UnfinishedFork, seen: RecordState): Promise<Claim | "wait"> {
  const cleared = (await finishDeleting(to, seen)) ? await readRecord(to) : {};
  return cleared.record?.status === "deleted" ? { fork, seen: cleared } : "wait";
}

/** Makes sure that the target is free and empty. */
export async function claimAfresh(
  to: Step<OpenSession>,
  fork: UnfinishedFork,
  { seen, isEmpty }: Target,
): Promise<Claim | "wait"> {
  const { record } = seen;
  // Where nothing was ever deleted, objects are another tool's, even beside a record that holds the id for a link.
  // safeguard: fork-id-free
  if (record?.status === "active" || (!isEmpty && !record?.wipes))
    throw new HaversackError("already_exists", `The session "${to.ids.id}" exists. Fork into a new id.`);
  if (!record) return { fork, seen };
  const isAnother = record.status === "deleting" && record.fork?.call !== fork.call;
  if (isAnother && isForking(seen, to.runtime.clock.now())) throw sessionForking();
  // safeguard: fork-starts-clean
  return claimCleared(to, fork, seen);
}

/** Finds the attempt that a cursor names. Only the record says what is left to do, so a cursor can reach nothing else. */
export async function claimAgain(to: OpenSession, id: string, call: string): Promise<Claim | "wait" | "done"> {
  const seen = await readRecord(to);
  const { record } = seen;
  if (record?.status === "active" && record.forkId === id) return "done";
  const fork = record?.status === "deleting" ? record.fork : undefined;
  // safeguard: fork-own-attempt
  if (!fork || fork.id !== id || fork.call !== call) {
    const message = `This cursor's fork into "${to.ids.id}" has been deleted or begun again. Fork without a cursor.`;
    throw new HaversackError("invalid_cursor", message);
  }
  // safeguard: fork-one-step
  return (await isLeased(to, seen)) ? "wait" : { fork, seen };
}

/** Removes what an attempt has copied, unless someone else has taken the target since. */
export async function discard(to: Step<OpenSession>, id: string): Promise<void> {
  const seen = await readRecord(to);
  // safeguard: fork-discards-own
  if (seen.record?.status === "deleting" && seen.record.fork?.id === id) await finishDeleting(to, seen);
}
