import { BucketFault } from "../../../src/bucket/bucket.ts";
import { SECOND } from "../rig/time.ts";
import type { World } from "../rig/world.ts";
import { fileCalls, type Notes, type Trap } from "./calls.ts";

// Races that need several rare things in a row. A plot sets the scene, chance fills it in, and the same model judges.

const CHANGES_A = /^(put|copy|delete|deleteIf) .*files\/a$/;
const PUTS_A = /^put .*files\/a$/;
const DELETES_A = /^delete.* .*files\/a$/;

function stageOf(world: World, notes: Notes) {
  const { random, time } = world;
  const [first, second] = [world.replica(0), world.replica(1)];
  const trap = (replica: typeof first, at: RegExp, instead: Trap["instead"], times = 1) =>
    notes.traps.push({ replica, at, instead, times });
  const pause = (low: number, high: number) => time.wait(random.between(low, high));
  return {
    random,
    pause,
    one: fileCalls(world, first, notes, "a"),
    other: fileCalls(world, second, notes, "a"),
    back: fileCalls(world, second, notes, "d/x"),
    trapOne: trap.bind(undefined, first),
    trapOther: trap.bind(undefined, second),
    /** The call gets no answer, and lands after a time in this range. */
    late: (low: number, high: number) => (go: () => Promise<unknown>) => {
      pause(low, high)
        .then(go)
        .catch(() => {});
      return Promise.reject(new BucketFault("unsure", "No answer."));
    },
    slow: (low: number, high: number) => (go: () => Promise<unknown>) => pause(low, high).then(go),
    refuse: () => Promise.reject(new BucketFault("refused", "Down.")),
  };
}

type Stage = ReturnType<typeof stageOf>;

const CLAIMS = { conditionalDelete: false, conditionalCompletion: false };

