import { baselines } from "./contenders/baselines.ts";
import type { Contender } from "./contenders/contender.ts";
import { waysIn } from "./contenders/haversack.ts";
import { peers } from "./contenders/peers.ts";
import { featuresAt } from "./features.ts";
import { LIKE_R2, NEAR, type Profile } from "./rig/profiles.ts";
import type { Rig } from "./rig/rig.ts";
import type { Scenario } from "./runner.ts";
import * as files from "./scenarios/files.ts";
import * as history from "./scenarios/history.ts";
import * as sessions from "./scenarios/sessions.ts";
import * as sidebar from "./scenarios/sidebar.ts";

export interface Table {
  profile: Profile;
  contenders(rig: Rig): Contender[] | Promise<Contender[]>;
  rows: Record<string, Scenario>;
}

const KB = 1024;
const TURN = { load: "all", append: 1 } as const;
const WINDOW = { load: 50, append: 1 };

const everyone = (rig: Rig, likeR2 = false): Contender[] => [...waysIn(rig, likeR2), ...peers(rig), ...baselines(rig)];

/** Every feature, at a size in entries. Files and sessions number a tenth of that, and a text has 100 bytes for each. */
function features(size: number): Table["rows"] {
  const [count, bytes] = [size / 10, size * 100];
  const [entries, some, large] = [
    `${size.toLocaleString("en")} entries`,
    count.toLocaleString("en"),
    `${bytes / 1000} KB`,
  ];
  const batch = Math.min(count, 200);
  return {
    [`Load ${entries}, cold`]: history.turn(size, "cold", { load: "all" }),
    [`Last 50 of ${entries}, cold`]: history.turn(size, "cold", { load: 50 }),
    [`Turn at ${entries}, warm`]: history.turn(size, "warm", TURN),
    [`Append at ${entries}, warm`]: history.turn(size, "warm", { append: 1 }),
    [`Search ${entries}, cold`]: history.find(size),
    [`Redact one of ${entries}`]: history.redact(size),
    [`Merge ${entries} and one more`]: history.merge(size),
    [`Follow ${entries}: delay`]: history.follow(size),
    [`Import ${entries}`]: history.importing(size),
    [`Read and swap state of ${large}`]: sessions.state(bytes),
    [`Read ${large}`]: files.read(bytes),
    [`Write ${large}`]: files.write(bytes),
    [`Edit ${large}`]: files.edit(bytes),
    [`Link and download ${large}`]: files.link(bytes),
    [`List ${some} files`]: files.list(count),
    [`Search ${some} files again`]: files.searchAgain(count),
    [`Delete one of ${some} files`]: files.remove(count),
    [`Write ${batch} files`]: files.writeMany(batch, "together"),
    [`Read ${batch} files`]: files.readMany(batch),
    [`Copy ${some} files`]: files.transfer(count, "copy"),
    [`Move ${some} files`]: files.transfer(count, "move"),
    [`Newest of ${some} sessions, warm`]: sessions.newest(count, "warm"),
    [`Fork ${entries} and ${some} files`]: sessions.fork(size),
    [`Zip ${entries} and ${some} files`]: sessions.zip(size),
    [`Delete ${entries} and ${some} files`]: sessions.deleting(size),
  };
}

const SMALL_AND_LARGE = { ...features(100), ...features(10_000) };

/** Run once on each contender before a table, so that the first row does not pay for compiling its code. */
export const WARM_UP = history.appends(100, true);

