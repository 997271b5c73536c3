import assert from "node:assert";
import { type Attempt, acknowledged, describe, isUnknown, type Operation } from "../rig/operation.ts";
import { covers, overlaps } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { labelOf, same } from "./entries.ts";
import { versionOf } from "./model.ts";
import { wipesOf } from "./session-past.ts";
import { changed, contentOf, refusalOf } from "./thread-model.ts";
import type { ThreadState } from "./witness.ts";

interface Step {
  before: ThreadState;
  after: ThreadState;
  /** Several only if they erase the same branch. */
  writes: Operation[];
}

const textsOf = ({ tree, values, journal }: ThreadState) => [
  ...Object.keys(tree),
  ...Object.values(values).map(({ value }) => value),
  ...journal,
];

const holds = (lines: readonly string[], label: string) =>
  lines.some((line) => line.includes(`"${label.split("/")[0]}\\`) || line.includes(`"${label.split("/")[0]}"`));

/** Each change of content is one write's, whose conditions held. A conditional delete takes only what it has seen. */
function explain(world: World, states: ThreadState[], calls: Operation[]): Step[] {
  return states.slice(1).flatMap((after, index) => {
    const before = states[index];
    const begun = calls.filter(({ attempts }) => attempts[0]?.from < after.from);
    if (!after.incarnation) {
      const isAsked = begun.some(
        ({ kind, request }) => kind === "deleteLog" && request.ifVersion === versionOf(before),
      );
      const isWiped = wipesOf(world, calls[0].session).some((wipe) => wipe.from < after.from);
      assert(
        isAsked || isWiped,
        `#${after.from}: the thread was deleted at ${versionOf(before)}, which nobody asked for.`,
      );
      return [];
    }
    if (contentOf(before) === contentOf(after)) return [];
    const writes = begun.filter(
      ({ rule }) => rule && !refusalOf(before, rule) && contentOf(changed(before, rule)) === contentOf(after),
    );
    assert(writes.length, `#${after.from}: no write explains ${contentOf(before)} to ${contentOf(after)}.`);
    return [{ before, after, writes }];
  });
}

function checkWrite(write: Operation, steps: Step[], { seenBy, racesDelete, isBehindDelete }) {
  const own = steps.filter(({ writes }) => writes.length === 1 && writes[0] === write).map(({ after }) => after);
  const raced = write.attempts.some(racesDelete);
  assert(own.length <= 1 || raced, `${describe(write)} was stored ${own.length} times.`);
  const mayStore = (attempt: Attempt) => /^(ok|session_delet)/.test(attempt.outcome) || isUnknown(attempt);
  const isSwallowed = own.every((state) => isBehindDelete(state, write));
  assert(isSwallowed || raced || write.attempts.some(mayStore), `${describe(write)} was refused, and is stored.`);
  for (const attempt of write.attempts.filter((each) => !racesDelete(each))) {
    const { outcome, value } = attempt;
    if (outcome === "ok" && write.kind === "commit") {
      const [name] = Object.entries(write.request.values ?? {}).find(([, written]) => written) ?? [];
      const isAnswer = (state: ThreadState) =>
        versionOf(state) === value.version && (!name || state.values[name].version === value.valueVersion);
      assert(
        own.some(isAnswer),
        `${describe(write)} was answered ${JSON.stringify(value)}, and no such commit was made.`,
      );
    } else if (outcome === "precondition_failed" || outcome === "not_found") {
      const isJustified = seenBy(attempt).some((state) => refusalOf(state, write.rule) === outcome);
      assert(isJustified, `${describe(write)} was refused with ${outcome} for no reason.`);
    }
  }
}

