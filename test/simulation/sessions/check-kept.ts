import assert from "node:assert";
import { isClaim } from "../files/witness.ts";
import { describe } from "../rig/operation.ts";
import { SECOND } from "../rig/time.ts";
import { covers, overlaps } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { endsLife, mayAct, recordAt, recordsOf, removalsOf, type Stay, type Wipe, wipesOf } from "./past.ts";
import { isShared, NEIGHBOUR } from "./places.ts";

const isAsked = (world: World, session: string, { from, before }: Wipe) =>
  removalsOf(world, session).some(
    ({ attempts: [call], request }) => mayAct(call, from) && (request.ifVersion ?? before.nonce) === before.nonce,
  );

/** Whether a write began after this expiry had been set, and had passed by every clock. */
const follows = ({ operations, scenario }: World, { attempt }: Stay, expiresAt = Infinity) =>
  attempt.began > expiresAt + scenario.skewMs &&
  operations
    .filter(({ kind, request }) => kind === "expire" && Date.parse(request.expiresAt) === expiresAt)
    .every(({ attempts: [set] }) => set.outcome === "ok" && set.until < attempt.from);

/** A session ends only on request, or when its time is up and no write has come since. */
function checkWipe(world: World, session: string, wipe: Wipe, stays: Stay[]) {
  const { skewMs, idleSeconds = Infinity } = world.scenario;
  if (!endsLife(wipe) || isAsked(world, session, wipe)) return;
  const { expiresAt = Infinity, updatedAt, status } = wipe.before;
  assert(status === "active", `#${wipe.from}: the damaged session ${session} was wiped unasked.`);
  const taken = stays.filter(
    ({ write, attempt, ...stay }) =>
      write.session === session &&
      write.kind !== "plant" &&
      attempt.outcome === "ok" &&
      covers(wipe, stay.until) &&
      stay.from < attempt.until,
  );
  const expired = expiresAt <= wipe.time + skewMs && !taken.some((stay) => follows(world, stay, expiresAt));
  const lastWrite = Math.max(updatedAt - skewMs, ...taken.map(({ attempt }) => attempt.began));
  const idle = lastWrite < wipe.time + 2 * skewMs - idleSeconds * SECOND;
  assert(
    expired || idle,
    `#${wipe.from}: session ${session} was wiped though nobody deleted it and its time was not up.`,
  );
}

/** What was acknowledged leaves only for a later write, or with the session or workspace that it was written to. */
function checkLoss(world: World, { write, attempt, from, until }: Stay) {
  if (attempt.outcome !== "ok" || until === Infinity || from > attempt.until) return;
  const place = write.session;
  const replaced =
    write.kind !== "append" &&
    world.witness.objects.some((next) => next.key === write.target && next.from === until && !isClaim(next));
  const removed = isShared(place)
    ? removalsOf(world, place).some(({ attempts: [call] }) => mayAct(call, until))
    : wipesOf(world, place).some((wipe) => covers(wipe, until) && (endsLife(wipe) || isAsked(world, place, wipe)));
  // What overlaps a delete may be removed by whoever finishes it.
  const overtaken =
    !isShared(place) &&
    wipesOf(world, place).some((wipe) => endsLife(wipe) && overlaps(wipe, attempt) && from < wipe.until);
  assert(
    replaced || removed || overtaken,
    `#${until}: ${describe(write)} was acknowledged, and is lost though nobody deleted it.`,
  );
}

/** A write that comes after an expiry lifts it. */
function checkLifted(world: World, stay: Stay) {
  const { write, attempt, from, until } = stay;
  if (isShared(write.session) || attempt.outcome !== "ok" || from > attempt.until || until < attempt.until) return;
  const { status, expiresAt } = recordAt(world, write.session, attempt.until);
  assert(status !== "active" || !follows(world, stay, expiresAt), `${describe(write)} left its session expired.`);
}

/** Nobody takes a lease that its holder still counts on. Its PUT's delay must be known for that. */
function checkLeases(world: World, session: string) {
  const { stallRate, faultRate, throttlesKeys, weakSpots } = world.scenario;
  if (stallRate || faultRate || throttlesKeys || weakSpots.some((spot) => spot.test("put a/session.json"))) return;
  const records = recordsOf(world, session);
  for (const [index, { status, wipes, time, from }] of records.entries()) {
    const before = records[index - 1];
    if (status !== "deleting" || !before.leaseUntil || wipes === before.wipes) continue;
    assert(time - before.time > 29 * SECOND, `#${from}: the lease on ${session} was taken from its holder.`);
  }
}

/** A title is set only on the version that its update named. */
function checkVersions(world: World, session: string) {
  const records = recordsOf(world, session);
  for (const [index, { title, from }] of records.entries()) {
    const before = records[index - 1];
    if (title === undefined || title === before.title) continue;
    const update = world.operations[Number(title)];
    const { ifVersion = before.nonce } = update.request;
    assert(ifVersion === before.nonce, `#${from}: ${describe(update)} was stored against its condition.`);
    assert(update.attempts[0].outcome !== "precondition_failed", `${describe(update)} was refused and is stored.`);
  }
}

/** Nothing is taken that was not asked for. */
export function checkKept(world: World, sessions: string[], stays: Stay[]) {
  for (const session of sessions) {
    for (const wipe of wipesOf(world, session)) checkWipe(world, session, wipe, stays);
    checkVersions(world, session);
    checkLeases(world, session);
  }
  for (const stay of stays) {
    checkLoss(world, stay);
    checkLifted(world, stay);
  }
  const [bystander] = world.witness.objects.filter(({ key }) => key.startsWith(NEIGHBOUR) && key.includes("/files/"));
  const mayGo = world.scenario.idleSeconds || world.operations.some(({ kind }) => kind === "eraseTenant");
  assert(mayGo || bystander.until === Infinity, "Another user's file has gone.");
}