export const TABLES = {
  history: {
    profile: NEAR,
    contenders: everyone,
    rows: {
      "Turn at 1,000, warm": history.turn(1000, "warm", TURN),
      "Turn at 1,000, cold": history.turn(1000, "cold", TURN),
      "Turn at 10,000, warm": history.turn(10_000, "warm", TURN),
      "Turn at 10,000, cold": history.turn(10_000, "cold", TURN),
      "Turn of 50 at 10,000, cold": history.turn(10_000, "cold", WINDOW),
      "Turn at 10, cold": history.turn(10, "cold", TURN),
      "Append at 1,000, warm": history.turn(1000, "warm", { append: 1 }),
      "Append at 1,000, cold": history.turn(1000, "cold", { append: 1 }),
      "8 × 25, one instance": history.writers(8, 25, "one"),
      "8 × 25, eight instances": history.writers(8, 25, "own"),
      "1,000 appends": history.appends(1000, true),
    },
  },
  files: {
    profile: NEAR,
    contenders: everyone,
    rows: {
      "Read 4 KB": files.read(4 * KB),
      Stat: files.stat(),
      "List 100": files.list(100),
      "Edit 4 KB": files.edit(4 * KB),
      "Write 4 KB": files.write(4 * KB),
      "Search 1,000 again": files.searchAgain(1000),
    },
  },
  scale: {
    profile: NEAR,
    contenders: waysIn,
    rows: {
      "Last 50 of 1,000, cold": history.turn(1000, "cold", { load: 50 }),
      "Last 50 of 100,000, cold": history.turn(100_000, "cold", { load: 50 }),
      "Newest 50 of 100 sessions, cold": sessions.newest(100, "cold"),
      "Newest 50 of 10,000 sessions, cold": sessions.newest(10_000, "cold"),
      "Newest 50 of 100 sessions, warm": sessions.newest(100, "warm"),
      "Newest 50 of 10,000 sessions, warm": sessions.newest(10_000, "warm"),
      "Search 1,000 files, first time": files.firstSearch(1000),
      "Search 1,000 files again": files.searchAgain(1000),
      "Search 10,000 files again": files.searchAgain(10_000),
      "Write 100 files one by one": files.writeMany(100, "one by one"),
      "Write 100 files in one call": files.writeMany(100, "together"),
      "Create and delete a directory": files.directory(),
    },
  },
  sidebar: {
    profile: LIKE_R2,
    contenders: (rig) => waysIn(rig, true),
    rows: {
      "The sidebar's first page, cold": sidebar.indexed(500, "first page"),
      "A filter among 500 threads, cold": sidebar.indexed(500, "filter"),
      "A rare word in 500 threads, with no index yet": sidebar.firstSearch(500),
      "A rare word in 500 threads, cold": sidebar.indexed(500, "rare word"),
      "A rare word in 5,000 threads, cold": sidebar.indexed(5000, "rare word"),
    },
  },
  r2: {
    profile: LIKE_R2,
    contenders: (rig) => everyone(rig, true),
    rows: {
      "Turn at 1,000, warm": history.turn(1000, "warm", TURN),
      "Turn at 1,000, cold": history.turn(1000, "cold", TURN),
      "Turn of 50 at 10,000, cold": history.turn(10_000, "cold", WINDOW),
      "20 appends, back to back": history.appends(20),
      "Write 4 KB": files.write(4 * KB),
    },
  },
  "short-logs": {
    profile: LIKE_R2,
    contenders: (rig) => everyone(rig, true).filter(({ name }) => name === "Haversack" || name === "Strands"),
    rows: Object.fromEntries(
      [10, 25, 50, 100, 200].map((length) => [`Turn at ${length}, cold`, history.turn(length, "cold", TURN)]),
    ),
  },
  "r2-writers": {
    profile: LIKE_R2,
    contenders: (rig) => waysIn(rig, true),
    rows: {
      "8 × 25, one instance": history.writers(8, 25, "one"),
      "8 × 25, eight instances": history.writers(8, 25, "own"),
    },
  },
  wide: {
    profile: NEAR,
    contenders: async (rig) => [...waysIn(rig), ...(await import("./contenders/tools.ts")).tools(rig)],
    rows: SMALL_AND_LARGE,
  },
  features: {
    profile: NEAR,
    contenders: async (rig) => [...waysIn(rig), (await import("./contenders/tools.ts")).commandLine(rig)],
    rows: { ...featuresAt(3), ...featuresAt(300) },
  },
  adapters: {
    profile: NEAR,
    contenders: async (rig) => (await import("./contenders/adapters.ts")).adapters(rig),
    rows: SMALL_AND_LARGE,
  },
  checkpoints: {
    profile: NEAR,
    contenders: async (rig) => (await import("./contenders/adapters.ts")).smallGraph(rig),
    rows: {
      "Latest checkpoint after 10 steps, cold": history.turn(10, "cold", { load: 5 }),
      "Latest checkpoint after 1,000 steps, cold": history.turn(1000, "cold", { load: 5 }),
    },
  },
} satisfies Record<string, Table>;
