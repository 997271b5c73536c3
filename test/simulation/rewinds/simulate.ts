import assert from "node:assert";
import { isDeepStrictEqual } from "node:util";
import { createStore } from "../../../src/store.ts";
import { conditionsOf } from "../rig/conditions.ts";
import { begin, send } from "../rig/operation.ts";
import type { Random } from "../rig/random.ts";
import { MINUTE, SECOND } from "../rig/time.ts";
import { World } from "../rig/world.ts";
import { readTree } from "../runs/checks.ts";
import { chatOn, PATHS, textAt } from "./calls.ts";
import { afterTurn, type Model, travel } from "./model.ts";

/** A file cannot get a content back while a call that got no answer could still replace that content. */
const LATE_CALLS_OVER_MS = 4 * MINUTE;

const KINDS = ["send", "regenerate", "regenerate", "edit", "rewind", "switchBranch", "switchBranch", "outside"];

function scenarioOf(random: Random) {
  const { chance, pick } = random;
  const conditions = conditionsOf(random, [/^put .*\/history\//, /^put .*\/files\//]);
  return {
    ...conditions,
    stallMs: Math.min(conditions.stallMs, 3 * SECOND),
    killRate: pick([0, 0.01, 0.03]),
    leaseMs: pick([2 * SECOND, 15 * SECOND]),
    /** How likely a holder is to be killed after each write. */
    deathRate: pick([0, 0, 0.2]),
    namesReplies: chance(0.5),
  };
}

/** One request after another, each under faults. Once another request has come by, the files must be as a model says. */
async function play(world: World) {
  const { random, time } = world;
  const clock = { ...world.replica().clock, now: () => time.now, sleep: (ms, signal) => time.wait(ms, signal) };
  const session = createStore({ bucket: world.bucket, clock }).user({ tenant: "t", user: "u" }).session("s");
  const call = (kind: string, work) =>
    send(world, begin(world, { kind }), world.replica(), (replica) => work(chatOn(world, replica)));
  await world.replica().user.session("probed").files.write("a.md", "a");
  let models: Model[] = [{ files: {}, runs: {}, makers: {}, conflicts: [] }];
  let thread = [];

  async function request(kind: string, number: number) {
    const questions = thread.flatMap(({ role }, at) => (role === "user" ? [at] : []));
    if (kind === "rewind" || kind === "switchBranch") {
      const all = kind === "rewind" ? thread : (await readTree(session.history())).filter(({ isLive }) => !isLive);
      if (all.length) return { attempt: await call(kind, (chat) => chat[kind](undefined, random.pick(all).id)) };
    }
    const turn = { reply: `reply-${number}`, isRegeneration: kind === "regenerate" && thread.length > 0, writes: [] };
    const edited = kind === "edit" && thread.length ? random.pick(questions) : thread.length;
    const kept = turn.isRegeneration ? questions.at(-1) + 1 : edited;
    return { turn, attempt: await call(kind, (chat) => chat.answer(turn, kept)) };
  }

  for (let number = 0; number < 6; number++) {
    const kind = random.pick(KINDS);
    if (kind === "outside") {
      const path = random.pick(PATHS);
      await session.files.write(path, `outside ${number}:`);
      for (const model of models) [model.files[path], model.makers[path]] = [`outside ${number}:`, undefined];
      continue;
    }
    world.stormy = true;
    const { turn, attempt } = await request(kind, number);
    assert(attempt.outcome !== "crash", attempt.message);
    await time.wait(LATE_CALLS_OVER_MS);
    // The request that finishes what was cut off may be cut off too.
    if (random.chance(0.5)) await call("status", (chat) => chat.status()).then(() => time.wait(LATE_CALLS_OVER_MS));
    world.stormy = false;
    const { value: status, message } = await call("status", (chat) => chat.status());
    assert(status?.running === false, `With no faults, the thread is not free: ${message}`);
    assert.deepEqual(status.files?.skipped ?? [], []);

    const before = thread.map(({ id }) => id);
    thread = (await session.history().read()).entries;
    const after = thread.map(({ id }) => id);
    const texts = await Promise.all(PATHS.map((path) => textAt(session.files, path)));
    const expected = models
      .map((model) => ({ ...model, conflicts: [] }))
      .flatMap((model) => (turn ? afterTurn(model, turn, before, after) : [travel(model, before, after)]));
    models = expected.filter(({ files }) => PATHS.every((path, at) => files[path] === texts[at]));
    const wanted = JSON.stringify(expected.map(({ files }) => files));
    assert(models.length, `After ${kind} ${number}, the files are ${JSON.stringify(texts)}, and not one of ${wanted}.`);
    const named = status.files?.conflicts.toSorted() ?? [];
    const isNamed = models.some(({ conflicts }) => isDeepStrictEqual([...new Set(conflicts)].sort(), named));
    assert(
      isNamed || String(before) === String(after),
      `After ${kind} ${number}, the conflicts are named as [${named}].`,
    );
    if (named.length) world.count("conflicts");
  }
}

/** Runs one seed, and throws if a promise is broken. Returns how often each thing happened. */
export async function simulate(seed: number, print?: (line: string) => void) {
  const world = Object.assign(new World(seed, print, scenarioOf), { errors: [], stormy: false });
  print?.(JSON.stringify({ ...world.scenario, weakSpots: world.scenario.weakSpots.map(String) }));
  await world.time.run(play(world));
  for (const error of world.errors) assert(error.code || error.message === "The model is down.", error.stack);
  return world.counts;
}
