import assert from "node:assert";
import { MINUTE } from "../rig/time.ts";
import { covers, type Span } from "../rig/timeline.ts";
import { World } from "../rig/world.ts";
import { fileCalls, type Notes } from "./calls.ts";
import { checkAnswers } from "./check-answers.ts";
import { checkChanges } from "./check-changes.ts";
import { play } from "./plots.ts";
import { scenarioOf } from "./scenario.ts";
import { FILES, isClaim, keyAt, MARKER, SESSION, watchStamps, wipesOf } from "./witness.ts";

/** Callers work at once, each mostly through one replica. */
function storm(world: World, notes: Notes) {
  const { random, scenario, time } = world;
  const callers = Array.from({ length: scenario.callers }, async (_, caller) => {
    for (let turn = 0; turn < scenario.callsEach; turn++) {
      await time.wait(random.between(0, (random.chance(0.2) && scenario.longPauseMs) || scenario.thinkMs));
      const replica = world.replica(random.chance(0.8) ? caller % scenario.replicas : undefined);
      await fileCalls(world, replica, notes)[random.pick(scenario.calls)]();
    }
  });
  return Promise.all(callers);
}

/** Whatever the faults have left, a path takes new content within one call. */
async function recover(world: World, notes: Notes) {
  const { outcome, message } = await fileCalls(world, world.replica(), notes, "a").write("new");
  assert(outcome === "ok", `With no faults, a write fails: ${message}`);
}

async function sweepUp(world: World, notes: Notes) {
  await world.time.wait(15 * MINUTE);
  const { value, message } = await fileCalls(world, world.replica(), notes).sweep();
  assert(value?.finished && value.problems.length === 0, `The sweep fails: ${message ?? JSON.stringify(value)}`);
}

function checkTidy(world: World, { notices }: Notes) {
  const { witness } = world;
  // The sweep learns of a claim from a notice that is sent beside it, and that goes with the session.
  const wasNoted = [...notices].every((key) => witness.objects.some((object) => object.key === key));
  // A claim that lands after its notice has gone is taken back by its writer, if that gets an answer.
  const outlivesNotice = (claim: Span) =>
    witness.objects.some(({ key, until }) => notices.has(key) && until <= claim.from);
  const isLate = (claim: Span) =>
    wipesOf(world).some(({ from }) => from < claim.from) &&
    (world.counts["late write"] || (world.counts["lost answer"] && outlivesNotice(claim)));
  const isActive = witness.current.get(`${SESSION}session.json`)?.lines[0].includes('"active"');
  for (const object of isActive ? witness.current.values() : []) {
    assert(
      !object.key.includes("/notices/") && !(isClaim(object) && wasNoted && !isLate(object)),
      `${object.key} is left behind.`,
    );
  }
}

/** Where files are only moved, there is always one. */
function checkConserved({ witness }: World) {
  const files = witness.objects.filter((object) => object.key.startsWith(keyAt("")) && !isClaim(object));
  for (const { until } of files) {
    assert(until === Infinity || files.some((file) => covers(file, until)), `At #${until}, moves have left no file.`);
  }
}

/** Runs one seed, and throws if a promise is broken. Returns how often each thing happened. */
export async function simulate(seed: number, print?: (line: string) => void) {
  const world = new World(seed, print, scenarioOf);
  const { time, scenario, random } = world;
  const notes: Notes = { versions: [], notices: new Set(), traps: [] };
  Object.assign(world, { bucket: watchStamps(world), stormy: false });
  print?.(JSON.stringify({ ...scenario, weakSpots: scenario.weakSpots.map(String) }));
  for (const path of scenario.paths) await time.run(fileCalls(world, world.replica(), notes, path).write());
  world.stormy = true;
  await time.run(
    (scenario.plot ? play : storm)(world, notes).then(() => {
      world.stormy = false;
      return !/sessions|circles/.test(scenario.mix) && random.chance(0.8) && recover(world, notes);
    }),
  );
  await time.run(sweepUp(world, notes));
  if (world.objection) throw world.objection;
  for (const path of [...FILES, MARKER]) checkChanges(world, path);
  checkAnswers(world);
  if (scenario.mix === "circles") checkConserved(world);
  checkTidy(world, notes);
  return world.counts;
}
