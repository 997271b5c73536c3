import { conditionsOf } from "../rig/conditions.ts";
import type { Random } from "../rig/random.ts";
import { HOUR, MINUTE, SECOND } from "../rig/time.ts";

const LOG_CALLS = ["append", "splice", "merge", "import", "putState", "deleteState", "read", "follow"] as const;
const THREAD_CALLS = [
  "turn",
  "stop",
  "summarise",
  "edit",
  "switchBranch",
  "eraseBranch",
  "snapshot",
  "deleteThread",
] as const;
const SESSION_CALLS = ["writeFile", "update", "list"] as const;

/** These lean on leases, expiry or a retry's age, and so on clocks that roughly agree. */
const TIMED_CALLS = ["deleteLog", "deleteSession", "sweep"] as const;

export type CallKind = (typeof LOG_CALLS | typeof THREAD_CALLS | typeof SESSION_CALLS | typeof TIMED_CALLS)[number];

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
function mixOf(random: Random) {
  const { between, chance, pick } = random;
  const brokenClocks = chance(0.08);
  const churn = !brokenClocks && chance(0.3);
  const kinds = churn ? CHURN : [...LOG_CALLS, ...SESSION_CALLS, ...(brokenClocks ? [] : TIMED_CALLS)];
  const calls = kinds.flatMap((kind) => Array<CallKind>(pick([0, 0, 1, 1, 3])).fill(kind));
  const conditions = conditionsOf(random, WEAK_SPOTS);
  return {
    ...conditions,
    ignoresConditions: chance(0.01),
    brokenClocks,
    callers: between(churn ? 2 : 3, churn ? 4 : 7),
    sessions: pick([["a"], ["a"], ["a", "b"]]),
    logs: chance(churn ? 0.6 : 0.3) ? ["main", "side"] : ["main"],
    calls: ["append", churn ? "deleteSession" : "append", ...calls] satisfies CallKind[],
    /** Whether the session is deleted as each round ends, so that the next one meets its tombstones and their purge. */
    churn,
    gaps: Array.from({ length: between(1, 4) }, () => pick(churn ? [0, 1.1 * HOUR] : GAPS)),
    callsPerRound: between(2, churn ? 7 : 4),
    thinkMs: pick([0, 100, 2 * SECOND, conditions.stallMs]),
    largeRate: pick([0, 0, 0, 0.2, 0.5]),
    keyedRate: brokenClocks ? 0 : pick([0, 0.5, 1]),
    /** Whether one caller sends more appends at once than a head has receipts for. */
    flood: !brokenClocks && chance(0.08),
    idleSeconds: pick([undefined, undefined, 60]),
  };
}

const STEADY = {
  brokenClocks: false,
  ignoresConditions: false,
  throttlesKeys: false,
  flood: false,
  largeRate: 0,
  sessions: ["a"],
  stallRate: 0,
  stallMs: 3 * SECOND,
};

const ONE_LOG = {
  churn: false,
  logs: ["main"],
  gaps: [0],
  callers: 4,
  thinkMs: 100,
  keyedRate: 0,
  faultRate: 0,
  killRate: 0,
  weakSpots: [],
};

const FLOODED = {
  flood: true,
  calls: ["append"],
  callers: 6,
  callsPerRound: 3,
  thinkMs: 0,
  replicas: 4,
  faults: ["lost answer"],
  faultRate: 0.25,
  weakSpots: [/^get.* .*head/],
};

/** Corners that a free mix reaches too seldom. Each fixes part of the scenario; the order of events stays open. */
const CORNERS: Partial<ReturnType<typeof mixOf>>[] = [
  // A log is created behind a delete's back.
  {
    churn: false,
    calls: ["append", "merge", "read", "read", "deleteSession"],
    logs: ["main", "side"],
    gaps: [0],
    callers: 4,
    callsPerRound: 14,
    thinkMs: 500,
    replicas: 3,
    stallMs: SECOND,
    weakSpots: [/^put .*(head\.jsonl|session\.json)/],
    faultRate: 0,
    killRate: 0.02,
  },
  // The purge of a deleted session meets its next write.
  {
    churn: true,
    calls: ["append"],
    gaps: [0, 2 * HOUR, 2 * HOUR, 2 * HOUR, 2 * HOUR],
    callers: 1,
    callsPerRound: 1,
    ifMatchCreates: true,
    weakSpots: [/^put .*session\.json/],
  },
  // A warm commit wins in a deleted log's slot, and its read of the anchor fails.
  {
    ...ONE_LOG,
    ring: 3,
    calls: ["append", "append", "append", "deleteLog"],
    callsPerRound: 10,
    thinkMs: 6 * SECOND,
    faults: ["outage"],
    faultRate: 0.001,
    weakSpots: [/^getIfChanged .*head\.jsonl/],
  },
  // A delete clears a log's folder while a large first append waits for its anchor.
  {
    ...ONE_LOG,
    calls: ["append", "deleteLog", "deleteLog"],
    largeRate: 1,
    callsPerRound: 3,
    weakSpots: [/^put .*head\.jsonl/],
  },
  // An answer is lost, and more appends follow than a head has receipts for.
  { ...ONE_LOG, ...FLOODED },
  { ...ONE_LOG, ...FLOODED, keyedRate: 1, skewMs: 30 * SECOND },
  // A session's delete is so slow that its lease runs out.
  {
    ...ONE_LOG,
    calls: ["append", "append", "writeFile", "deleteSession"],
    callsPerRound: 8,
    thinkMs: 20 * SECOND,
    stallMs: 60 * SECOND,
    weakSpots: [/^list/],
  },
];

export function scenarioOf(random: Random) {
  const mix = mixOf(random);
  if (random.chance(0.25)) {
    const calls = [...THREAD_CALLS, ...(mix.brokenClocks ? [] : (["deleteSession", "sweep"] as const))];
    const chosen = calls.flatMap((kind) =>
      Array<CallKind>(random.pick(kind.startsWith("delete") ? [0, 0, 1] : [0, 1, 2])).fill(kind),
    );
    return {
      ...mix,
      churn: false,
      flood: false,
      sessions: ["a"],
      gaps: mix.gaps.slice(0, 2),
      calls: ["turn", "edit", ...chosen],
    };
  }
  return random.chance(0.3) ? { ...mix, ...STEADY, ...random.pick(CORNERS) } : mix;
}
