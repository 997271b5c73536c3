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
  {
    calls: ["makeDirectory", "makeDirectory", "makeDirectory", "deleteSession"],
    weakSpots: [FILE_PUT],
    throttlesKeys: true,
    stallMs: 800,
    thinkMs: 2 * SECOND,
    skewMs: 30 * SECOND,
    callers: 6,
    replicas: 4,
    callsPerRound: 8,
  },
  // Its writer gets no answer, and the id is used again or swept.
  {
    calls: ["write", "deleteSession"],
    weakSpots: [FILE_PUT],
    faults: ["late write"],
    faultRate: 0.01,
    callsPerRound: 2,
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
  // More logs expire than a step can take.
  { calls: ["crowd"], callers: 1, callsPerRound: 1 },
  // Links meet deletes, purges and erasures.
  {
    calls: ["sign", "upload", "deleteSession", "plant"],
    gaps: [0, 1.1 * HOUR, 1.1 * HOUR],
    callers: 1,
    callsPerRound: 3,
    sweepsFirst: true,
  },
  {
    calls: ["sign", "upload", "upload", "upload", "eraseTenant"],
    places: ["user"],
    weakSpots: [/^delete/, FILE_PUT],
    stallMs: 400,
    thinkMs: 100,
    callers: 4,
    paths: [..."pqrstuvwxyz"],
  },
  { calls: ["run", "deleteSession", "write"], callsPerRound: 3 },
];

export function scenarioOf(random: Random) {
  const mix = mixOf(random);
  return random.chance(0.6) ? { ...mix, ...STEADY, ...random.pick(CORNERS) } : mix;
}
