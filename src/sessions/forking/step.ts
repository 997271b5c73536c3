import type { Step } from "../../bucket/budget.ts";
import { type Folder, folderAt, unfenced } from "../../bucket/scope.ts";
import { HaversackError, hasCode, messageOf } from "../../contract/errors.ts";
import type { ForkOptions } from "../../contract/store.ts";
import { inParallel } from "../../files/parallel.ts";
import { PART_NAMES, type PartName } from "../../layout/parts.ts";
import { watchingReferences } from "../attachments/fork.ts";
import { writeCatalogKey } from "../catalog/catalog.ts";
import { type Lease, takeLease, whileHolding } from "../deletion/lease.ts";
import type { OpenSession } from "../open-session.ts";
import { PARTS } from "../parts.ts";
import { activated } from "../record/activate.ts";
import { type ActiveRecord, readRecord, type UnfinishedFork } from "../record/record.ts";
import { stillActive } from "../still-active.ts";
import { type Claim, discard } from "./claim.ts";
import type { Sides } from "./sides.ts";
import { leasedWrites } from "./writes.ts";

/** One call's sessions and options. All three folders draw on one budget. */
export interface ForkJob {
  user: Folder;
  from: Step<OpenSession>;
  to: Step<OpenSession>;
  options: ForkOptions;
}

/** A step of every part that is not yet whole, side by side. A failure is thrown when all have ended. */
async function copyParts(
  sides: Sides,
  options: ForkOptions,
  { left }: UnfinishedFork,
): Promise<UnfinishedFork["left"]> {
  const parts = PART_NAMES.filter((name) => name in left);
  const steps: Partial<Record<PartName, Promise<string | undefined>>> = {};
  const whole = async (...names: PartName[]): Promise<boolean> =>
    (await Promise.all(names.map((name) => steps[name]))).every((place) => place === undefined);
  // All are named before the first begins, so that one may wait for others.
  for (const name of parts)
    steps[name] = Promise.resolve().then(() => PARTS[name].copy(sides, options, left[name] ?? "", whole));
  const next = await inParallel(parts, async (name) => steps[name]);
  return Object.fromEntries(parts.flatMap((name, index) => (next[index] === undefined ? [] : [[name, next[index]]])));
}

/** One swap of the record makes the whole target appear. */
async function publish(to: OpenSession, lease: Lease, record: ActiveRecord): Promise<void> {
  try {
    await lease.end(record);
  } catch (cause) {
    const { record: found } = await readRecord(to).catch(() => ({ record: undefined }));
    if (found?.status === "active" && found.forkId === record.forkId) return;
    const message = `The fork may or may not have been finished: ${messageOf(cause)}`;
    throw new HaversackError("outcome_unknown", message, {}, { cause });
  }
}

/** The target's record, once it has a key in the catalog and the source has outlived every read of it. */
async function finishedRecord({ from, to }: ForkJob, fork: UnfinishedFork, lease: Lease): Promise<ActiveRecord> {
  const record = activated(to, to.ids, { record: lease.record });
  // safeguard: fork-source-stands
  const checking = stillActive(from, fork.source, "forked");
  const [{ title, metadata }] = await Promise.all([checking, writeCatalogKey(to, record.catalog[0] ?? "")]);
  return { ...record, title: fork.title ?? title, metadata, forkId: fork.id };
}

/** Gives a failed fork's id back. What was copied stays only if a cursor can go on with it. */
async function giveUp(job: ForkJob, fork: UnfinishedFork, lease: Lease, isResumable: boolean): Promise<void> {
  await lease.pause(undefined, { ...fork, steppedAt: 0 });
  if (!isResumable) await discard(job.to, fork.id);
}

/** Takes the target's lease and copies for one step. With "wait", someone else changed its record first. */
export async function runStep(
  job: ForkJob,
  { fork, seen }: Claim,
  isFirst: boolean,
): Promise<"done" | "more" | "wait"> {
  const { user, from, to, options } = job;
  const { clock } = to.runtime;
  // The source is read while the lease is being taken; only the writes wait for it.
  const taking = takeLease(to, seen, false, { ...fork, steppedAt: clock.now() });
  const writes = leasedWrites(user, taking);
  const above = { ...user, bucket: writes.bucket };
  const sides = watchingReferences({ from, to: unfenced(folderAt(above, to.prefix)), above });
  const copying = copyParts(sides, options, fork).finally(writes.end);
  const ended = copying.catch(() => {});
  const lease = await taking;
  if (!lease) return ended.then(() => "wait");

  let record: ActiveRecord;
  try {
    const left = await whileHolding(to, lease, () => copying);
    if (Object.keys(left).length > 0) {
      await stillActive(from, fork.source, "forked");
      await lease.pause(undefined, { ...fork, left, steppedAt: clock.now() });
      return "more";
    }
    record = await finishedRecord(job, fork, lease);
  } catch (failure) {
    await ended;
    // A source that is being deleted fails in many ways.
    const error = await stillActive(from, fork.source, "forked").then(
      () => failure,
      (reason: unknown) => (hasCode(reason, "not_found") ? reason : failure),
    );
    await giveUp(job, fork, lease, !isFirst && hasCode(error, "unavailable", "contended")).catch(() => {});
    throw error;
  }
  await publish(to, lease, record);
  return "done";
}
