import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { beforeAll, expect, test, vi } from "vitest";
import { createClient } from "../../../src/client/index.ts";
import { DEFAULT_LIMITS } from "../../../src/contract/limits.ts";
import { BUNDLE } from "../../../src/wire/bundle.ts";
import { jsonLines, PATIENTLY, useFolder } from "../../cli/run.ts";

const MiB = 1024 * 1024;
const SESSIONS = ["a", "b", "c", "d", "e", "f"];

const folder = useFolder();
let server: Awaited<ReturnType<typeof folder.serve>>;

beforeAll(async () => {
  const [watcher, cli] = ["./watch-memory.ts", "../../../src/cli/main.ts"].map(
    (path) => new URL(path, import.meta.url),
  );
  const flags = ["--max-old-space-size=128", "--expose-gc", "--import", watcher.href];
  server = await folder.serve([], { command: [process.execPath, ...flags, fileURLToPath(cli)] });
});

interface Call {
  method?: string;
  path: string;
  body?: string | Blob;
  type?: string;
}

/** The status, and the limit's name if one refused the call. A 503 is repeated, as a client does. */
async function send(session: string, { method = "POST", path, body, type = "application/json" }: Call) {
  const headers = {
    Authorization: `Bearer ${server.token}`,
    "Content-Type": type,
    Accept: "application/json, text/event-stream",
  };
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(`${server.url}/v1/sessions/${session}${path}`, { method, headers, body });
    if (response.ok) return response.body?.pipeTo(new WritableStream()).then(() => "200");
    const { limit, code } = await response.json();
    if (!response.headers.has("Retry-After") || attempt === 10) return `${response.status} ${limit ?? code}`;
  }
}

async function peakMemory() {
  const all = () => jsonLines(server.stdout()).flatMap(({ peak }) => peak ?? []);
  const before = all().length;
  server.child.kill("SIGUSR2");
  await vi.waitUntil(() => all().length > before, PATIENTLY);
  return all()[before];
}

const fill = (unit: string, bytes: number) => unit.repeat(Math.floor(bytes / unit.length));
const objects = (bytes: number) => `[${fill("{},", bytes)}{}]`;
const wide = (bytes: number, unit = "x") => `€${fill(unit, bytes - 100)}`;
const lines = (path: string, body: string): Call => ({ path, body, type: "application/x-ndjson" });
const get = (path: string, query = {}): Call => ({ method: "GET", path: `${path}?${new URLSearchParams(query)}` });
const put = (name: string, body: string): Call => ({ method: "PUT", path: `/files/${name}`, body });
const edit = (name: string, edits: object[]): Call => ({ ...put(name, JSON.stringify({ edits })), method: "PATCH" });
const tool = (name: string): Call => ({
  path: "/mcp",
  body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: {} } }),
});
const swaps = (count: number, one: string, other: string) =>
  Array.from({ length: count }, (_, n) => ({
    oldText: n % 2 ? other : one,
    newText: n % 2 ? one : other,
    replaceAll: true,
  }));
const ids = (count: number) => Array.from({ length: count }, (_, id) => `{"id":${id}}\n`).join("");
const coinTosses = (count: number) =>
  Array.from({ length: count }, (_, n) => ((Math.sin(n) * 1e6) & 1 ? "a" : "b")).join("");

