import assert from "node:assert";
import { MINUTE, SECOND } from "../rig/time.ts";
import { USER } from "../rig/timeline.ts";
import { World } from "../rig/world.ts";
import { callsOf, sessionsOf } from "./calls.ts";
import { checkClean, checkWords } from "./checks.ts";
import { SESSIONS, scenarioOf } from "./scenario.ts";

async function storm(world: World) {
  const { random, scenario, time } = world;
  const think = () => time.wait(random.between(0, scenario.thinkMs));
  const read = () => Promise.all([callsOf(world).search(), random.chance(0.4) && callsOf(world).list()]);
  world.stormy = false;
  await callsOf(world, "a").retitle();
  await Promise.all(SESSIONS.map((session) => callsOf(world, session).retitle().then(callsOf(world, session).append)));
  for (const gap of scenario.gaps) {
    await time.wait(gap * SECOND);
    if (random.chance(0.5)) await read();
    if (scenario.wipes && random.chance(0.4)) await think().then(callsOf(world).wipe);
    world.stormy = true;
    const callers = Array.from({ length: scenario.callers }, () =>
      think().then(() => callsOf(world)[random.pick(scenario.calls)]()),
    );
    await Promise.all([...callers, read()]);
  }
  await read();
}

/** What the sessions themselves hold. */
async function truthOf(world: World) {
  const { user } = world.replica();
  const forks = world.operations.filter(({ kind }) => kind === "fork").map(({ request }) => request.to);
  const all = await Promise.all(
    [...new Set([...sessionsOf(world), ...forks])].map(async (id) => {
      const [info, { entries }] = await Promise.all([user.session(id).info(), user.session(id).history().read()]);
      return info ? [...(info.title ? [info.title] : []), ...entries].map((word) => `${id} ${word}`) : [];
    }),
  );
  return all.flat().sort();
}

/** With the faults over, one visit of the sweep leaves an index that holds nothing stale and hides nothing. */
async function settle(world: World, wasCalm: boolean) {
  const { time, witness } = world;
  await time.wait(15 * MINUTE);
  if (wasCalm) checkClean(world, await truthOf(world), "With no fault and no sweep");
  const sweep = () => callsOf(world).sweep();
  const { value, message } = await sweep().then((first) => (first.repeatable ? sweep() : first));
  assert(value?.finished && value.problems.length === 0, `The sweep fails: ${message ?? JSON.stringify(value)}`);
  await time.wait(MINUTE);
  const truth = await truthOf(world);
  checkClean(world, truth, "After the sweep");
  // A delete that the sweep finished has cancelled reservations anew, and those hold nothing.
  await time.wait(11 * MINUTE).then(sweep);
  const reserved = [...witness.current.values()].find(
    ({ key, lines }) => key.startsWith(`${USER}index/`) && !lines[0]?.startsWith("{"),
  );
  assert(!reserved, `The sweep leaves the reservation ${reserved?.key}.`);
  const found = await callsOf(world).search(200);
  assert.deepEqual(found.value?.words.sort(), truth, "After the sweep, a search differs from the sessions.");
}

/** Runs one seed, and throws if a promise is broken. Returns how often each thing happened. */
export async function simulate(seed: number, print?: (line: string) => void) {
  const world = new World(seed, print, scenarioOf);
  const { time, scenario, operations } = world;
  print?.(JSON.stringify({ ...scenario, weakSpots: scenario.weakSpots.map(String) }));
  await time.run(storm(world));
  world.stormy = false;
  const isFaultless = scenario.faultRate === 0 && scenario.killRate === 0;
  const allAnswered = operations.every(({ attempts }) => attempts.every(({ outcome }) => outcome === "ok"));
  await time.run(settle(world, isFaultless && allAnswered));
  const crash = operations.flatMap(({ attempts }) => attempts).find(({ outcome }) => outcome === "crash");
  assert(!crash, crash?.message);
  checkWords(world);
  return world.counts;
}
