import { figure, markdown } from "./markdown.ts";
import { LIKE_R2 } from "./rig/profiles.ts";

/** A table's cell has all but `value`, which is the one figure of a study's cell. */
type Field = "ms" | "up" | "depth" | "requests" | "refused" | "value";

/** One part's figures by row, then by contender. */
export type Scores = Record<string, Record<string, Partial<Record<Field, number>>>>;

const OURS = "Haversack";
const PEERS = ["Strands", "Mastra"];
const PER_APPEND = "Object per append";
const WHOLE_OBJECT = [...PEERS, "One object, If-Match"];
const BARE = "Bare calls";

/** The least of one figure among contenders in one row. NaN if one of them was not run. */
type Best = (row: string, names?: string[], field?: Field) => number;

/** A claim, the table that it is read from, its bound, and its figure. */
type Target = [claim: string, table: string, bound: `${"≥" | "≤"} ${number}`, figure: (best: Best) => number];

const lead = (row: string, rivals: string[]) => (best: Best) => best(row, rivals) / best(row);
const lag = (row: string, floor: string) => (best: Best) => best(row) / best(row, [floor]);
const ratio = (row: string, other: string) => (best: Best) => best(row) / best(other);
const seconds =
  (row: string, name = OURS) =>
  (best: Best) =>
    best(row, [name]) / 1000;

const own = (row: string) => (best: Best) => best(row, [OURS], "value");
const plain = (row: string) => (best: Best) => best(row, ["Plain host"], "value");
const sooner = (row: string) => (best: Best) => plain(row)(best) / own(row)(best);
/** The worst of these lengths' cold turns, against Strands' time with some more reads. */
const besideStrands = (lengths: number[], moreReads: number) => (best: Best) =>
  Math.max(
    ...lengths
      .map((length) => `Turn at ${length}, cold`)
      .map((row) => best(row) / (best(row, ["Strands"]) + moreReads * LIKE_R2.readMs)),
  );

