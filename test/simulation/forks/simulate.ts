import assert from "node:assert";
import { FORK_IDLE_MS } from "../../../src/layout/times.ts";
import { begin, send } from "../rig/operation.ts";
import { MINUTE } from "../rig/time.ts";
import { World } from "../rig/world.ts";
import { callsOf } from "./calls.ts";
import { checkZips } from "./check-copy.ts";
import { checkForks } from "./check-forks.ts";
import { heldAt, objectsUnder, operationsOf, reachOf, recordsOf, textOf } from "./past.ts";
import { MOVES, scenarioOf, TARGET } from "./scenario.ts";

async function fillSource(world: World) {
  const calls = callsOf(world);
  await calls.append();
  const paths = MOVES.slice(0, 3).flatMap(([from, to]) => (world.random.chance(0.5) ? [from, to] : [from]));
  await Promise.all([calls.append(), ...paths.map((path) => calls.write(path))]);
}

/** One caller forks while the others do what the scenario's theme says. */
function storm(world: World) {
  const { random, scenario, time } = world;
  const calls = callsOf(world);
  const others = Array.from({ length: scenario.callers }, async () => {
    for (let turn = 0; turn < scenario.turns; turn++) {
      await time.wait(random.between(0, scenario.thinkMs));
      await calls[random.pick(scenario.calls)]();
    }
  });
  const afterwards = () => random.chance(0.5) && calls[random.pick(["deleteTarget", "deleteTargetFile"])]();
  const opening = scenario.opening && time.wait(random.between(0, 100)).then(() => calls[scenario.opening]());
  return Promise.all([calls.fork().then(afterwards), opening, ...others]);
}

const isActive = (world: World) => recordsOf(world, TARGET).at(-1)?.status === "active";

/** With the faults over, a fresh call finishes what is unfinished, and the fork keeps the source's redactions. */
async function repeat(world: World) {
  if (isActive(world)) return;
  const replica = world.replica();
  const { user } = replica;
  const forked = await send(world, begin(world, { kind: "fork" }), replica, () => user.fork("source", "target"));
  if (forked.outcome === "not_found" && !(await user.session("source").info())) return;
  // A first write that died leaves objects without a record, and they count as a session.
  if (forked.outcome === "already_exists" && recordsOf(world, TARGET).length === 0) return;
  assert.equal(forked.outcome, "ok", `With no faults, a fresh fork fails: ${forked.message}`);
  if (operationsOf(world, "deleteSource").length) return;
  const redactions = operationsOf(world, "redact").filter(
    (each) => each.request.entry && reachOf(each).until < Infinity,
  );
  const history = user.session("target").history();
  for (const { request } of redactions) {
    await history.merge([request.entry]);
    const { entries } = await history.read();
    assert(!entries.some(({ id }) => id === request.entry.id), `A merge brought ${request.entry.id} back in the fork.`);
  }
}

async function abandon(world: World) {
  if (isActive(world)) return;
  await world.time.wait(FORK_IDLE_MS);
  await callsOf(world).sweep();
  const left = heldAt(objectsUnder(world, TARGET), world.time.ticks).filter((each) => /source-\d/.test(textOf(each)));
  const wasForking = !recordsOf(world, TARGET).some(({ status }) => status === "active");
  assert(left.length === 0 || !wasForking, `The sweep left ${left[0]?.key} of an abandoned fork.`);
}

/** Runs one seed, and throws if a promise is broken. Returns how often each thing happened. */
export async function simulate(seed: number, print?: (line: string) => void) {
  const world = new World(seed, print, scenarioOf);
  const { time, scenario, random, bucket } = world;
  print?.(JSON.stringify({ ...scenario, weakSpots: scenario.weakSpots.map(String) }));
  const limitOf = ({ prefix, limit }) =>
    prefix.endsWith("/files/") ? Math.min(limit ?? 1000, scenario.pageKeys) : limit;
  Object.assign(world, {
    bucket: { ...bucket, list: (request) => bucket.list({ ...request, limit: limitOf(request) }) },
  });

  world.stormy = false;
  await time.run(fillSource(world));
  world.stormy = true;
  await time.run(storm(world));
  world.stormy = false;
  await time.run(time.wait(2 * MINUTE).then(() => random.pick([repeat, abandon])(world)));
  checkForks(world);
  checkZips(world);
  return world.counts;
}
