import assert from "node:assert";
import { hasCode } from "../../../src/contract/errors.ts";
import { DEFAULT_LIMITS } from "../../../src/contract/limits.ts";
import { TRUST_MS } from "../../../src/layout/times.ts";
import { noteKey, parseVersionKey } from "../../../src/layout/version-keys.ts";
import { sweep } from "../../../src/operations/sweep/sweep.ts";
import { conditionsOf } from "../rig/conditions.ts";
import type { Random } from "../rig/random.ts";
import { MINUTE } from "../rig/time.ts";
import { World } from "../rig/world.ts";
import { callsOf, LABELS, storedUnder } from "./calls.ts";
import { Model } from "./model.ts";

const WEAK_SPOTS = [/^put .*versions\/labels/, /^put .*versions\/contents/, /^put .*\/files\//, /^delete .*versions/];
const CALLS = ["tracked", "tracked", "burst", "undo", "undo", "redo", "outside", "outsideDelete", "race"];

const scenarioOf = (random: Random) => ({
  ...conditionsOf(random, WEAK_SPOTS),
  stallMs: random.pick([300, 3000]),
  steps: random.between(3, 7),
});

const sweepOnce = (world: World) => sweep(world.replica().options);

async function checkOrphans(world: World) {
  await world.time.wait(TRUST_MS + MINUTE);
  await sweepOnce(world);
  const keys = (await storedUnder(world, "versions/")).map(([key]) => `versions/${key}`);
  const orphan = keys.find((key) => parseVersionKey(key) && !keys.includes(noteKey(parseVersionKey(key))));
  assert(!orphan, `The sweep left ${orphan}, which no label would erase.`);
}

async function checkExpiry(world: World, model: Model) {
  await world.time.wait(DEFAULT_LIMITS.versionSeconds * 1000 + MINUTE);
  await sweepOnce(world);
  assert.deepEqual(await storedUnder(world, "versions/contents/"), [], "Versions outlived their time.");
  const { files } = world.replica().user.session("s");
  for (const label of LABELS.filter((each) => [...model.trailsOf(each).values()].some(({ isRooted }) => isRooted))) {
    const outcome = await files.undo(label).catch((error) => error);
    assert(hasCode(outcome, "versions_expired"), `An undo of the expired ${label} did not say so.`);
  }
}

/** Runs one seed, and throws if a promise is broken. Returns how often each thing happened. */
export async function simulate(seed: number, print?: (line: string) => void) {
  const world = new World(seed, print, scenarioOf);
  const { time, scenario, random } = world;
  print?.(JSON.stringify({ ...scenario, weakSpots: scenario.weakSpots.map(String) }));
  const model = new Model();
  const calls = callsOf(world, model);

  async function run() {
    world.stormy = false;
    const first = ["a", random.pick(["d", "d/x"])].map((path) => ({ path, content: `<${path} first>` }));
    await world.replica().user.session("s").files.writeMany(first);
    world.stormy = true;
    for (let step = 0; step < scenario.steps; step++) await calls[step < 2 ? "tracked" : random.pick(CALLS)]();
    world.stormy = false;
    await time.wait(MINUTE);
    if (random.chance(0.3)) await (random.chance(0.5) ? checkOrphans(world) : checkExpiry(world, model));
  }
  await time.run(run());
  return world.counts;
}