/** Each starts from "x" at `a` and `d/x`. `needs` overrides what the seed has drawn. */
export const PLOTS: Record<string, { needs?: object; abilities?: object; play(stage: Stage): Promise<unknown> }> = {
  "the old content comes back": {
    async play({ random, one, other, trapOne, late, pause }) {
      if (random.chance(0.3)) trapOne(PUTS_A, late(30, 90));
      trapOne(CHANGES_A, late(8 * SECOND, 11 * SECOND));
      await random.pick([() => one.write("y"), one.append, one.delete])();
      if (random.chance(0.5)) await random.pick([() => other.write("z"), other.delete, () => other.batch("z")])();
      await pause(0, 2 * SECOND);
      await random.pick([other.write, other.batch])("x");
      // The late call must meet this content, and not what a later write stores.
      await pause(12 * SECOND, 13 * SECOND);
    },
  },
  "a repeat is overtaken by the first attempt": {
    async play({ one, other, trapOne, late }) {
      const first = Promise.withResolvers<() => Promise<unknown>>();
      trapOne(PUTS_A, (go) => late(0, 0)(async () => first.resolve(go)));
      trapOne(PUTS_A, async (go) => (await first.promise)().then(() => late(9 * SECOND, 11 * SECOND)(go)));
      await one.write("y");
      await other.write("x");
    },
  },
  "an edit's first attempt lands and is undone before any repeat": {
    async play({ one, other, trapOne, late }) {
      const first = Promise.withResolvers<() => Promise<unknown>>();
      trapOne(PUTS_A, (go) => late(0, 0)(async () => first.resolve(go)));
      trapOne(PUTS_A, async (go) => (await first.promise)().then(() => other.write("x").then(go)));
      await one.append();
    },
  },
  "a write's trace is deleted before it looks": {
    async play({ random, one, other, trapOne }) {
      trapOne(PUTS_A, async (go) => {
        await go();
        await other.delete();
        await other.write("y");
        throw new BucketFault("unsure", "No answer.");
      });
      await random.pick([one.append, () => one.write("z")])();
    },
  },
  "a condition names a write that shared its PUT": {
    async play({ one, other }) {
      await Promise.all([one.write("y"), one.write("z")]);
      await other.writeIf();
    },
  },
  "a deleted file is written again": {
    needs: { ifMatchCreates: false },
    abilities: { conditionalDelete: true },
    async play({ one, other, trapOne, late }) {
      trapOne(DELETES_A, late(5 * SECOND, 11 * SECOND));
      await one.delete();
      await other.write("x");
    },
  },
  "a claim's holder is slow or dead": {
    abilities: CLAIMS,
    async play({ random, one, other, trapOne, late, slow, pause }) {
      const stalls = random.chance(0.5);
      if (stalls) trapOne(/^list .*notices\/write/, slow(SECOND, 2 * SECOND));
      if (stalls) trapOne(/^list .*files\/$/, (go) => go().finally(() => pause(15 * SECOND, 22 * SECOND)));
      trapOne(DELETES_A, late(8 * SECOND, 11 * SECOND));
      await Promise.all([one.delete(), pause(500, SECOND).then(() => other.write("y"))]);
    },
  },
  "a claim's DELETE never lands": {
    abilities: CLAIMS,
    async play({ one, trapOne, refuse }) {
      trapOne(DELETES_A, refuse);
      await one.delete();
    },
  },
  "a file changes just before it is removed": {
    async play({ random, one, other, trapOne }) {
      trapOne(CHANGES_A, (go) =>
        random
          .pick([other.append, () => other.write("y"), other.upload])()
          .then(go),
      );
      await random.pick([one.moveOver, one.deleteIf])();
    },
  },
  "a move's first copy lands after its repeat has read a newer source": {
    async play({ one, other, trapOne, late }) {
      const first = Promise.withResolvers<() => Promise<unknown>>();
      const copies = /^(put|copy) .*files\/d\/x$/;
      trapOne(copies, (go) => other.append().then(() => late(0, 0)(async () => first.resolve(go))));
      trapOne(copies, async (go) => (await first.promise)().then(go));
      await one.moveOver();
    },
  },
  "an upload lands on a claim": {
    abilities: CLAIMS,
    async play({ random, one, other, trapOne, trapOther, pause }) {
      const [claimed, completed] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
      let moving: Promise<unknown>;
      trapOther(/^completeUpload/, (go) => {
        moving = one.moveOver().finally(claimed.resolve);
        return claimed.promise.then(go).finally(completed.resolve);
      });
      trapOne(/^list .*notices\/write/, async (go) => {
        claimed.resolve();
        await completed.promise.then(() => pause(60, random.pick([100, 3 * SECOND])));
        return go();
      });
      await other.upload();
      await moving;
    },
  },
  "an edit lands after a delete": {
    needs: { ifMatchCreates: true },
    async play({ one, other, trapOne, late, refuse, pause }) {
      trapOne(PUTS_A, (go) => {
        trapOne(/^get .*files\/a$/, refuse);
        return late(8 * SECOND, 60 * SECOND)(go);
      });
      await Promise.all([one.append(), pause(0, 2 * SECOND).then(() => other.delete())]);
      await pause(60 * SECOND, 61 * SECOND);
    },
  },
  "a move stalls, and another goes back": {
    needs: { mix: "circles" },
    async play({ random, one, back, trapOne, refuse, pause }) {
      const loses = random.chance(0.6);
      trapOne(/^list .*cache\/pack/, async (go) => {
        if (loses) trapOne(/^put .*notices\/move\./, refuse, 100);
        await pause(loses ? 160 * SECOND : 0, 170 * SECOND).then(back.moveOver);
        return go();
      });
      await one.moveOver();
    },
  },
  "a session is deleted under a claim": {
    abilities: CLAIMS,
    async play({ one, other, trapOne, trapOther, late }) {
      const [listed, claimed] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
      let deleting: Promise<unknown>;
      trapOne(PUTS_A, (go) => {
        deleting = other.deleteSession().finally(listed.resolve);
        return listed.promise.then(go).finally(claimed.resolve);
      });
      trapOther(DELETES_A, (go) => {
        listed.resolve();
        return claimed.promise.then(go);
      });
      trapOne(DELETES_A, late(8 * SECOND, 11 * SECOND));
      await one.moveOver();
      await deleting;
      await other.write("y");
    },
  },
  "the first in line is slow": {
    async play({ one, trapOne, slow, pause }) {
      trapOne(PUTS_A, slow(4 * SECOND, 20 * SECOND));
      await Promise.all([one.write("y"), pause(200, 400).then(one.append)]);
    },
  },
};

export const play = (world: World, notes: Notes) => PLOTS[world.scenario.plot].play(stageOf(world, notes));
