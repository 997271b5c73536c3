import assert from "node:assert";
import { type Attempt, describe, isUnknown, type Operation } from "../rig/operation.ts";
import { MINUTE, SECOND } from "../rig/time.ts";
import { covers, overlaps } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { isGone, type Kept, type SessionPast, type Wipe } from "./session-past.ts";

const TOUCH_MS = 10 * SECOND;
const CREATE_NOTHING = ["read", "snapshot", "readBranch", "follow", "discard", "deleteLog", "deleteSession"];

/** Whether such a call was under way at `tick`, or had failed before it and so may still take effect. */
const isAsked = (world: World, tick: number, fits: (operation: Operation) => boolean) =>
  world.operations
    .filter(fits)
    .some(({ attempts: [call] }) => call.from < tick && (tick < call.until || call.outcome !== "ok"));

const isRequested = (world: World, session: string, wipe: Wipe) =>
  isAsked(world, wipe.from, (operation) => operation.kind === "deleteSession" && operation.session === session);

/** An active session is wiped only on request, or when its time is up and no write has come since. */
function checkWipe(world: World, { session, records, kept }: SessionPast, wipe: Wipe) {
  const { from, time, before } = wipe;
  if (before.status !== "active" || isRequested(world, session, wipe)) return;
  const writes = kept.filter(({ attempt, life }) => attempt.from < life.from && attempt.until < from);
  const lastWrite = Math.max(...writes.map(({ attempt }) => attempt.began));

  const { expiresAt = Infinity, updatedAt } = before;
  const setAt = records.find((record) => record.expiresAt === expiresAt)?.time;
  const expired =
    expiresAt <= time + world.scenario.skewMs && lastWrite <= Math.max(expiresAt, setAt) + world.scenario.skewMs;
  const idle =
    Math.max(updatedAt, lastWrite) <
    time + 2 * world.scenario.skewMs - (world.scenario.idleSeconds ?? Infinity) * SECOND;
  assert(expired || idle, `#${from}: session ${session} was wiped though nobody deleted it and its time was not up.`);
}

/** What was acknowledged belongs to a session that exists, and whose record is no more than one touch behind. */
function checkHome(world: World, { records }: SessionPast, { write, attempt, life, overtaken }: Kept) {
  if (overtaken || life.until < attempt.until) return;
  const gone = records.find((record) => isGone(record) && overlaps(record, { from: attempt.until, until: life.until }));
  assert(!gone, `#${gone?.from}: ${describe(write)} was acknowledged and is stored, in a session that does not exist.`);
  const lag = attempt.began - (records.find((record) => covers(record, attempt.until)).updatedAt ?? Infinity);
  assert(
    lag <= TOUCH_MS + world.scenario.skewMs || world.scenario.brokenClocks,
    `${describe(write)} left the record ${lag} ms behind.`,
  );
}

/** What was acknowledged leaves only by a delete of its log, or of the session that it was written to. */
function checkLoss(world: World, { session, wipes }: SessionPast, { write, attempt, life: { until } }: Kept) {
  if (until === Infinity || write.kind === "update") return;
  const replaced = () => world.witness.objects.some(({ key, from }) => key === write.target && from === until);
  const deletes = wipes.filter((wipe) => wipe.before.status === "active" || isRequested(world, session, wipe));
  const wiped = deletes.some((wipe) => covers(wipe, until) || (write.kind === "writeFile" && overlaps(wipe, attempt)));
  const deleted = isAsked(world, until, ({ kind, target }) => kind === "deleteLog" && target === write.target);
  assert(
    wiped || deleted || replaced(),
    `#${until}: ${describe(write)} was acknowledged, and is lost though nobody deleted it.`,
  );
}

function mayHaveSet(update: Attempt, tick: number) {
  if (update.outcome === "ok" || update.outcome === "session_deleting") return covers(update, tick);
  return isUnknown(update) || update.outcome === "unavailable";
}

/** The record changes only as its writers ask: a touch keeps the title, and an update that is over sets none. */
function checkRecord(world: World, { session, records }: SessionPast) {
  for (const [index, record] of records.slice(1).entries()) {
    const before = records[index];
    const where = `#${record.from}: the record of ${session}`;
    assert(before.status !== "active" || !isGone(record), `${where} went from active to ${record.status}.`);
    if (record.status !== "active" || record.title === before.title) continue;
    const update = world.operations[Number(record.title)]?.attempts[0];
    assert(
      update && mayHaveSet(update, record.from),
      `${where} went from title ${before.title} to ${record.title} unasked.`,
    );
  }
}

/** A session comes into being only for a write, and not for one that was acknowledged as having gone with a delete. */
function checkCreation(world: World, { session, records, wipes, kept }: SessionPast) {
  const writes = world.operations.filter(
    ({ kind, session: to }) => kind === "sweep" || (to === session && !CREATE_NOTHING.includes(kind)),
  );
  for (const [index, { status, from, time }] of records.entries()) {
    if (status !== "active" || records[index - 1].status === "active") continue;
    const spent = kept.filter(({ life }) => life.until < from && wipes.some((wipe) => covers(wipe, life.until)));
    const mayCreate = (call: Attempt) =>
      call.outcome === "ok"
        ? covers(call, from) && !spent.some(({ attempt }) => attempt === call)
        : call.from < from && time - call.began < 10 * MINUTE;
    assert(
      writes.some(({ attempts }) => attempts.some(mayCreate)),
      `#${from}: session ${session} came back for no write.`,
    );
  }
}

/** The session's record, and what it fences. */
export function checkSession(world: World, past: SessionPast) {
  checkRecord(world, past);
  checkCreation(world, past);
  for (const wipe of past.wipes) checkWipe(world, past, wipe);
  for (const kept of past.kept) {
    checkHome(world, past, kept);
    checkLoss(world, past, kept);
  }
}