function checkSnapshot(world: World, read: Operation, attempt: Attempt, states: ThreadState[]) {
  const { entries, values, journal, branches, version } = attempt.value;
  const versions = (of: object) => Object.entries(of).map(([name, value]) => `${name} ${value.version}`);
  const isIt = (state: ThreadState) =>
    versionOf(state) === version &&
    same(state.entries, entries.map(labelOf)) &&
    same(state.journal, journal.events.map(labelOf)) &&
    same(state.branchIds.toSorted(), branches.map(({ id }) => id).sort()) &&
    same(versions(state.values).sort(), versions(values).sort()) &&
    Object.entries(values).every(([name, { value }]) => state.values[name].value === labelOf(value));
  assert(states.some(isIt), `${describe(read)} gave what the thread did not hold then.`);
  if (!values.lease?.lapsed || world.scenario.brokenClocks) return;
  const { attempts, request } = world.operations[Number(labelOf(values.lease.value).split("/")[1])];
  const lasted = read.request.endedAt - attempts[0].began;
  assert(lasted >= request.values.lease.leaseMs, `${describe(read)} says that a lease has lapsed after ${lasted} ms.`);
}

/** What a write erased is in no older object once it has answered. That and cleared events are in none after the sweep. */
function checkErased(world: World, prefix: string, { before, after, writes }: Step, until: number, isSwept: boolean) {
  const kept = textsOf(after);
  const erases =
    writes.every(({ request }) => request.erase) && Object.keys(before.tree).some((entry) => !(entry in after.tree));
  const gone = (erases ? textsOf(before) : before.journal).filter((text) => !kept.includes(text));
  const answers = erases ? writes.flatMap(acknowledged).filter((attempt) => attempt.until < until) : [];
  const { faultRate, killRate } = world.scenario;
  const moments = [...answers.map((attempt) => attempt.until), ...(isSwept ? [world.time.ticks] : [])];
  // A call that says `outcome_unknown` has told its caller that the text may stay until the sweep.
  const isTold = writes.some(({ attempts }) => attempts.some(({ outcome }) => outcome === "outcome_unknown"));
  if (!faultRate && !killRate && !isTold && until === Infinity && world.calmAt > after.from) moments.push(world.calmAt);
  for (const moment of moments.filter((tick) => tick > after.from)) {
    const objects = world.witness.objects.filter((object) => object.from < after.from && object.until > moment);
    const left = objects.find(({ key, lines }) => key.startsWith(prefix) && gone.some((text) => holds(lines, text)));
    assert(!left, `#${moment}: ${left?.key} still holds what ${writes.map(describe)} removed.`);
  }
}

/** Values, the journal and branches change with the entries, as one commit, and only on their conditions. */
export function checkThread(world: World, prefix: string, isSwept: boolean) {
  const calls = world.operations.filter(({ target }) => target === prefix);
  const states = world.witness.thread(prefix);
  const deletes = states.slice(1).flatMap(({ incarnation, from }) => (incarnation ? [] : [from]));
  const racesDelete = (attempt: Attempt) => world.scenario.ring > 1 && deletes.some((tick) => covers(attempt, tick));
  const seenBy = (attempt: Attempt) => states.filter((state) => overlaps(state, attempt));
  // A commit that lands once the session's delete has begun, and has gone by its answer, was never part of the session.
  const isBehindDelete = ({ from }: ThreadState, { session, attempts }: Operation) =>
    wipesOf(world, session).some((wipe) => covers(wipe, from)) &&
    attempts.some((attempt) => covers(attempt, from) && deletes.some((tick) => tick > from && covers(attempt, tick)));
  const steps = explain(world, states, calls);
  for (const call of calls) {
    if (call.rule) checkWrite(call, steps, { seenBy, racesDelete, isBehindDelete });
    for (const attempt of call.kind === "snapshot" ? acknowledged(call) : [])
      if (!racesDelete(attempt)) checkSnapshot(world, call, attempt, seenBy(attempt));
  }
  for (const step of steps)
    checkErased(world, prefix, step, deletes.find((tick) => tick > step.after.from) ?? Infinity, isSwept);
}
