import assert from "node:assert";
import { createStore } from "../../../src/store.ts";
import { MINUTE } from "../rig/time.ts";
import { World } from "../rig/world.ts";
import { callsOf } from "./calls.ts";
import { check, readTree } from "./checks.ts";
import { scenarioOf } from "./scenario.ts";

/** Browsers work on one thread at once, each through any replica. */
async function storm(world: World) {
  const { random, scenario, time } = world;
  const callers = Array.from({ length: scenario.callers }, async (_, caller) => {
    for (let turn = 0; turn < scenario.callsEach; turn++) {
      if (caller + turn > 0) await time.wait(random.between(0, scenario.thinkMs));
      await callsOf(world, world.replica())[
        random.pick(caller + turn ? scenario.calls : ["send", "regenerate", "edit", "goOn"])
      ]();
    }
  });
  await Promise.all(callers);
}

async function rush(world: World) {
  const { random, time } = world;
  async function sender() {
    for (let tries = 0, sent = 0; tries < 20 && sent < 2; tries++)
      if ((await callsOf(world, world.replica()).send()).outcome === "ok") sent++;
  }
  async function bystander() {
    for (let calls = 0; calls < 3; calls++) {
      await time.wait(random.between(0, 400));
      await callsOf(world, world.replica())[random.pick(["watch", "stop"])]();
    }
  }
  await Promise.all([sender(), sender(), bystander(), bystander()]);
}

/** A switch meets a turn that brings no message, so that only the lease tells of that turn. */
async function switchRace(world: World) {
  const { random, time } = world;
  const soon = (kind: string) => time.wait(random.between(0, 100)).then(() => callsOf(world, world.replica())[kind]());
  await callsOf(world, world.replica()).regenerate();
  for (let round = 0; round < 2; round++) await Promise.all([soon("switchBranch"), soon("goOn")]);
}

/** A stop is held up until its run has ended and the next has begun. */
async function stopRace(world: World) {
  const calls = () => callsOf(world, world.replica());
  for (let round = 0; round < 2; round++) {
    const first = calls().send();
    await world.time.wait(150);
    await Promise.all([first.then(() => calls().send()), calls().stop(first.then(() => world.time.wait(200)))]);
  }
}

const RACES = { switch: switchRace, stop: stopRace };

/** With the faults over, the thread must be free by every clock, and take a turn. */
async function recover(world: World) {
  await world.time.wait(2 * MINUTE);
  const { value, message } = await callsOf(world, world.replica()).status();
  assert(value?.running === false, `With no faults, the thread is not free: ${message ?? JSON.stringify(value)}`);
  const sent = await callsOf(world, world.replica()).send();
  const { outcome } = world.views.at(-1)?.end ?? {};
  assert(sent.outcome === "ok" && outcome === "finished", `With no faults, a turn fails: ${sent.message ?? outcome}`);
}

/** Runs one seed, and throws if a promise is broken. Returns how often each thing happened. */
export async function simulate(seed: number, print?: (line: string) => void) {
  const seen = { turns: [], views: [], payments: [], ends: [], errors: [], switches: false };
  const world = Object.assign(new World(seed, print, scenarioOf), seen);
  const { time, scenario } = world;
  print?.(JSON.stringify({ ...scenario, weakSpots: scenario.weakSpots.map(String) }));
  // The bucket has been probed, and the thread has an answer to lose.
  world.stormy = false;
  await time.run(callsOf(world, world.replica()).send());
  world.stormy = true;
  await time.run((RACES[scenario.race] ?? (scenario.isRush ? rush : storm))(world));
  world.stormy = false;
  await time.run(recover(world));
  const reader = createStore({ bucket: world.bucket, clock: world.replica().clock });
  check(world, await readTree(reader.user({ tenant: "t", user: "u" }).session("s").history()));
  for (const { turn, end } of world.views) if (end) world.count(`${turn ? "sender" : "follower"} told ${end.outcome}`);
  return world.counts;
}
