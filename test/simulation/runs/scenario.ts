import { conditionsOf } from "../rig/conditions.ts";
import type { Random } from "../rig/random.ts";
import { SECOND } from "../rig/time.ts";

const CALLS = [
  "send",
  "regenerate",
  "edit",
  "approve",
  "goOn",
  "goOn",
  "watch",
  "watch",
  "stop",
  "switchBranch",
  "hostAppend",
];

export function scenarioOf(random: Random) {
  const { between, chance, pick } = random;
  const conditions = conditionsOf(random, [/^put .*\/history\//, /^get.* .*\/history\//]);
  return {
    ...conditions,
    // Stalls must outlast a lease often, and a long one only makes the others poll.
    stallMs: Math.min(conditions.stallMs, 6 * SECOND),
    leaseMs: pick([SECOND, 2 * SECOND]),
    callers: between(2, 3),
    callsEach: between(2, 3),
    thinkMs: pick([50, 600, 2 * SECOND]),
    /** How likely a holder is to be killed after each word. */
    deathRate: pick([0, 0, 0.15]),
    /** Without marks, saving a run that said nothing changes no message, and only the lease tells. */
    marks: chance(0.5),
    /** Two browsers send turn after turn, so that a run starts as soon as one ends, while the others watch and stop. */
    isRush: chance(0.3),
    /** Two races that chance seldom brings about. */
    race: chance(0.1) ? pick(["switch", "stop"]) : undefined,
    calls: ["send", ...CALLS.filter(() => chance(0.55))],
  };
}
