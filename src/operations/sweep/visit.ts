import type { ObjectInfo } from "../../bucket/bucket.ts";
import type { Step } from "../../bucket/budget.ts";
import { type Folder, subfolder, unfenced } from "../../bucket/scope.ts";
import { counted } from "../../bucket/wrappers/counted.ts";
import { parseKey, pastPrefix, type SessionAddress } from "../../layout/keys.ts";
import { idOfSegment } from "../../layout/segment.ts";
import { SETTLE_MS, TRUST_MS } from "../../layout/times.ts";
import { sessionAt } from "../../sessions/folder.ts";
import { type Leftovers, PARTS, type SessionPart, sweepWorkspace } from "../../sessions/parts.ts";
import { cachedRecord, inspectRecord, type SessionRecord } from "../../sessions/record/record.ts";
import { addObjects, countsNothing, NOTHING } from "../usage/measure.ts";
import { type Sequel, sweepSession } from "./chores.ts";
import { dateOfObject, dateOfRecord, NEVER } from "./dates.ts";
import type { Progress } from "./progress.ts";
import { noteProblem, type Sweeping, type Visit } from "./report.ts";

/** What could not be done is tried again after this long. */
const PROBLEM_RETRY_MS = 3_600_000;

/** A visit that ran out of calls. Without `progress`, the session's record holds its place. */
export interface Paused {
  unit: string;
  isPaused: true;
  progress?: Progress;
}

/** A log, a share, or one folder of a workspace. */
interface Chore {
  /** Sorts just after its objects. */
  until: string;
  folder: string;
  sweep: SessionPart["sweep"];
  /** Those of its objects that are on the page, by their keys in the folder. */
  objects: ObjectInfo[];
}

function choresIn(objects: readonly ObjectInfo[]): Chore[] {
  const chores = new Map<string, Chore>();
  for (const object of objects) {
    const parsed = parseKey(object.key);
    if (!("folder" in parsed)) continue;
    const until = pastPrefix(`${parsed.prefix}${parsed.folder}/`);
    const sweep = parsed.type === "session part" ? PARTS[parsed.part].sweep : sweepWorkspace;
    const chore = chores.get(until) ?? { until, folder: parsed.folder, sweep, objects: [] };
    chores.set(until, chore);
    chore.objects.push({ ...object, key: parsed.name });
  }
  return [...chores.values()];
}

/** Goes through a unit's listing: tidies each folder, and measures what is left. Advances `progress`; true at the end. */
async function walk(
  step: Step<Folder>,
  { unit, tidies, isUnclaimed }: { unit: string; tidies: boolean; isUnclaimed: boolean },
  progress: Progress,
  sweeping: Sweeping,
): Promise<boolean> {
  const { clock, limits } = step.runtime;
  const { bucket, tally } = counted(step.bucket);
  const { session } = parseKey(unit);
  const owner = unfenced(session ? sessionAt({ ...step, bucket }, session) : subfolder({ ...step, bucket }, unit));
  const writes = (): number => tally.byKind.put + tally.byKind.delete;
  const noteDate = (date = NEVER): void => {
    if (date > progress.began && date < (progress.next ?? NEVER)) progress.next = date;
  };

  /** False if its budget may have kept it from removing all that it should. */
  async function run({ sweep, folder, objects }: Chore, isWhole: boolean): Promise<boolean> {
    const [afforded, callsBefore] = [step.budget.affords(2), tally.requests];
    try {
      const { dueAt, ...leftovers } = await sweep(owner, folder, sweeping.dryRun, isWhole ? objects : undefined);
      // safeguard: part-dated
      noteDate(dueAt);
      for (const [kind, count] of Object.entries(leftovers)) sweeping.counts[kind as keyof Leftovers] += count;
      const hasRemoved =
        !sweeping.dryRun && (leftovers.orphans || leftovers.expiredVersions || leftovers.abandonedUploads);
      return !hasRemoved || tally.requests - callsBefore < afforded;
    } catch (error) {
      noteProblem(sweeping, unit, error);
      noteDate(clock.now() + PROBLEM_RETRY_MS);
      return true;
    }
  }

  for (;;) {
    const { objects, next } = await step.bucket.list({ prefix: unit, after: progress.after });
    const writesBefore = writes();
    for (const chore of tidies ? choresIn(objects) : []) {
      if (chore.until <= progress.done) continue;
      if (tally.requests > 0 && step.budget.isSpent) return false;
      const isDone = await run(chore, progress.after === undefined && next === undefined);
      // Another sweep may have listed what this one has just removed, and count it.
      if (writes() > writesBefore) noteDate(clock.now() + SETTLE_MS);
      if (!isDone) return false;
      progress.done = chore.until;
    }
    if (writes() > writesBefore) continue;
    Object.assign(progress, addObjects(progress, objects), { after: next });
    // safeguard: objects-dated
    for (const object of objects) noteDate(dateOfObject(object, limits));
    // Once they are that old, they become a session.
    if (isUnclaimed) for (const { modifiedAt } of objects) noteDate(modifiedAt + TRUST_MS);
    if (next === undefined) return true;
    if (step.budget.isSpent) return false;
  }
}

/** Does what a session's record calls for, and returns the record as it then is. */
async function attend(
  step: Step<Folder>,
  address: SessionAddress,
  sweeping: Sweeping,
): Promise<{ sequel: Sequel | "failed"; record?: SessionRecord; isPurged: boolean }> {
  const session = sessionAt(step, address);
  const owner = { tenant: idOfSegment(address.tenant), user: idOfSegment(address.user) };
  try {
    const sequel = await sweepSession(session, owner, sweeping);
    const { record, etag } = cachedRecord(session) ?? (await inspectRecord(session));
    return { sequel, record, isPurged: sequel === "pass over" && etag === undefined };
  } catch (error) {
    noteProblem(sweeping, address.prefix, error);
    return { sequel: "failed", record: cachedRecord(session)?.record, isPurged: false };
  }
}

/** Expires or tidies the session or shared workspace at a prefix, measures it, and finds its next date. */
export async function visitUnit(
  step: Step<Folder>,
  unit: string,
  sweeping: Sweeping,
  from?: Progress,
): Promise<Visit | Paused> {
  const { clock } = step.runtime;
  const seenAt = Math.floor(clock.now());
  const { session } = parseKey(unit);
  const { sequel = "go on", record, isPurged } = session ? await attend(step, session, sweeping) : {};
  if (sequel === "again") return { unit, isPaused: true };

  let date = record ? dateOfRecord(record, sweeping.idleMs) : NEVER;
  if (sequel === "failed") date = date > seenAt ? Math.min(date, seenAt + PROBLEM_RETRY_MS) : seenAt + PROBLEM_RETRY_MS;
  if (isPurged || countsNothing(record)) return { unit, ...NOTHING, began: seenAt, seenAt, next: date };

  const isUnclaimed = session !== undefined && sequel === "go on" && record?.status !== "active";
  const progress = { ...(from ?? { began: seenAt, done: "", ...NOTHING }) };
  // Nothing is taken from a session whose record cannot be read, or that is someone else's to remove.
  if (!(await walk(step, { unit, tidies: sequel === "go on", isUnclaimed }, progress, sweeping)))
    return { unit, isPaused: true, progress };
  const { bytes, objects, began, next = NEVER } = progress;
  // The record of an id that was held stays beside objects that cannot be adopted.
  if (isUnclaimed && date <= seenAt) date = NEVER;
  return { unit, bytes, objects, began, seenAt, next: Math.min(date, next) };
}
