import { conditionsOf } from "../rig/conditions.ts";
import type { Random } from "../rig/random.ts";
import { SECOND } from "../rig/time.ts";

const WEAK_SPOTS = [/^put .*\/attachments\/files\//, /^list .*\/attachments\//, /^(get|put) .*head/, /^delete/];

/** What the callers do beside each other. */
const THEMES = {
  erasures: ["send", "send", "share", "redact", "redact", "edit", "eraseBranch", "changeCopy", "replace"],
  forks: ["send", "redact", "redact", "fork", "fork", "edit"],
  sweeps: ["send", "send", "sendOld", "sendOld", "sweep", "sweep", "redact", "edit"],
  deletes: ["send", "send", "redact", "deleteLog", "deleteSession", "fork", "sweep"],
};

/** In half of the forks' seeds, a redaction has time to finish while a fork reads the attachments. */
const SLOW_FORK = {
  weakSpots: [/\/fork-\d+\/|^get .*\/attachments\//],
  stallMs: 3 * SECOND,
  stallRate: 0,
  faultRate: 0,
  killRate: 0,
};

export function scenarioOf(random: Random) {
  const theme = random.pick(Object.keys(THEMES));
  return {
    ...conditionsOf(random, WEAK_SPOTS),
    ...(theme === "forks" && random.chance(0.5) && SLOW_FORK),
    theme,
    calls: THEMES[theme],
    callers: random.between(2, 3),
    turns: random.between(1, 2),
    thinkMs: random.pick([50, 400, 5 * SECOND]),
    /** A fork's writes go under a lease. */
    isLeased: ({ keys }) => keys[0]?.includes("/sessions/fork-"),
  };
}
