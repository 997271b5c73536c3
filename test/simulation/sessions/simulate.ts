import assert from "node:assert";
import { createStore } from "../../../src/store.ts";
import { HOUR, MINUTE, SECOND } from "../rig/time.ts";
import { World } from "../rig/world.ts";
import { checkAnswers } from "./check-answers.ts";
import { checkGone } from "./check-gone.ts";
import { checkKept } from "./check-kept.ts";
import { recordsOf, staysOf, Witness } from "./past.ts";
import { isShared, prefixOf } from "./places.ts";
import { scenarioOf } from "./scenario.ts";
import { upkeepCalls } from "./upkeep.ts";
import { writeCalls } from "./writes.ts";

/** More than a step of the sweep takes on, however small its budget. */
const CROWD = 26;

function sessionsOf({ scenario }: World) {
  const sessions = scenario.places.filter((place) => !isShared(place));
  return sessions.length ? sessions : ["a"];
}

function callsOf(world: World, at?: number) {
  const { random, scenario, time } = world;
  const replica = world.replica(at);
  const session = random.pick(sessionsOf(world));
  const calls = {
    ...writeCalls(world, replica, random.pick(scenario.places), session),
    ...upkeepCalls(world, replica, session),
    async crowd() {
      await Promise.all(Array.from({ length: CROWD }, (_, log) => calls.append(`log${log}`)));
      await calls.expire();
      await time.wait(scenario.expiryMs + MINUTE);
      for (let step = 0; step < 3; step++) await calls.sweep({ maxCalls: 5 });
    },
  };
  return calls;
}

async function storm(world: World) {
  const { random, scenario, time } = world;
  world.stormy = false;
  await createStore(world.replica().options).user({ tenant: "t", user: "v" }).session("n").files.write("x", "<v>");
  world.stormy = true;
  for (const gap of scenario.gaps) {
    await time.wait(gap);
    if (scenario.sweepsFirst) await callsOf(world).sweep({ cursor: "" });
    const callers = Array.from({ length: scenario.callers }, async (_, caller) => {
      for (let turn = 0; turn < scenario.callsPerRound; turn++) {
        await time.wait(random.between(0, scenario.thinkMs));
        const kind = scenario.isOrdered ? scenario.calls[turn] : random.pick(scenario.calls);
        await callsOf(world, random.chance(0.8) ? caller % scenario.replicas : undefined)[kind]();
      }
    });
    await Promise.all(callers);
  }
}

/** With the faults over, the next visit of the sweep empties each deleted session, and later ones leave no trace of it. */
async function sweepUp(world: World) {
  for (const wait of [100 * SECOND, 11 * MINUTE, 6 * HOUR, 2 * HOUR]) {
    await world.time.wait(wait);
    const pass = () => callsOf(world).sweep({ cursor: "" });
    const { value, message } = await pass().then((first) => (first.repeatable ? pass() : first));
    assert(value?.finished, `With no faults, the sweep fails: ${message}`);
    for (const session of sessionsOf(world)) {
      const { status } = recordsOf(world, session).at(-1);
      const left = [...world.witness.current.values()].find(
        ({ key, lines }) => key.startsWith(prefixOf(session)) && /<\w+>/.test(lines.join()),
      );
      assert(status !== "deleting", `The sweep leaves the delete of ${session} unfinished.`);
      assert(status !== "deleted" || !left, `The sweep leaves ${left?.key} in a deleted session.`);
    }
  }
  for (const session of sessionsOf(world)) {
    const { status } = recordsOf(world, session).at(-1);
    const left = [...world.witness.current.keys()].find(
      (key) => key.startsWith(prefixOf(session)) || key.endsWith(`.${session}`),
    );
    assert(status === "active" || status === "damaged" || !left, `After the sweep, ${left} is an orphan.`);
  }
}

/** Runs one seed, and throws if a promise is broken. Returns how often each thing happened. */
export async function simulate(seed: number, print?: (line: string) => void) {
  const world = new World(seed, print, scenarioOf, Witness);
  const { time, scenario } = world;
  print?.(JSON.stringify({ ...scenario, weakSpots: scenario.weakSpots.map(String) }));
  await time.run(storm(world));
  world.stormy = false;
  const stormEnd = time.tick();
  await time.run(sweepUp(world));
  const stays = staysOf(world);
  checkAnswers(world, sessionsOf(world), stormEnd);
  checkKept(world, sessionsOf(world), stays);
  checkGone(world, stays);
  return world.counts;
}
