import { conditionsOf } from "../rig/conditions.ts";
import type { Random } from "../rig/random.ts";
import { HOUR, MINUTE, SECOND } from "../rig/time.ts";

const WRITES = [
  "write",
  "stream",
  "makeDirectory",
  "copy",
  "edit",
  "append",
  "run",
  "sign",
  "upload",
  "update",
  "expire",
];
const OTHERS = ["deleteSession", "deleteVersion", "eraseUser", "eraseTenant", "list", "search", "sweep", "tear"];

const FILE_PUT = /^put .*\/files\//;
const RECORD_GET = /^get .*session\.json/;
const WEAK_SPOTS = [FILE_PUT, RECORD_GET, /^put .*session\.json/, /^put .*head\.jsonl/, /^delete/, /^list/];

function mixOf(random: Random) {
  const { between, chance, pick } = random;
  const often = (kinds: string[]) => kinds.flatMap((kind) => Array(pick([0, 0, 1, 2])).fill(kind));
  return {
    ...conditionsOf(random, WEAK_SPOTS),
    // The simulation of logs has the rings. With one slot, an entry is stored for as long as the anchor holds it.
    ring: 1,
    callers: between(2, 4),
    places: pick([["a"], ["a"], ["a", "b"], ["a", "user", "tenant"]]),
    paths: ["x", "y"],
    calls: ["write", "deleteSession", ...often(WRITES), ...often(OTHERS)],
    /** The quiet before each round: none, past a lease, or past a tombstone's life. */
    gaps: Array.from({ length: between(1, 3) }, () => pick([0, 11 * SECOND, 2 * MINUTE, 1.1 * HOUR])),
    callsPerRound: between(2, 5),
    thinkMs: pick([0, 300, 2 * SECOND]),
    idleSeconds: pick([undefined, undefined, 60]),
    /** How far off the expiries are. */
    expiryMs: pick([0, 2 * SECOND, 5 * MINUTE]),
    /** Whether a sweep opens each round. */
    sweepsFirst: chance(0.3),
  };
}

const STEADY = {
  faultRate: 0,
  killRate: 0,
  stallRate: 0,
  stallMs: 2 * SECOND,
  throttlesKeys: false,
  weakSpots: [],
  places: ["a"],
  gaps: [0],
  callers: 3,
  callsPerRound: 6,
  thinkMs: 300,
  idleSeconds: undefined,
  sweepsFirst: false,
};

const inOrder = (...calls: string[]) => ({ calls, isOrdered: true, callers: 1, callsPerRound: calls.length });

const LINKS_IN_USE = {
  calls: ["sign", "sign", "upload", "upload", "upload", "upload", "upload", "eraseTenant"],
  places: ["user"],
  paths: [..."pqrstuvwxyz"],
  thinkMs: 100,
  callers: 4,
  callsPerRound: 8,
};

/** On R2 a write has the longest time to land without looking again. */
const QUICK_WRITES = {
  calls: ["makeDirectory", "makeDirectory", "makeDirectory", "deleteSession"],
  weakSpots: [FILE_PUT],
  throttlesKeys: true,
  stallMs: 850,
  thinkMs: 1500,
  skewMs: 30 * SECOND,
  callers: 6,
  replicas: 4,
  callsPerRound: 3,
  gaps: [0, 3 * SECOND, 3 * SECOND],
};

/** Corners that a free mix reaches too seldom. Each fixes part of the scenario; the order of events stays open. */
const CORNERS = [
  // A write lands behind a delete, in the id's next session, or just behind the delete's last listing.
  { calls: ["write", "makeDirectory", "deleteSession"], weakSpots: [FILE_PUT], thinkMs: SECOND },
  {
    calls: ["write", "append", "append", "makeDirectory", "deleteSession"],
    weakSpots: [FILE_PUT],
    stallMs: 2900,
    thinkMs: 700,
    callsPerRound: 10,
  },
  QUICK_WRITES,
  QUICK_WRITES,
  // Its writer gets no answer, and the id is used again or swept.
  {
    ...inOrder("write", "write", "write", "deleteSession"),
    weakSpots: [FILE_PUT],
    faults: ["late write"],
    faultRate: 0.001,
    paths: [..."uvwxyz"],
    gaps: [0, 4 * MINUTE, 4 * MINUTE],
  },
  // A file is read just before its session goes.
  {
    calls: ["write", "write", "copy", "edit", "edit", "deleteSession"],
    weakSpots: [RECORD_GET],
    paths: ["x"],
    ifMatchCreates: true,
    callsPerRound: 10,
  },
  // A replica whose clock is ahead meets a delete that is slow.
  {
    calls: ["write", "write", "deleteSession"],
    weakSpots: [/^delete/],
    stallMs: 12 * SECOND,
    skewMs: 30 * SECOND,
    replicas: 4,
    callers: 4,
    thinkMs: SECOND,
  },
  // Warm writers meet an expiry.
  { calls: ["append", "append", "append", "expire", "sweep"], skewMs: 0, expiryMs: 0, thinkMs: 600, callsPerRound: 8 },
  { calls: ["append", "expire"], skewMs: 0, expiryMs: 0, callers: 1, replicas: 4, callsPerRound: 16 },
  // More logs expire than a step can take.
  inOrder("crowd"),
  // Links meet deletes, purges, another tool's files and erasures.
  inOrder("write", "deleteSession", "sign", "deleteSession", "upload"),
  inOrder("sign", "plant"),
  {
    calls: ["sign", "upload", "deleteSession"],
    gaps: [0, 1.1 * HOUR, 1.1 * HOUR],
    callers: 1,
    callsPerRound: 2,
    sweepsFirst: true,
  },
  { ...LINKS_IN_USE, weakSpots: [FILE_PUT], stallMs: 2900 },
  { ...LINKS_IN_USE, weakSpots: [/^delete/], stallMs: 1500 },
  // An erasure meets a delete that is under way.
  { calls: ["write", "deleteSession", "eraseUser"], weakSpots: [/^delete/], stallMs: 5 * SECOND },
  { calls: ["run", "deleteSession", "write"], callsPerRound: 3 },
];

export function scenarioOf(random: Random) {
  const mix = mixOf(random);
  return random.chance(0.65) ? { ...mix, ...STEADY, ...random.pick(CORNERS) } : mix;
}
