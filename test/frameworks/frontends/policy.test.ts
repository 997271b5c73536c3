import { ToolLoopAgent } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { expect, it } from "vitest";
import { agentSettings, createChat } from "../../../src/agents/ai-sdk/index.ts";
import { createHarness } from "../../../src/agents/index.ts";
import { OVERWRITE } from "../../../src/bucket/bucket.ts";
import { memoryBucket } from "../../../src/bucket/memory/memory.ts";
import { toBytes } from "../../../src/contract/bytes.ts";
import { createStore } from "../../../src/store.ts";
import { systemClock } from "../../../src/wire/clock.ts";
import fixture from "../../fixtures/format-1-threads.json" with { type: "json" };
import { MINUTE, SECOND, Time } from "../../simulation/rig/time.ts";
import { slow } from "../../support/slow.ts";
import { throttled } from "../../support/throttled.ts";
import { said } from "./world.ts";

const [READ_MS, WRITE_MS] = [80, 250];
const ids = { tenant: "acme", user: "ann", session: "t1" };
const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

/** Replicas on a link like R2's, in virtual time, and a model that says a word a second. */
function setUp() {
  const time = new Time();
  const clock = { ...systemClock, now: () => time.now, sleep: (ms, signal) => time.wait(ms, signal) };
  const { bucket } = throttled(memoryBucket({ clock }), clock);
  const store = () =>
    createStore({ bucket: slow(bucket, { latency: (call) => (call.writes ? WRITE_MS : READ_MS), clock }), clock });
  const model = { words: 3, startedAt: 0, endedAt: 0, file: false };
  const errors = [];

  async function* speak(signal: AbortSignal) {
    yield { type: "text-start", id: "t" };
    for (let word = 0; word < model.words && !signal.aborted; word++) {
      await time.wait(SECOND);
      yield { type: "text-delta", id: "t", delta: "word " };
    }
    yield { type: "text-end", id: "t" };
    if (model.file) yield { type: "file", mediaType: "image/png", data: { type: "data", data: "A".repeat(100_000) } };
    model.endedAt = time.now;
    yield { type: "finish", usage, finishReason: { unified: "stop" } };
  }

  let sent = 0;
  function replica() {
    const harness = createHarness({ store: store(), clock });
    async function doStream({ abortSignal }) {
      model.startedAt = time.now;
      return { stream: ReadableStream.from(speak(abortSignal)) };
    }
    const agent = new ToolLoopAgent({ model: new MockLanguageModelV4({ doStream }), ...agentSettings(harness) });
    const chat = createChat({ harness, agent, onError: (error) => void errors.push(error.code ?? error) });
    async function ask() {
      const messages = [{ id: `u${sent++}`, role: "user", parts: [{ type: "text", text: "Go on." }] }];
      const init = {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({ id: "t1", messages }),
      };
      const response = await chat.respond(new Request("http://127.0.0.1", init), ids);
      return { status: response.status, text: await response.text() };
    }
    const wordsSaved = async () => JSON.stringify((await chat.load(ids)).at(-1)).match(/word/g)?.length;
    return { ...chat, ask, wordsSaved };
  }
  return { time, model, errors, replica, tenant: store().tenant("acme"), run: (test) => time.run(test()) };
}

it("a turn waits as long with a quota and revocations as without, on a new instance and on a warm one", async () => {
  async function waits(hasPolicy: boolean) {
    const { time, model, replica, tenant, run } = setUp();
    const found = [];
    await run(async () => {
      await replica().ask();
      if (hasPolicy) await tenant.setPolicy({ quotaBytes: 1e9 }).then(() => tenant.revoke());
      const holder = replica();
      for (const pause of [MINUTE, SECOND, 2 * MINUTE]) {
        await time.wait(pause);
        const began = time.now;
        await holder.ask();
        found.push([model.startedAt - began, time.now - model.endedAt]);
      }
    });
    return found;
  }
  const [without, withPolicy] = [await waits(false), await waits(true)];
  expect(withPolicy).toEqual(without);
  expect(without.map(([before, after], turn) => before <= (turn ? 1 : 2) * READ_MS && after <= WRITE_MS)).toEqual([
    true,
    true,
    true,
  ]);
});

// A picture in the reply is an attachment, which is refused as a tool's file is.
it.each([
  { file: false, outcome: "finished", reported: [] },
  { file: true, outcome: "failed", reported: ["quota_exceeded"] },
])(
  "over quota the text of a turn under way is saved (with a picture: $file), and the next is refused",
  ({ file, outcome, reported }) => {
    const { time, model, replica, tenant, errors, run } = setUp();
    Object.assign(model, { words: 120, file });
    return run(async () => {
      const holder = replica();
      const asking = holder.ask();
      await time.wait(5 * SECOND).then(() => tenant.setPolicy({ quotaBytes: 0 }));
      await asking;
      expect([await holder.wordsSaved(), await holder.status(ids), errors]).toEqual([
        120,
        { running: false, outcome },
        reported,
      ]);
      for (const other of [holder, replica()]) {
        const { status, text } = await other.ask();
        expect([status, JSON.parse(text)]).toMatchObject([
          403,
          { code: "quota_exceeded", detail: expect.stringContaining("make room") },
        ]);
      }
      expect((await holder.load(ids)).length).toBe(2);
    });
  },
);

it("over quota a turn can still be stopped from another replica", () => {
  const { time, model, replica, tenant, run } = setUp();
  model.words = 600;
  return run(async () => {
    const asking = replica().ask();
    await time.wait(5 * SECOND).then(() => tenant.setPolicy({ quotaBytes: 0 }));
    expect(await replica().stop(ids)).toBe(true);
    await asking;
    expect(await replica().status(ids)).toEqual({ running: false, outcome: "stopped" });
  });
});

it("a suspension ends a turn within a minute, and what it has said is saved", () => {
  const { time, model, replica, tenant, errors, run } = setUp();
  model.words = 600;
  return run(async () => {
    const asking = replica().ask();
    await time.wait(5 * SECOND).then(() => tenant.setPolicy({ suspended: true }));
    const suspendedAt = time.now;
    await asking;
    expect(time.now - suspendedAt).toBeLessThan(MINUTE);
    expect([await replica().status(ids), errors]).toEqual([
      { running: false, outcome: "failed" },
      ["tenant_suspended"],
    ]);
    expect(await replica().wordsSaved()).toBeGreaterThan(4);
    expect(JSON.parse((await replica().ask()).text).code).toBe("tenant_suspended");
  });
});

it.each([{ quotaBytes: 0 }, { suspended: true }])(
  "with %o a thread in which a run of format 1 died can be read",
  async (policy) => {
    const bucket = memoryBucket();
    for (const [key, body] of Object.entries(fixture)) await bucket.put(key, toBytes(body), OVERWRITE);
    const store = createStore({ bucket });
    const clock = { ...systemClock, now: () => Date.UTC(2100, 0) };
    const chat = createChat({ harness: createHarness({ store, clock }), agent: () => ReadableStream.from([]) });
    const load = async () => said(await chat.load({ ...ids, session: "chat-died" }));
    await store.tenant("acme").setPolicy(policy);
    expect(await load()).toEqual(["one", "First answer.", "two"]);
    await store.tenant("acme").deletePolicy();
    expect(await load()).toEqual(["one", "First answer.", "two", "Half an"]);
  },
);
