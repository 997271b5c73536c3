import { conditionsOf } from "../rig/conditions.ts";
import type { Random } from "../rig/random.ts";
import { SECOND } from "../rig/time.ts";

/** More than are fetched without an index. */
export const SESSIONS = ["a", "b", "c", "d", "e"];

const WEAK_SPOTS = [
  /^put .*\/index\//,
  /^delete .*\/index\//,
  /^list .*\/recent\//,
  /^(put|delete) .*\/recent\//,
  /^put .*head/,
];

const REMOVALS = ["redact", "deleteLog", "deleteSession", "retitle"];

/** What the callers do, and the pauses before their rounds, beside one who searches and lists all the time. */
const THEMES = [
  { calls: REMOVALS, gaps: [150, 0], wipes: true },
  { calls: [...REMOVALS, "append", "fork", "sweep"], gaps: [150, 150, 20] },
  { calls: ["eraseUser"], gaps: [150], wipes: true },
  { calls: ["eraseUser"], gaps: [150], ifMatchCreates: true, faultRate: 0, killRate: 0, callers: 1 },
  // A slow clock takes a key for new long after a fast one has taken it for settled.
  { calls: ["append"], gaps: [0, 6, 6, 6, 6], skewMs: 30 * SECOND, replicas: 4 },
  { calls: ["stalledAppend", "append"], gaps: [0, 150] },
];

export function scenarioOf(random: Random) {
  const theme = random.pick(THEMES);
  return {
    ...conditionsOf(random, WEAK_SPOTS),
    callers: random.between(1, 3),
    thinkMs: random.pick([100, 400, 2 * SECOND]),
    ...theme,
  };
}
