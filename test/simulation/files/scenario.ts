import { conditionsOf } from "../rig/conditions.ts";
import type { Random } from "../rig/random.ts";
import { MINUTE, SECOND } from "../rig/time.ts";
import { PLOTS } from "./plots.ts";

import { FILES } from "./witness.ts";

const WEAK_SPOTS = [/^put .*files\//, /^put .*files\//, /^delete.* .*files\//, /^(list|put) .*notices\//, /^complete/];

/** Calls that meet often enough only when there are few others. */
const MIXES = {
  everything: [
    ...["write", "write", "writeIf", "edit", "edit", "append", "delete", "deleteIf", "move", "copy", "batch"],
    ...["upload", "createDirectory", "removeTree", "read", "list", "burst", "sweep"],
  ],
  rewrites: ["write", "write", "edit", "edit", "batch", "copy"],
  bursts: ["burst", "burst", "writeIf", "append", "delete"],
  deletes: ["write", "append", "edit", "delete", "delete", "read", "list"],
  moves: ["move", "move", "append", "append", "write", "deleteIf"],
  trees: ["batch", "write", "createDirectory", "removeTree", "list"],
  uploads: ["upload", "upload", "move", "delete", "write"],
  sessions: ["write", "write", "append", "delete", "delete", "copy", "deleteSession"],
  /** One content goes round, and nothing deletes it. */
  circles: ["moveOver"],
};

function stormOf(random: Random) {
  const { between, chance, pick } = random;
  const mix = pick(["everything", ...Object.keys(MIXES)]);
  return {
    ...conditionsOf(random, WEAK_SPOTS),
    mix,
    calls: MIXES[mix],
    paths: FILES.slice(0, mix === "circles" ? between(2, 3) : pick([1, 2, 2, 3])),
    /** Few, and of one size, so that ETags repeat. */
    contents: mix === "circles" ? ["x"] : ["x", "y", "z"].slice(0, between(2, 3)),
    callers: between(2, 3),
    callsEach: between(3, 6),
    thinkMs: pick([20, 200, 2 * SECOND, 10 * SECOND]),
    /** Now and then a caller waits for longer than most leases last. */
    longPauseMs: chance(0.2) ? pick([30 * SECOND, 3 * MINUTE]) : 0,
  };
}

/** A storm of random calls and faults or, for two seeds in five, a plot in calm weather. */
export function scenarioOf(random: Random) {
  const storm = stormOf(random);
  if (random.chance(0.6)) return storm;
  const plot = random.pick(Object.keys(PLOTS));
  const { needs, abilities } = PLOTS[plot];
  const calm = { faultRate: 0, killRate: 0, stallRate: 0, weakSpots: [], skewMs: 30 * SECOND, mix: "plot" };
  const scene = { paths: FILES.slice(0, 2), contents: ["x"], abilities: { ...storm.abilities, ...abilities } };
  return { ...storm, ...calm, ...scene, plot, ...needs };
}