// biome-ignore format: a target to a line
const TARGETS: Target[] = [
  ["Chat turn, warm: times sooner than a plain host that the model starts", "chat-turn", "≥ 3", sooner("Until the model starts, warm")],
  ["Chat turn, cold: times sooner than a plain host that the model starts", "chat-turn", "≥ 1.7", sooner("Until the model starts, cold")],
  ["Chat turn, after the last word: times a plain host's one write", "chat-turn", "≤ 1.15", (best) => 1 / sooner("After the last word")(best)],
  ["Chat turn: PUTs and LISTs", "chat-turn", "≤ 12", own("PUTs and LISTs")],
  ["Chat turn: ms until a reload has caught up", "chat-turn", "≤ 2000", own("A reload has caught up")],
  ["Chat turn: ms until a second tab has caught up", "chat-turn", "≤ 2000", own("A second tab has caught up")],
  ["Cold turn on a compacted thread of 10,000 messages: round trips, times those at 100", "long-thread", "≤ 1", (best) => best("Round trips", ["10000"], "value") / best("Round trips", ["100"], "value")],
  ["Cold turn on a compacted thread of 10,000 messages: bytes, times those at 100", "long-thread", "≤ 2", (best) => best("Bytes", ["10000"], "value") / best("Bytes", ["100"], "value")],
  ["A thread with 20 screenshots of 1 MB: KB to load, AI SDK", "screenshots", "≤ 100", (best) => best("KB to load", ["AI SDK"], "value")],
  ["A thread with 20 screenshots of 1 MB: KB to load, AG-UI", "screenshots", "≤ 100", (best) => best("KB to load", ["AG-UI"], "value")],
  ["Six turns on such threads: MB in use, AI SDK", "screenshots", "≤ 128", (best) => best("MB in use", ["AI SDK"], "value")],
  ["Six turns on such threads: MB in use, AG-UI", "screenshots", "≤ 128", (best) => best("MB in use", ["AG-UI"], "value")],
  ["Cold turn on a log that fits its head: times Strands'", "short-logs", "≤ 1.05", besideStrands([10, 25], 0)],
  ["Cold turn at 50 to 200 entries: times Strands' with one read more", "short-logs", "≤ 1.05", besideStrands([50, 100, 200], 1)],
  ["Turn at 1,000, warm: times faster than the peers", "history", "≥ 2", lead("Turn at 1,000, warm", PEERS)],
  ["Turn at 10,000, warm: times faster than the peers", "history", "≥ 5", lead("Turn at 10,000, warm", PEERS)],
  ["Turn at 10,000, cold: times faster than peers and baselines", "history", "≥ 2.5", lead("Turn at 10,000, cold", [...WHOLE_OBJECT, PER_APPEND])],
  ["Turn of 50, cold: times faster than the whole-object stores", "history", "≥ 6", lead("Turn of 50 at 10,000, cold", WHOLE_OBJECT)],
  ["Turn of 50, cold: times faster than an object per append", "history", "≥ 3", lead("Turn of 50 at 10,000, cold", [PER_APPEND])],
  ["8 × 25, one instance: times faster than those with one order", "history", "≥ 8", lead("8 × 25, one instance", WHOLE_OBJECT)],
  ["8 × 25, one instance: seconds", "history", "≤ 1", seconds("8 × 25, one instance")],
  ["8 × 25, one Worker: seconds", "history", "≤ 1.5", seconds("8 × 25, one instance", "via Worker")],
  ["8 × 25, one Node server: seconds", "history", "≤ 1.5", seconds("8 × 25, one instance", "via Node server")],
  ["8 × 25, eight instances: seconds", "history", "≤ 10", seconds("8 × 25, eight instances")],
  ["1,000 appends: times fewer bytes uploaded than the whole-object stores", "history", "≥ 16", (best) => best("1,000 appends", WHOLE_OBJECT, "up") / best("1,000 appends", [OURS], "up")],
  ["Warm append: times a bare PUT", "history", "≤ 1.15", lag("Append at 1,000, warm", PER_APPEND)],
  ["Read: times a bare GET", "files", "≤ 1.15", lag("Read 4 KB", BARE)],
  ["Stat: times a bare HEAD", "files", "≤ 1.15", lag("Stat", BARE)],
  ["List: times a bare LIST", "files", "≤ 1.15", lag("List 100", BARE)],
  ["Edit: times a bare GET and PUT", "files", "≤ 1.15", lag("Edit 4 KB", BARE)],
  ["Search 1,000 again: times faster than peers and fetching 50 at a time", "files", "≥ 10", lead("Search 1,000 again", [...PEERS, BARE])],
  ["Search 1,000 again: round trips", "files", "≤ 3", (best) => best("Search 1,000 again", [OURS], "depth")],
  ["Search 1,000 again: requests", "files", "≤ 12", (best) => best("Search 1,000 again", [OURS], "requests")],
  ["Search 10,000 again: times that of 1,000", "scale", "≤ 10", ratio("Search 10,000 files again", "Search 1,000 files again")],
  ["An agent's task, tracked: times faster than Mastra, in the worst row", "agent-task", "≥ 2", (best) => Math.min(...["Near", "Like R2"].flatMap((link) => ["never searched", "searched before"].map((past) => lead(`${link}, ${past}`, ["Mastra"])(best))))],
  ["100 files in one call: times faster than one by one", "scale", "≥ 5", ratio("Write 100 files one by one", "Write 100 files in one call")],
  ["Last 50 of 100,000: times that of 1,000", "scale", "≤ 1.1", ratio("Last 50 of 100,000, cold", "Last 50 of 1,000, cold")],
  ["Newest of 10,000 sessions, cold: times that of 100", "scale", "≤ 1.1", ratio("Newest 50 of 10,000 sessions, cold", "Newest 50 of 100 sessions, cold")],
  ["Newest of 10,000 sessions, warm: times that of 100", "scale", "≤ 1.1", ratio("Newest 50 of 10,000 sessions, warm", "Newest 50 of 100 sessions, warm")],
  ["grep -r over 300 files: requests", "sandbox", "≤ 20", (best) => best("grep -r over 300 files, cold", [OURS], "requests")],
  ["grep -r over 300 files: times faster than a plain adapter", "sandbox", "≥ 10", lead("grep -r over 300 files, cold", ["Plain adapter"])],
  ["Read 200 files: requests", "sandbox", "≤ 12", (best) => best("Read 200 files", [OURS], "requests")],
  ["Zip 1,000 files: times faster than with no pack", "sandbox", "≥ 10", lead("Zip 1,000 files", ["No pack"])],
  ["Pull 1,000 files: times faster than rclone", "sandbox", "≥ 5", lead("Pull 1,000 files", ["rclone"])],
  ["Sync with nothing changed: round trips", "sandbox", "≤ 1", (best) => best("Sync 300 files, none changed", [OURS], "depth")],
  ["Sync with one file changed: round trips", "sandbox", "≤ 3", (best) => best("Sync 300 files, one changed", [OURS], "depth")],
  ["The sidebar's first page: requests", "sidebar", "≤ 6", (best) => best("The sidebar's first page, cold", [OURS], "requests")],
  ["The sidebar's first page: round trips", "sidebar", "≤ 3", (best) => best("The sidebar's first page, cold", [OURS], "depth")],
  ["A filter among 500 threads: requests", "sidebar", "≤ 10", (best) => best("A filter among 500 threads, cold", [OURS], "requests")],
  ["A rare word in 500 threads: requests", "sidebar", "≤ 25", (best) => best("A rare word in 500 threads, cold", [OURS], "requests")],
  ["A rare word in 500 threads: round trips", "sidebar", "≤ 4", (best) => best("A rare word in 500 threads, cold", [OURS], "depth")],
  ["A rare word in 500 threads: times faster than with no index", "sidebar", "≥ 25", ratio("A rare word in 500 threads, with no index yet", "A rare word in 500 threads, cold")],
  ["A rare word in 5,000 threads: times that in 500", "sidebar", "≤ 10", ratio("A rare word in 5,000 threads, cold", "A rare word in 500 threads, cold")],
  ["Appends back to back: writes that meet R2's limit on a key", "r2", "≤ 0", (best) => best("20 appends, back to back", [OURS], "refused")],
  ["Latest checkpoint after 1,000 steps: times that after 10", "checkpoints", "≤ 1.1", (best) => best("Latest checkpoint after 1,000 steps, cold", ["LangGraph"]) / best("Latest checkpoint after 10 steps, cold", ["LangGraph"])],
];

/** The targets whose rows were run. */
export function targetsIn(grids: Record<string, Scores>): string | undefined {
  const rows = TARGETS.flatMap(([claim, table, bound, figureOf]) => {
    const best: Best = (row, names = [OURS], field = "ms") =>
      Math.min(...names.map((name) => grids[table]?.[row]?.[name]?.[field] ?? Number.NaN));
    const [value, limit] = [figureOf(best), Number(bound.slice(2))];
    const met = bound.startsWith("≥") ? value >= limit : value <= limit;
    const shown = figure(value, Number.isInteger(value) ? 0 : 2);
    return Number.isNaN(value) ? [] : [[claim, bound, shown, met ? "met" : "**missed**"]];
  });
  return rows.length ? markdown(["Target", "Bound", "Figure", ""], rows) : undefined;
}
