import { FAULTS } from "./network.ts";
import type { Random } from "./random.ts";
import { HOUR, MINUTE, SECOND } from "./time.ts";

const LOG_CALLS = ["append", "splice", "merge", "import", "putState", "deleteState", "read", "follow"] as const;
const SESSION_CALLS = ["writeFile", "update", "list"] as const;

/** These lean on leases, expiry or a retry's age, and so on clocks that roughly agree. */
const TIMED_CALLS = ["deleteLog", "deleteSession", "sweep"] as const;

export type CallKind = (typeof LOG_CALLS | typeof SESSION_CALLS | typeof TIMED_CALLS)[number];

const CHURN = ["append", "read", "writeFile", "splice", "deleteSession", "sweep"] as const;

/** Kinds of call that a seed may single out to be slow, and to fail, far more often than the rest. */
const WEAK_SPOTS = [
  /^put .*session\.json/,
  /^get .*session\.json/,
  /^put .*head\.jsonl/,
  /^get.* .*head\.jsonl/,
  /^put .*head-/,
  /^get.* .*head-/,
  /^(put|head) .*recent/,
  /^delete/,
  /^list/,
];

/** The quiet before a round: none, past a touch, past the caches' trust, or past a tombstone's life. */
const GAPS = [0, 0, 11 * SECOND, 11 * MINUTE, 1.1 * HOUR];

/** Each seed leaves most calls and faults out and leans hard on the rest: rare races show up far sooner that way. */
export function scenarioOf(random: Random) {
  const { between, chance, pick } = random;
  const brokenClocks = chance(0.08);
  const churn = !brokenClocks && chance(0.3);
  const kinds = churn ? CHURN : [...LOG_CALLS, ...SESSION_CALLS, ...(brokenClocks ? [] : TIMED_CALLS)];
  const calls = kinds.flatMap((kind) => Array<CallKind>(pick([0, 0, 1, 1, 3])).fill(kind));
  const faults = FAULTS.filter(() => chance(0.6));
  const stallMs = pick([300, 300, 3 * SECOND, 45 * SECOND]);
  const faultless = chance(0.2);
  return {
    ring: pick([1, 2, 3, 6]),
    throttlesKeys: chance(0.3),
    ifMatchCreates: chance(0.4),
    ignoresConditions: chance(0.01),
    brokenClocks,
    faults,
    faultRate: faultless || faults.length === 0 ? 0 : pick([0.03, 0.1, 0.25]),
    killRate: faultless ? 0 : pick([0, 0, 0.005, 0.02]),
    stallRate: pick([0, 0.02, 0.05, 0.15]),
    stallMs,
    weakSpots: WEAK_SPOTS.filter(() => chance(0.2)),
    replicas: between(2, 4),
    callers: between(3, 7),
    sessions: pick([["a"], ["a"], ["a", "b"]]),
    logs: pick([["main"], ["main"], ["main", "side"]]),
    calls: ["append", churn ? "deleteSession" : "append", ...calls] satisfies CallKind[],
    /** Whether the session is deleted as each round ends, so that the next one meets its tombstones and their purge. */
    churn,
    gaps: Array.from({ length: between(1, 4) }, () => pick(churn ? [0, 1.1 * HOUR] : GAPS)),
    callsPerRound: between(2, 4),
    thinkMs: pick([0, 100, 2 * SECOND, stallMs]),
    largeRate: pick([0, 0, 0, 0.2, 0.5]),
    keyedRate: brokenClocks ? 0 : pick([0, 0.5, 1]),
    /** Whether one caller sends more appends at once than a head has receipts for. */
    flood: !brokenClocks && chance(0.08),
    idleSeconds: pick([undefined, undefined, 60]),
  };
}
