import assert from "node:assert";
import { describe, type Operation } from "../rig/operation.ts";
import { MINUTE } from "../rig/time.ts";
import { covers, overlaps, USER } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { endsLife, isDone, recordAt, recordsOf, removalsOf, type Stay, wipesOf } from "./past.ts";
import { isShared, prefixOf } from "./places.ts";

const isCalm = ({ scenario }: World) =>
  !scenario.faultRate && !scenario.killRate && scenario.stallMs < 3000 && !scenario.throttlesKeys;

/** When a delete or an erasure answers, nothing that was there before it holds a user's text. */
function checkRemoval(world: World, removal: Operation) {
  const [call] = removal.attempts;
  const prefix = { eraseUser: USER, eraseTenant: "tenants/t/" }[removal.kind] ?? prefixOf(removal.session);
  for (const { key, lines, from, until } of world.witness.objects) {
    if (!key.startsWith(prefix) || from > call.from || until < call.until || !/<\w+>/.test(lines.join())) continue;
    // A call that finds a delete under way joins it, and answers for no more than that one does.
    const [, session] = /\/u\/sessions\/(\w+)\//.exec(key) ?? [];
    const joined = session && wipesOf(world, session).some((wipe) => overlaps(wipe, call) && wipe.from < from);
    assert(joined, `${describe(removal)} has answered, and ${key} still holds text.`);
  }
}

/** A write that has been answered is gone with its session, or was refused and is gone as well. */
function checkOutlived(world: World, stay: Stay) {
  const { write, attempt } = stay;
  const since = { from: attempt.until, until: stay.until };
  // A PUT that got no answer may land at any time.
  if (stay.from > attempt.until || stay.until < attempt.until) return;
  const records = recordsOf(world, write.session).filter((record) => overlaps(record, since));
  const isIn = (status: string) => records.some((record) => record.status === status);
  if (attempt.outcome === "ok")
    assert(!isIn("deleted"), `${describe(write)} was acknowledged, and outlives its session.`);
  const failed = ["session_deleting", "session_deleted", "outcome_unknown"].includes(attempt.outcome);
  if (!failed || write.kind === "append" || !isCalm(world)) return;
  const isWiped = recordAt(world, write.session, attempt.until).status === "deleting";
  const isDamaged = recordsOf(world, write.session).some(({ status }) => status === "damaged");
  // A writer undoes only what it knows that it created. Where If-Match creates a key, it cannot know.
  const mayHaveReplaced = world.witness.objects.some(
    ({ key, from, until }) =>
      key === write.target &&
      from < stay.from &&
      (until === stay.from || (world.scenario.ifMatchCreates && until > attempt.from)),
  );
  assert(
    isWiped || isDamaged || mayHaveReplaced,
    `${describe(write)} failed with ${attempt.outcome}, and is left behind.`,
  );
}

/** A session starts empty, but for what lands while it is being created. */
function checkStart(world: World, stay: Stay) {
  const records = recordsOf(world, stay.write.session);
  const start = records.find(
    ({ status, from }, index) => status === "active" && records[index - 1].status === "deleted" && covers(stay, from),
  );
  const mayBeCreating = ({ session, attempts: [call] }: Operation) =>
    session === stay.write.session &&
    call !== stay.attempt &&
    call.from < stay.from &&
    (call.until > start.from || (call.outcome !== "ok" && start.time - call.began < 3 * MINUTE));
  assert(
    !start || world.operations.some(mayBeCreating),
    `#${start?.from}: a new session starts with what ${describe(stay.write)} stored.`,
  );
}

/** A copy or an edit carries nothing from one session into the next. */
function checkCarried(world: World, { write, attempt, from }: Stay, stays: Stay[]) {
  const ended = wipesOf(world, write.session).findLast((wipe) => endsLife(wipe) && wipe.until < from);
  if (attempt.outcome !== "ok" || from > attempt.until || !ended) return;
  for (const text of world.witness.objects.find((object) => object.from === from).lines[0].match(/<\d+>/g)) {
    const isNew = stays.some(
      (source) => source.write.request.text === text && source.from < from && source.until > ended.until,
    );
    const isFresh = world.operations[Number(text.slice(1, -1))].attempts[0].until > ended.until;
    assert(isNew || isFresh, `${describe(write)} brought deleted text back.`);
  }
}

/** A link or a run's handle works until its session is deleted or its user erased, and never after. */
function checkBound(world: World, write: Operation, stays: Stay[]) {
  const [attempt] = write.attempts;
  const [bound] = world.operations[write.request.boundBy].attempts;
  const place = write.session;
  const wipes = isShared(place) ? [] : wipesOf(world, place);
  const removals = removalsOf(world, place).map(({ attempts: [call] }) => call);
  const ends = [...wipes.filter(endsLife), ...removals.filter(isDone)].filter(({ from }) => from > bound.until);
  for (const end of ends) {
    assert(attempt.outcome !== "ok" || attempt.from < end.until, `${describe(write)} was acknowledged after its end.`);
    const isErased = place !== "tenant" && attempt.outcome === "ok";
    const lasts = stays.some(
      (stay) => stay.write === write && stay.from < attempt.until && stay.until > Math.max(end.until, attempt.until),
    );
    assert(!isErased || !lasts, `${describe(write)} was acknowledged, and outlasts its end.`);
  }
  const since = { from: bound.from, until: attempt.until };
  const mayHaveEnded =
    wipes.some(
      (wipe) => overlaps(wipe, since) && (wipe.from < bound.until || !recordAt(world, place, wipe.from).final),
    ) ||
    (isShared(place) && removals.some(({ from }) => from < attempt.until));
  assert(attempt.outcome !== "session_deleted" || mayHaveEnded, `${describe(write)} was refused before its end.`);
}

/** Nothing that was deleted stays, or comes back. */
export function checkGone(world: World, stays: Stay[]) {
  for (const operation of world.operations) {
    if (/^(erase|delete)/.test(operation.kind) && isDone(operation.attempts[0])) checkRemoval(world, operation);
    if (operation.request?.boundBy !== undefined) checkBound(world, operation, stays);
  }
  for (const stay of stays.filter(({ write }) => !isShared(write.session))) {
    checkOutlived(world, stay);
    checkStart(world, stay);
    if (stay.write.kind === "copy" || stay.write.kind === "edit") checkCarried(world, stay, stays);
  }
}
