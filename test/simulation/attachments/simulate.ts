import assert from "node:assert";
import { ORPHAN_MS } from "../../../src/layout/times.ts";
import { HOUR, MINUTE } from "../rig/time.ts";
import { World } from "../rig/world.ts";
import { callsOf } from "./calls.ts";
import {
  checkChangedCopiesStay,
  checkErasedWithTheCall,
  checkNamedAreKept,
  checkNothingLeft,
  redacted,
} from "./checks.ts";
import { scenarioOf } from "./scenario.ts";

/** An upload and a branch that are old enough for the sweep, and a message that is not. */
async function begin(world: World) {
  const calls = callsOf(world);
  for (const kind of ["upload", "send", "edit"]) await calls[kind]();
  await world.time.wait(ORPHAN_MS + HOUR);
  await calls.send();
  if (world.scenario.theme === "erasures" && world.random.chance(0.5)) await calls.changeCopy();
}

function storm(world: World) {
  const { random, scenario, time } = world;
  const calls = callsOf(world);
  const callers = Array.from({ length: scenario.callers }, async () => {
    for (let turn = 0; turn < scenario.turns; turn++) {
      await time.wait(random.between(0, scenario.thinkMs));
      await calls[random.pick(scenario.calls)]();
    }
  });
  return Promise.all(callers);
}

/** What a redaction left goes at the next sweep. What a turn stored and never named goes a day later. */
async function tidy(world: World) {
  const isSoon = world.scenario.theme !== "deletes" && world.random.chance(0.5);
  await world.time.wait(isSoon ? 3 * MINUTE : ORPHAN_MS + HOUR);
  const { outcome, value } = await callsOf(world).sweep();
  assert(outcome === "ok" && value.finished && !value.problems.length, "With no faults, the sweep fails.");
  await checkNamedAreKept(world);
  await checkNothingLeft(world, isSoon ? redacted(world) : undefined);
}

/** Runs one seed, and throws if a promise is broken. Returns how often each thing happened. */
export async function simulate(seed: number, print?: (line: string) => void) {
  const world = new World(seed, print, scenarioOf);
  const { time, scenario } = world;
  print?.(JSON.stringify({ ...scenario, weakSpots: scenario.weakSpots.map(String) }));
  world.stormy = false;
  await time.run(begin(world));
  world.stormy = true;
  await time.run(storm(world));
  world.stormy = false;
  await time.run(tidy(world));
  checkErasedWithTheCall(world);
  checkChangedCopiesStay(world);
  const crashed = world.operations.flatMap(({ attempts }) => attempts).find(({ outcome }) => outcome === "crash");
  assert(!crashed, crashed?.message);
  return world.counts;
}
