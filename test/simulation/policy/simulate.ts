import assert from "node:assert";
import { SECOND } from "../rig/time.ts";
import { World } from "../rig/world.ts";
import { callsOf } from "./calls.ts";
import { checkCalls, checkQuota, checkRevocations } from "./checks.ts";
import { scenarioOf } from "./scenario.ts";
import { PolicyWitness } from "./witness.ts";

async function storm(world: World) {
  const { random, scenario, time } = world;
  const calls = callsOf(world);
  const some = (count: number, kinds: string[]) =>
    Array.from({ length: kinds.length && count }, async () => {
      await time.wait(random.between(0, scenario.thinkMs));
      await calls[random.pick(kinds)]();
    });
  world.stormy = false;
  await calls.write();
  await calls.open();
  for (const [round, gap] of scenario.gaps.entries()) {
    await time.wait(gap * SECOND);
    world.stormy = true;
    const hasMishap = scenario.mishaps && round > 0;
    if (hasMishap && round === 1) await calls[random.pick(scenario.mishaps)]();
    const operators = some(hasMishap ? 0 : scenario.operatorCount, scenario.operators);
    await Promise.all([...operators, ...some(scenario.callerCount, scenario.callers)]);
    checkQuota(world);
  }
}

/** Runs one seed, and throws if a promise is broken. Returns how often each thing happened. */
export async function simulate(seed: number, print?: (line: string) => void) {
  const world = new World(seed, print, scenarioOf, PolicyWitness);
  const { time, scenario, operations } = world;
  print?.(JSON.stringify({ ...scenario, weakSpots: scenario.weakSpots.map(String) }));
  await time.run(storm(world));
  if (world.objection) throw world.objection;
  const crash = operations.flatMap(({ attempts }) => attempts).find(({ outcome }) => outcome === "crash");
  assert(!crash, crash?.message);
  checkCalls(world);
  checkRevocations(world);
  checkQuota(world);
  return world.counts;
}
