import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { run } from "@openai/agents-core";
import { build } from "esbuild";
import { expect, it, onTestFinished, vi } from "vitest";
import { createHarness } from "../../src/agents/index.ts";
import { agentSession } from "../../src/agents/openai-agents/index.ts";
import { diskBucket } from "../../src/bucket/disk/disk.ts";
import { createStore } from "../../src/store.ts";
import { systemClock } from "../../src/wire/clock.ts";
import { meter } from "../support/meter.ts";
import { agentOn, obedientModel, orders } from "./obedient-model.ts";
import { localStore, STORES } from "./stores.ts";

const ids = { tenant: "acme", user: "ann", session: "s1" };
const script = (name) => join(import.meta.dirname, name);
const turn = (agent, harness, context, input, options?) =>
  run(agent, input, { context, session: agentSession(harness, context, options) });

it.each(STORES)("one agent serves 100 interleaved sessions %s, whose ids repeat", async (_, storeOn) => {
  const harness = createHarness({ store: storeOn() });
  const agent = agentOn(harness);
  const callers = Array.from({ length: 100 }, (_, n) => ({
    tenant: `t${n % 4}`,
    user: `u${n % 5}`,
    session: `s${Math.floor(n / 20)}`,
  }));
  // Half name their session in the context, half by withSession.
  const serve = (caller, n, input) =>
    n % 2
      ? turn(agent, harness, caller, input)
      : harness.withSession(caller, () => run(agent, input, { session: agentSession(harness) }));
  const write = (n) => orders(["file_access_write", { file_name: "notes.md", content: `mine: ${n}` }]);
  const read = orders(["file_access_read", { file_name: "notes.md" }]);

  await Promise.all(callers.map((caller, n) => serve(caller, n, write(n))));
  const results = await Promise.all(callers.map((caller, n) => serve(caller, n, read)));
  for (const [n, { finalOutput, history }] of results.entries()) {
    expect(finalOutput).toBe(`mine: ${n}`);
    expect(history.filter((item) => item.role === "user").map((item) => item.content)).toEqual([write(n), read]);
  }
});

it("memory does not grow over 10,000 sessions", { timeout: 400_000 }, async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ["--expose-gc", script("many-sessions.ts")]);
  const heaps = stdout.trim().split("\n").map(Number);
  expect(heaps).toHaveLength(5);
  // Less than one small object for each of the last 8,000 sessions.
  expect((heaps[4] - heaps[0]) / 8000).toBeLessThan(100);
});

it("a conversation goes on with its files, notebook and history after its replica is killed", async () => {
  const folder = await mkdtemp(join(tmpdir(), "haversack-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  const a = spawn(process.execPath, [script("doomed-replica.ts"), folder], { stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(a, "exit");
  a.stdout.once("data", () => a.kill("SIGKILL"));
  expect(await ended).toEqual([null, "SIGKILL"]);

  const asked = vi.fn();
  const b = createHarness({ store: localStore(diskBucket(folder)) });
  const agent = agentOn(b, obedientModel(asked));
  const reply = async (...call) => (await turn(agent, b, ids, orders(call))).finalOutput;
  expect(await reply("file_access_read", { file_name: "trip.md" })).toBe("Oslo");
  expect(await reply("file_memory_read", { file_name: "seat.md" })).toBe("window");
  const { systemInstructions, input } = asked.mock.calls[0][0];
  expect(systemInstructions).toContain('- seat.md: "Seat wish"');
  const pair = ["function_call", "function_call_result"];
  expect(input.map((item) => item.role ?? item.type)).toEqual(["user", ...pair, ...pair, "assistant", "user"]);
});

// The budgets are those of the load, cold or warm, and of a warm append. Only a cold turn takes one more.
it.each([
  { ring: 1, last: 50, cold: 2 + 1 },
  { ring: 6, last: 50, cold: 3 + 1 },
  { ring: 1, last: undefined, cold: 3 + 1 },
  { ring: 6, last: undefined, cold: 4 + 1 },
])("a turn on 1,000 entries costs one round trip over the budgets at most: %j", async ({ ring, last, cold }) => {
  const { bucket, waitUntil, measure } = meter();
  // A person takes a while to answer, so every turn also has to touch the session's record.
  let waited = 0;
  const clock = { ...systemClock, now: () => Date.now() + waited };
  const replica = () => createHarness({ store: createStore({ bucket, waitUntil, ring, clock }) });
  const first = replica();
  const messages = Array(1000).fill({ role: "user", content: "x".repeat(1000) });
  await agentSession(first, ids).addItems(messages);
  await turn(
    agentOn(first),
    first,
    ids,
    orders(["file_memory_write", { file_name: "a", content: "", description: "A" }]),
  );

  const harness = replica();
  async function cost() {
    waited += 20_000;
    return (await measure(() => turn(agentOn(harness), harness, ids, orders(), { last }))).roundTrips;
  }
  expect(await cost()).toBeLessThanOrEqual(cold + 1);
  expect(await cost()).toBe(1 + 1);
});

it.each(["client", "agents"])("importing haversack/%s loads no framework, MCP or S3 SDK", async (entry) => {
  const options = { bundle: true, write: false, metafile: true, platform: "node" } as const;
  const { metafile } = await build({ ...options, entryPoints: [`src/${entry}/index.ts`] });
  const heavy = /node_modules\/(@openai|@aws-sdk|@modelcontextprotocol|@langchain|@ag-ui|ai)\//;
  expect(Object.keys(metafile.inputs).filter((path) => heavy.test(path))).toEqual([]);
});