/** In order: a later case may use what an earlier one stored. */
const CASES: [name: string, call: () => Call, outcome: string][] = [
  ["an entry of 8 MiB of empty objects", () => lines("/history", objects(8 * MiB - 9)), "200"],
  ["a search through it", () => get("/history/search", { text: "é" }), "200"],
  ["a tool that shows it", () => tool("session_history"), "200"],
  ["a merge after it", () => lines("/history/merge", '{}\n{"id":"new"}'), "200"],
  [
    "a merge of such an entry",
    () => ({ path: "/history/merge?log=m", body: `{"entries":[${objects(8 * MiB - 9)}]}` }),
    "200",
  ],
  [
    "a state document of spaced objects",
    () => ({ method: "PUT", path: "/state/s", body: `[${fill("{ },\n", 8 * MiB - 9)}1]` }),
    "200",
  ],
  ["reading that document", () => get("/state/s"), "200"],
  ["16 MiB of tiny lines", () => lines("/history", fill("{}\n", 16 * MiB)), "400 appendEntries"],
  ["16 MiB of tiny elements", () => ({ path: "/history", body: objects(16 * MiB) }), "400 appendEntries"],
  ["16 MiB of blank lines", () => lines("/history", fill("\n", 16 * MiB)), "200"],
  ["16 MiB of opening brackets", () => ({ path: "/history", body: fill("[", 16 * MiB) }), "400 jsonDepth"],
  [
    "the most entries that a merge takes",
    () => lines("/history/merge?log=ids", `{}\n${ids(DEFAULT_LIMITS.appendEntries)}`),
    "200",
  ],
  ["16 MiB of wide entries", () => lines("/history/merge?log=wide", `{}\n${`"${wide(8 * MiB)}"\n`.repeat(2)}`), "200"],
  ["reading them", () => get("/history", { log: "wide" }), "200"],
  [
    "a long text that nearly matches them",
    () => get("/history/search", { log: "wide", text: `${fill("x", 500)}y${fill("x", 500)}` }),
    "200",
  ],
  ["a wide file of 16 MiB", () => put("wide", `<${wide(16 * MiB, "\u0001")}`), "200"],
  ["edits of it", () => edit("wide", [...swaps(2, "<", ">"), { append: "!" }]), "200"],
  ["too many edits of it", () => edit("wide", swaps(1000, "<", ">")), "400 editWork"],
  ["its lines", () => get("/lines/wide"), "200"],
  ["a search that shows it", () => get("/search", { pattern: "€" }), "200"],
  ["reading it in a batch", () => ({ path: "/batch/read", body: '{"paths":["wide"]}' }), "200"],
  [
    "a batch of 16 MiB",
    () => ({ path: "/batch/write", body: JSON.stringify({ files: [{ path: "b", content: wide(16 * MiB) }] }) }),
    "200",
  ],
  ["a file of 32 KiB", () => put("small", fill("a", 32 * 1024)), "200"],
  ["1,000 replacements of all of it", () => edit("small", swaps(1000, "a", "b")), "400 editWork"],
  [
    "edits that are 16 MiB of objects",
    () => ({ ...edit("small", []), body: `{"edits":${objects(16 * MiB)}}` }),
    "400 bodyValues",
  ],
  [
    "as many bad edits as a body may hold",
    () => edit("small", Array(DEFAULT_LIMITS.bodyValues - 2).fill({})),
    "400 invalid_request",
  ],
  [
    "a bundle that lists 16 MiB of objects",
    () => ({ path: "/batch/write", body: `${objects(16 * MiB)}\n`, type: BUNDLE }),
    "400 bodyValues",
  ],
  [
    "a pattern of a million instructions",
    () => get("/search", { pattern: `(?:${".?".repeat(500)}){1000}x` }),
    "400 patternSize",
  ],
  ["a file of coin tosses", () => put("tosses", `${coinTosses(20_000)}\n`.repeat(5)), "200"],
  ["a pattern that is slow on it", () => get("/search", { path: "tosses", pattern: "a[ab]{200}[^ab]" }), "200"],
];

test.each(CASES)("%s, alone and six at once", async (_, make, outcome) => {
  const made = make();
  const call = { ...made, body: made.body && new Blob([made.body]) };
  const statuses = new Set<number>();
  let isOver = false;
  async function checkHealth() {
    for (; !isOver; await sleep(50)) statuses.add((await fetch(`${server.url}/health`)).status);
  }
  async function load() {
    expect(await send("alone", call)).toBe(outcome);
    expect(await Promise.all(SESSIONS.map((session) => send(session, call)))).toEqual(SESSIONS.map(() => outcome));
  }
  const loading = load().finally(() => {
    isOver = true;
  });
  await Promise.all([checkHealth(), loading]);
  expect([...statuses]).toEqual([200]);
  // The heap's limit does not cover buffers, where a Worker's does. Node itself takes about 25 MiB of this.
  expect(await peakMemory()).toBeLessThan(150);
});

test("an import of a million tiny lines goes in parts that fit", async () => {
  const history = createClient(server).session("import").history();
  expect(await history.import("{}\n".repeat(1_000_000))).toMatchObject({ count: 1_000_000 });
});

test("twelve followers each get an entry of 8 MiB", async () => {
  const log = createClient(server).session("followed").history();
  await log.append([wide(8 * MiB)]);
  async function firstLength() {
    for await (const event of log.raw.follow({ after: "0" })) return "entry" in event && event.entry.length;
  }
  expect(new Set(await Promise.all(Array.from({ length: 12 }, firstLength)))).toEqual(new Set([8 * MiB - 97]));
  expect(await peakMemory()).toBeLessThan(150);
});
