import { conditionsOf } from "../rig/conditions.ts";
import type { Random } from "../rig/random.ts";
import { SECOND } from "../rig/time.ts";

const WEAK_SPOTS = [/^put policies\//, /^get\w* policies\//, /^put haversack/, /^get haversack/, /^put .*\/files\//];

const WRITES = ["write", "append", "mark", "close"];

/** In each round some operators and callers act at once. `gaps` are the pauses before the rounds, in seconds. */
const THEMES = [
  { operators: ["suspend", "resume"], callers: WRITES, gaps: [0, 20, 60, 5, 60] },
  { operators: ["suspend", "resume"], callers: [], gaps: [0, 0, 0, 0, 0, 0], operatorCount: 3, thinkMs: 200 },
  { operators: ["limit", "unlimit", "fill", "empty"], callers: WRITES, gaps: [0, 0, 60, 5, 60] },
  { operators: ["limit"], callers: ["fill"], gaps: [0], operatorCount: 1, callerCount: 1, thinkMs: 200 },
  { operators: ["revoke", "revokeUser"], callers: ["writeByToken", "readByToken"], gaps: [0, 0, 60, 20] },
  {
    operators: ["revoke", "revokeUser", "unrevoke", "suspend", "resume"],
    callers: ["writeByToken"],
    gaps: [0, 60, 5, 60],
  },
  { operators: ["suspend"], callers: ["slowWrite", "repeatedAppend"], gaps: [0], callerCount: 3 },
  { operators: ["suspend"], callers: WRITES, gaps: [0, 60, 60], mishaps: ["damage", "loseList"] },
];

export function scenarioOf(random: Random) {
  const theme = random.pick(THEMES);
  return {
    ...conditionsOf(random, WEAK_SPOTS),
    operatorCount: random.between(1, 2),
    callerCount: random.between(1, 3),
    thinkMs: random.pick([100, 400, 3 * SECOND]),
    keyedRate: 0.5,
    ...theme,
  };
}
