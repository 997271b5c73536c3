import { conditionsOf } from "../rig/conditions.ts";
import type { Random } from "../rig/random.ts";
import { MINUTE, SECOND } from "../rig/time.ts";

const WEAK_SPOTS = [/^put due\//, /^put usage\//, /^get usage\//, /^delete due\//, /^list tenants\//, /^put .*files\//];

const ALL = ["write", "append", "remove", "shared", "expire", "delete", "fork", "upload", "branch", "measure", "erase"];

const CALM = { faultRate: 0, killRate: 0, stallRate: 0, weakSpots: [] };
const DUE_LIST_DOWN = { ...CALM, weakSpots: [/^put due\//], faults: ["outage"], faultRate: 0.01, stallMs: 30 };
const APART = [6 * MINUTE, 6 * MINUTE];

/** What callers do beside the sweeps. */
const THEMES = [
  { calls: ALL },
  { calls: ALL },
  { calls: ["write", "append", "shared"], thinkMs: 8 * SECOND },
  { calls: ["write", "shared", "remove", "measure"], stallMs: 20 * SECOND, stallRate: 0.1 },
  { calls: ["expire", "expire", "delete", "write"] },
  { calls: ["upload", "branch", "fork"] },
  // One call a round, so that no other's mark makes up for its own.
  { calls: ["delete", "erase", "branch"], isLone: true, gaps: APART, ...CALM },
  { calls: ["shared", "shared", "expire"], isLone: true, gaps: APART, ...DUE_LIST_DOWN },
  { calls: ["repeatedWrite"], isLone: true, gaps: APART, ...DUE_LIST_DOWN },
  { calls: ["write"], overtakes: true, gaps: [6 * MINUTE], ...CALM },
];

export function scenarioOf(random: Random) {
  const theme = random.pick(THEMES);
  return {
    ...conditionsOf(random, WEAK_SPOTS),
    ring: 1,
    thinkMs: random.pick([200, 3 * SECOND, 40 * SECOND]),
    gaps: Array.from({ length: 3 }, () => random.pick([0, 3 * SECOND, 70 * SECOND, 6 * MINUTE])),
    shards: random.pick([1, 1, 2]),
    ...theme,
  };
}
