import assert from "node:assert";
import { acknowledged, describe, type Operation } from "../rig/operation.ts";
import { covers, overlaps, type Stored, sessionPrefix, USER } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { isEntry, labelOf } from "./entries.ts";
import type { Past } from "./replay.ts";
import { wipesOf } from "./session-past.ts";

const holdsText = ({ lines }: Stored) => lines.some(isEntry);

/** The objects below `prefix` that were there from before `since` until after `until`. Later ones were in flight. */
const survivors = (world: World, prefix: string, since: number, until: number) =>
  world.witness.objects.filter(
    (object) => object.from < since && object.until > until && object.key.startsWith(prefix),
  );

/** Each erasure in a log, and the entries that it removed. */
export function erasuresOf({ effects }: Past) {
  return effects.filter(({ writes, removed }) => removed?.length && writes.every((write) => write.request.erase));
}

function checkErasures(world: World, past: Past) {
  for (const { writes, removed, from, until } of erasuresOf(past)) {
    // If the log is deleted before the answer, its objects are the delete's to remove.
    for (const attempt of writes.flatMap(acknowledged).filter((answered) => answered.until < until)) {
      const left = survivors(world, past.prefix, from, attempt.until).find(({ lines }) =>
        lines.some((line) => removed.includes(line)),
      );
      assert(!left, `${writes.map(describe)} has answered, and ${left?.key} still holds what it erased.`);
    }
  }
}

function checkDelete(world: World, operation: Operation) {
  for (const attempt of acknowledged(operation).filter(({ value }) => !value.cursor)) {
    const whole = operation.kind === "deleteSession";
    const timeline = whole ? world.witness.record(operation.session) : world.witness.log(operation.target);
    const exists = (state) =>
      whole ? state.status === "active" || state.status === "deleting" : state.incarnation !== "";
    const during = timeline.filter((state) => overlaps(state, attempt));
    assert(!during.every(exists), `${describe(operation)} has answered, and deleted nothing.`);
    assert(attempt.value !== true || during.some(exists), `${describe(operation)} claims to have deleted a log.`);
    // A call that finds a delete under way joins it.
    const joined = whole ? wipesOf(world, operation.session).find((wipe) => covers(wipe, attempt.from)) : undefined;
    const prefix = operation.target ?? sessionPrefix(operation.session);
    const left = survivors(world, prefix, (joined ?? attempt).from, attempt.until).find(holdsText);
    assert(!left, `${describe(operation)} has answered, and ${left?.key} still holds text.`);
  }
}

/** Deleted and erased text leaves the bucket with the call. */
export function checkRemovals(world: World, pasts: Past[]) {
  for (const past of pasts) checkErasures(world, past);
  for (const operation of world.operations) {
    if (operation.kind === "deleteLog" || operation.kind === "deleteSession") checkDelete(world, operation);
  }
}

/** Where no call fails and no replica dies, writers clear up after themselves. Only a dropped import needs the sweep. */
export function checkTidy({ witness, operations, scenario }: World) {
  // Delays alone can make a delete lose its lease. It then says that it is unfinished.
  const unfinished = scenario.sessions.filter((session) => witness.record(session).at(-1).status === "deleting");
  for (const [prefix, states] of witness.logs) {
    if (unfinished.some((session) => prefix.startsWith(sessionPrefix(session)))) continue;
    // A writer that read the anchor just before a delete takes its slot, landing just after, for a good one.
    const deletes = states.slice(1).filter(({ incarnation }) => !incarnation);
    const raced = operations
      .filter(({ target, rule }) => target === prefix && rule)
      // An erasure clears its flag after it has answered.
      .flatMap(({ attempts, request }) =>
        attempts.map(({ from, until }) => ({ from, until: request.erase ? Infinity : until })),
      )
      .filter((attempt) => deletes.some(({ from }) => covers(attempt, from)));
    const needed = witness.head(prefix)?.keys ?? [`${prefix}head.jsonl`];
    for (const { key, from } of witness.current.values()) {
      if (!key.startsWith(prefix) || needed.includes(key) || key.includes("staged")) continue;
      assert(
        raced.some((attempt) => covers(attempt, from)),
        `With no faults, ${key} is left behind.`,
      );
    }
  }
}

/** After the sweep, the bucket holds what its live sessions need, and nothing else. */
export function checkSwept(world: World, pasts: Past[]) {
  const { witness, scenario } = world;
  const needed = new Set(["haversack.json"]);
  const live = scenario.sessions.filter((session) => witness.record(session).at(-1).status === "active");
  for (const session of live) {
    const prefix = sessionPrefix(session);
    const listed = `${USER}recent/${witness.record(session).at(-1).catalog[0]}`;
    assert(witness.current.has(listed), `After the sweep, session ${session} is not in the catalog.`);
    const logs = [...witness.logs.keys()].filter((log) => log.startsWith(prefix));
    const keys = logs.flatMap((log) => witness.head(log)?.keys ?? [`${log}head.jsonl`]);
    for (const key of [listed, `${prefix}session.json`, `${prefix}files/x`, `${prefix}files/y`, ...keys])
      needed.add(key);
  }
  const erased = new Set(
    pasts
      .flatMap(erasuresOf)
      .filter(({ until }) => until === Infinity)
      .flatMap(({ removed }) => removed.map(labelOf)),
  );
  for (const { key, lines } of witness.current.values()) {
    const copies = key.startsWith(`${USER}index/`) && lines[0]?.startsWith("{") && JSON.parse(lines[0]).entries;
    const isCurrentShard = Array.isArray(copies) && copies.every((copy) => needed.has(`${USER}recent/${copy.key}`));
    // The due list and the ledger have a simulation of their own.
    const isUpkeep = /^(due|usage)\//.test(key);
    assert(needed.has(key) || isCurrentShard || isUpkeep, `After the sweep, ${key} is an orphan.`);
    const line = lines.find((entry) => isEntry(entry) && erased.has(labelOf(entry)));
    assert(!line, `After the sweep, ${key} still holds an erased entry.`);
  }
}
