import type { Call } from "../../../src/bucket/wrappers/intercept.ts";
import { conditionsOf } from "../rig/conditions.ts";
import type { Random } from "../rig/random.ts";
import { SECOND } from "../rig/time.ts";
import { sessionPrefix } from "../rig/timeline.ts";

export const [SOURCE, TARGET] = [sessionPrefix("source"), sessionPrefix("target")];

/** Most go backwards in a listing, and a content can move several times. */
export const MOVES = [
  ["z", "a"],
  ["y", "b"],
  ["c", "x"],
  ["x", "b"],
  ["z", "y"],
  ["b", "a"],
];

const WEAK_SPOTS = [
  /^(put|copy) .*target\/files/,
  /^(get|copy) .*files/,
  /^list .*source/,
  /^put .*target\/session.json/,
  /^get .*target\/session.json/,
];

/** What happens beside the forks. */
const THEMES = [
  ["move", "move", "write", "deleteFile", "zip", "zipFiles"],
  ["move", "zip", "zipFiles", "zipFiles"],
  ["rotate", "rotate", "write", "zipFiles"],
  ["readTarget", "readTarget", "listTarget", "listTarget", "deleteTarget"],
  ["append", "redact", "deleteFile", "write", "fork"],
  ["deleteSource", "deleteSource", "zip", "zip", "write"],
  ["writeTarget", "appendTarget", "deleteTarget", "list", "sweep"],
  ["deleteTargetFile", "deleteTarget", "deleteFile", "fork"],
  ["fork", "fork", "writeTarget", "deleteTarget", "forge"],
];

const CALM = { faultRate: 0, killRate: 0, stallRate: 0, throttlesKeys: false, callers: 2 };

/** Races that chance alone would seldom bring about. */
const AIMS = [
  // A fork stalls until it has lost its lease.
  {
    stallMs: 90 * SECOND,
    weakSpots: [/^put .*target\/session.json/, /^(get|head|list) .*source\/files/],
    calls: ["deleteTarget"],
    thinkMs: 60 * SECOND,
  },
  // A fork fails, and the id is taken before it has tidied up.
  {
    stallMs: 10 * SECOND,
    weakSpots: [/^get .*target\/session.json/],
    opening: "deleteSource",
    calls: ["writeTarget", "appendTarget"],
    thinkMs: SECOND,
    callers: 4,
    pageKeys: 1000,
  },
  // A fork's PUT lands late, and others arrive between its steps.
  {
    faults: ["late write"],
    faultRate: 0.03,
    weakSpots: [/^(put|copy) .*target\/files/],
    calls: ["deleteTargetFile"],
  },
  { weakSpots: [], calls: ["writeTarget", "appendTarget", "sweep"], thinkMs: 300, pageKeys: 2 },
  // A first write to the id has passed the fence before the fork claims it.
  {
    stallMs: SECOND,
    weakSpots: [/^(put|list|head) .*target\/(files|history)/],
    opening: "writeTarget",
    calls: ["writeTarget", "appendTarget"],
    thinkMs: 50,
    turns: 1,
  },
  // Such a write is taken back while the fork's copy of that path is on its way.
  {
    stallMs: SECOND,
    weakSpots: [/^(get|head) .*source\/files/, /^(put .*target\/session.json|delete .*target\/files)/],
    opening: "writeTarget",
    calls: ["writeTarget"],
    thinkMs: 30,
    turns: 1,
    abilities: {},
  },
  // The source changes between the reads of a fork or a zip.
  {
    stallMs: 3 * SECOND,
    weakSpots: [/^(get|head) .*source\/files\/[yz]/],
    opening: "zipFiles",
    calls: ["move"],
    thinkMs: 50,
    pageKeys: 1000,
  },
  {
    stallMs: 3 * SECOND,
    weakSpots: [/^list .*source\/files\/$/],
    opening: "zipFiles",
    calls: ["move"],
    thinkMs: SECOND,
    pageKeys: 2,
  },
  {
    stallMs: 3 * SECOND,
    weakSpots: [/^(get|head) .*source\/files\/[xyz]/],
    opening: "zipFiles",
    calls: ["rotate"],
    thinkMs: 50,
    turns: 6,
    pageKeys: 1000,
  },
  // A reader's look at the record and its listing lie on different sides of a fork's first or last step.
  {
    stallMs: SECOND,
    weakSpots: [/^get .*target\/session.json/, /^(list|put) .*target\/files/],
    calls: ["listTarget"],
    thinkMs: 300,
    callers: 4,
    pageKeys: 1000,
  },
  { stallMs: 3 * SECOND, weakSpots: [/^list .*source\/files/], calls: ["deleteSource", "zip"], thinkMs: 300 },
];

export function scenarioOf(random: Random) {
  const { pick, between, chance } = random;
  return {
    ...conditionsOf(random, WEAK_SPOTS),
    calls: chance(0.25) ? THEMES.flat() : pick(THEMES),
    callers: between(1, 2),
    turns: 3,
    thinkMs: pick([50, 300, 300, 3 * SECOND, 20 * SECOND]),
    /** Short pages make a fork of a few files take several steps. */
    pageKeys: pick([2, 3, 1000, 1000]),
    /** A fork's writes are assumed to land within its lease, as a delete's are. */
    isLeased: ({ keys: [key] }: Call) => key.startsWith(TARGET) && !key.endsWith("session.json"),
    ...(chance(0.55) && { ...CALM, ...pick(AIMS) }),
  };
}
