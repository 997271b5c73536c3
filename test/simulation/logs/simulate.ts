import assert from "node:assert";
import { describe } from "../rig/operation.ts";
import { HOUR, SECOND } from "../rig/time.ts";
import { World } from "../rig/world.ts";
import { checkFiles } from "./check-files.ts";
import { checkListed } from "./check-list.ts";
import { checkOutcomes } from "./check-outcomes.ts";
import { checkReads } from "./check-reads.ts";
import { checkRemovals, checkSwept, checkTidy } from "./check-removal.ts";
import { checkSession } from "./check-sessions.ts";
import { checkThread } from "./check-thread.ts";
import { checkWrites } from "./check-writes.ts";
import { logCalls } from "./log-calls.ts";
import { replay } from "./replay.ts";
import { scenarioOf } from "./scenario.ts";
import { sessionCalls } from "./session-calls.ts";
import { sessionPast } from "./session-past.ts";
import { THREAD, threadCalls } from "./thread-calls.ts";
import { Witness } from "./witness.ts";

function callsOf(world: World, place?: number, session = world.random.pick(world.scenario.sessions)) {
  const replica = world.replica(place);
  const log = world.random.pick(world.scenario.logs);
  return {
    ...logCalls(world, replica, session, log),
    ...threadCalls(world, replica, session),
    ...sessionCalls(world, replica, session),
  };
}

/** Callers work at once, each mostly through one replica, until all are done. */
function round(world: World, flood: boolean) {
  const { random, scenario, time } = world;
  const callers = Array.from({ length: scenario.callers }, async (_, caller) => {
    for (let turn = 0; turn < scenario.callsPerRound; turn++) {
      // The first call sets off at once, neck and neck with a sweep.
      await time.wait(caller + turn === 0 ? 0 : random.between(0, scenario.thinkMs));
      const calls = callsOf(world, random.chance(0.8) ? caller % scenario.replicas : undefined);
      await calls[flood && caller === 0 && turn === 1 ? "flood" : random.pick(scenario.calls)]();
    }
  });
  return Promise.all(callers);
}

async function storm(world: World) {
  const { gaps, flood, churn } = world.scenario;
  for (const [index, gap] of gaps.entries()) {
    await world.time.wait(gap);
    const last = index === gaps.length - 1;
    const sweeping = world.random.chance(churn ? 0.8 : 0) && callsOf(world).sweep();
    if (world.random.chance(0.3)) await sweeping;
    await Promise.all([round(world, flood && last), sweeping]);
    if (churn && !last) await callsOf(world).deleteSession();
  }
}

/** With the faults over, every replica must serve every session. */
async function recover(world: World) {
  // To a slow clock, a dead delete's lease lasts longer.
  await world.time.wait(40 * SECOND + 2 * world.scenario.skewMs);
  const first = world.operations.length;
  for (let place = 0; place < world.scenario.replicas; place++) {
    await callsOf(world, place).list();
    await callsOf(world, place).read();
  }
  if (world.random.chance(0.3)) await callsOf(world).append();
  for (const operation of world.operations.slice(first).filter(({ kind }) => kind !== "misuseKey")) {
    const { outcome, message } = operation.attempts[0];
    assert(
      outcome === "ok" || outcome === "precondition_failed" || world.scenario.ignoresConditions,
      `With no faults, ${describe(operation)} fails: ${message}`,
    );
  }
}

/** Each pass may start what only a later one can finish: adopting or expiring a session, and removing its tombstones. */
async function sweepUp(world: World) {
  for (const wait of [25 * HOUR, 2 * HOUR, 2 * HOUR]) {
    await world.time.wait(wait);
    const pass = () => callsOf(world).sweep({ cursor: "" });
    // A pass that repairs one catalog key for several reasons can meet the limit on that key; the next one gets through.
    const { value, message } = await pass().then((attempt) =>
      attempt.repeatable && world.scenario.throttlesKeys ? pass() : attempt,
    );
    const clean = value?.finished && value.problems.length === 0;
    assert(
      clean || world.scenario.ignoresConditions,
      `With no faults, the sweep fails: ${message ?? JSON.stringify(value)}`,
    );
  }
  await callsOf(world).list();
}

function check(world: World) {
  if (world.objection) throw world.objection;
  const logs = world.operations
    .filter(({ kind, target }) => target && kind !== "writeFile")
    .map(({ target }) => target);
  const { brokenClocks, ignoresConditions } = world.scenario;
  for (const prefix of new Set(logs))
    if (prefix.endsWith(THREAD)) checkThread(world, prefix, !brokenClocks && !ignoresConditions);
  const pasts = [...new Set(logs)].filter((prefix) => !prefix.endsWith(THREAD)).map((prefix) => replay(world, prefix));
  for (const past of pasts) {
    checkWrites(world, past);
    checkReads(world, past);
  }
  for (const session of world.scenario.sessions) {
    const past = sessionPast(world, session, pasts);
    checkSession(world, past);
    checkFiles(world, past);
    checkListed(world, past);
  }
  checkRemovals(world, pasts);
  checkOutcomes(world);
  return pasts;
}

/** Runs one seed, and throws if a promise is broken. Returns how often each thing happened. */
export async function simulate(seed: number, print?: (line: string) => void) {
  const world = new World(seed, print, scenarioOf, Witness);
  const { time, scenario } = world;
  print?.(JSON.stringify({ ...scenario, weakSpots: scenario.weakSpots.map(String) }));
  await time.run(storm(world));
  world.stormy = false;
  world.calmAt = time.tick();
  if (!scenario.faultRate && !scenario.killRate) checkTidy(world);
  await time.run(recover(world));
  if (!scenario.brokenClocks) await time.run(sweepUp(world));
  const pasts = check(world);
  if (!scenario.brokenClocks && !scenario.ignoresConditions) checkSwept(world, pasts);
  return world.counts;
}
