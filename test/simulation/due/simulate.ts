import assert from "node:assert";
import { HOUR, MINUTE } from "../rig/time.ts";
import { World } from "../rig/world.ts";
import { callsOf, DAY } from "./calls.ts";
import { checkDueList, checkLedger, checkNothingOverdue, markedUnits } from "./checks.ts";
import { scenarioOf } from "./scenario.ts";

/** Callers write, while steps of the sweep run whole or in shards, several at once, and are killed. */
async function storm(world: World) {
  const { random, scenario, time } = world;
  const think = () => time.wait(random.between(0, scenario.thinkMs));
  const write = () => think().then(() => callsOf(world)[random.pick(scenario.calls)]());
  const step = () =>
    think().then(() =>
      callsOf(world).sweep({
        shard: { index: random.between(1, scenario.shards), count: scenario.shards },
        maxCalls: random.pick([5, 700]),
      }),
    );
  /** A write, and a step that settles it, while another step holds an older measurement. */
  async function overtake() {
    await time.wait(5_000).then(() => callsOf(world, "a").write());
    await time.wait(7 * MINUTE).then(() => callsOf(world).sweep());
  }
  world.stormy = false;
  await callsOf(world, "a").write();
  await callsOf(world).shared();
  world.stormy = true;
  for (const gap of scenario.gaps) {
    await time.wait(gap);
    if (scenario.isLone) await step().then(write).then(step);
    else if (scenario.overtakes) await Promise.all([callsOf(world).stalledSweep(), overtake()]);
    else await Promise.all([write().then(write), write(), step(), random.chance(0.6) && step()]);
  }
}

/** With the faults over, the due list alone brings expiry and the ledger up to date, and then costs nothing. */
async function settle(world: World) {
  async function stepsAfter(waits: number[], options = {}) {
    for (const wait of waits) {
      await world.time.wait(wait);
      const { value, message } = await callsOf(world).sweep(options);
      assert(
        value?.backlog === 0 && value.problems.length === 0,
        `The sweep fails: ${message ?? JSON.stringify(value)}`,
      );
    }
  }
  const marked = markedUnits(world);
  await stepsAfter([15 * MINUTE, 15 * MINUTE]);
  checkNothingOverdue(world, "Without an audit", marked, false);
  await checkLedger(world, "Without an audit", marked);

  await stepsAfter([40 * DAY, 2 * HOUR, 2 * HOUR]);
  checkNothingOverdue(world, "After 40 days without an audit", marked, true);
  await checkLedger(world, "After 40 days without an audit", marked);

  await stepsAfter([MINUTE], { auditCalls: undefined });
  await stepsAfter([2 * HOUR, 2 * HOUR]);
  await checkLedger(world, "After the audit");
  checkDueList(world, "After the audit");
}

/** Runs one seed, and throws if a promise is broken. Returns how often each thing happened. */
export async function simulate(seed: number, print?: (line: string) => void) {
  const world = new World(seed, print, scenarioOf);
  const { time, scenario, operations } = world;
  print?.(JSON.stringify({ ...scenario, weakSpots: scenario.weakSpots.map(String) }));
  await time.run(storm(world));
  world.stormy = false;
  await time.run(settle(world));
  const crash = operations.flatMap(({ attempts }) => attempts).find(({ outcome }) => outcome === "crash");
  assert(!crash, crash?.message);
  return world.counts;
}
