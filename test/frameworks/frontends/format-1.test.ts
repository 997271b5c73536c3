import { AbstractAgent, HttpAgent } from "@ag-ui/client";
import { from } from "rxjs";
import { describe, expect, it } from "vitest";
import { createThreads } from "../../../src/agents/ag-ui/index.ts";
import { createChat } from "../../../src/agents/ai-sdk/index.ts";
import { createHarness } from "../../../src/agents/index.ts";
import { OVERWRITE } from "../../../src/bucket/bucket.ts";
import { memoryBucket } from "../../../src/bucket/memory/memory.ts";
import { toBytes } from "../../../src/contract/bytes.ts";
import { systemClock } from "../../../src/wire/clock.ts";
import { STORES } from "../../agents/stores.ts";
// Written once, by the release of format 1, while two of its runs were live. Never regenerate it.
import fixture from "../../fixtures/format-1-threads.json" with { type: "json" };
import { said } from "./world.ts";
import { answerTo } from "./yours.ts";

const LEASES_END = Math.max(
  ...[...JSON.stringify(fixture).matchAll(/until\\":(\d+)/g)].map(([, time]) => Number(time)),
);

/** The bucket as a replica finds it, by whose clock the two leases are `overdue` milliseconds past their end. */
async function open(storeOn, overdue = 3_600_000) {
  const bucket = memoryBucket();
  for (const [key, body] of Object.entries(fixture)) await bucket.put(key, toBytes(body), OVERWRITE);
  const slept = [];
  async function sleep(milliseconds, signal) {
    slept.push(milliseconds);
    if (signal) await systemClock.sleep(milliseconds, signal);
  }
  const clock = { ...systemClock, now: () => LEASES_END + overdue, sleep };
  const harness = createHarness({ store: storeOn(bucket), tenant: "acme", user: "ann", clock });
  const inputs = [];
  class Echo extends AbstractAgent {
    run(input) {
      inputs.push(input);
      return from(answerTo(input));
    }
  }
  const threads = createThreads({ harness, agent: () => new Echo() });
  const chat = createChat({ harness, agent: () => ReadableStream.from([{ type: "data-answer", data: 1 }]) });
  const client = (threadId, method) =>
    new HttpAgent({
      url: "http://127.0.0.1",
      threadId,
      fetch: (url, init) => threads[method](new Request(url, init), {}),
    });
  return {
    chat,
    threads,
    client,
    inputs,
    slept,
    user: harness.open({ session: "any" }).user,
    async reload(threadId) {
      const agent = client(threadId, "connect");
      await agent.runAgent();
      return agent;
    },
    send(id) {
      const body = JSON.stringify({
        id,
        messages: [{ id: "new", role: "user", parts: [{ type: "text", text: "new" }] }],
      });
      return chat.respond(
        new Request("http://127.0.0.1", { method: "POST", headers: { "Content-Type": "application/json" }, body }),
        {},
      );
    },
    /** The format of each head in the session. A replica of format 1 refuses any other. */
    async formats(session) {
      const { objects } = await bucket.list({ prefix: `tenants/acme/users/ann/sessions/${session}/history/` });
      const heads = objects.filter(({ key }) => key.endsWith("/head.jsonl"));
      const texts = await Promise.all(
        heads.map(async ({ key }) => new Response((await bucket.get(key)).stream()).text()),
      );
      return texts.map((text) => JSON.parse(text.split("\n")[0]).format);
    },
  };
}

async function namesIn(session) {
  return [...(await session.logs()).logs.map(({ name }) => name), ...(await session.states()).names];
}

describe.each(STORES)("a thread of format 1, %s", (_, storeOn) => {
  it("is left as it is by reading, and loses the log and the state of its runs with its next turn", async () => {
    const { chat, send, formats, user } = await open(storeOn);
    expect(said(await chat.load({ session: "chat-stopped" }))).toEqual(["two", "Half an"]);
    expect(await chat.status({ session: "chat-stopped" })).toEqual({ running: false });
    expect(await formats("chat-stopped")).toEqual([1, 1]);
    expect(await namesIn(user.session("chat-stopped"))).toEqual(["main", "run", "run-to-stop"]);

    await (await send("chat-stopped")).text();
    await chat.drain();
    expect(await chat.load({ session: "chat-stopped" })).toHaveLength(4);
    expect(await formats("chat-stopped")).toEqual([2, 2]);
    expect(await namesIn(user.session("chat-stopped"))).toEqual(["main"]);
  });

  it("keeps what a run that died in it had said, once, however many ask", async () => {
    const { chat } = await open(storeOn);
    const loads = await Promise.all([1, 2, 3].map(() => chat.load({ session: "chat-died" })));
    for (const messages of loads) expect(said(messages)).toEqual(["one", "First answer.", "two", "Half an"]);
    expect(await chat.status({ session: "chat-died" })).toEqual({ running: false, outcome: "failed" });
  });

  it("keeps its AG-UI state, with the changes of a run that died", async () => {
    const { reload, threads, user } = await open(storeOn);
    const { messages, state } = await reload("ag-ui-died");
    expect([said(messages), state]).toEqual([
      ["one", "First answer.", "two", "Half an"],
      { stops: ["Oslo", "Bergen"] },
    ]);
    await threads.drain();
    expect(await namesIn(user.session("ag-ui-died"))).toEqual(["main"]);
  });

  it.each(["ag-ui-waits", "a fork"])("keeps an open interrupt, which can be answered in %s", async (thread) => {
    const { reload, client, inputs, user } = await open(storeOn);
    await user.fork("ag-ui-waits", "a fork");
    expect((await reload(thread)).pendingInterrupts).toMatchObject([{ id: "i1" }]);
    await client(thread, "respond").runAgent({ resume: [{ interruptId: "i1", status: "resolved" }] });
    expect(inputs).toMatchObject([{ state: { stops: ["Oslo"] }, resume: [{ interruptId: "i1" }] }]);
    expect(await reload(thread)).toMatchObject({ pendingInterrupts: [], state: { stops: ["Oslo"] } });
  });

  it("gets no second run while a replica of format 1 holds it", async () => {
    const { chat, send, formats } = await open(storeOn, -5_000);
    expect(await (await send("chat-died")).json()).toMatchObject({ code: "run_in_progress" });
    expect(await chat.status({ session: "chat-died" })).toEqual({ running: true });
    expect(await formats("chat-died")).toEqual([1, 1]);
  });

  it("is watched for a renewal before a lease that has only just ended is taken", async () => {
    const { chat, slept } = await open(storeOn, 30_000);
    expect(await chat.load({ session: "chat-died" })).toHaveLength(4);
    expect(Math.max(...slept)).toBeGreaterThan(15_000 / 3);
  });

  it("leaves alone a log named run that the host has written to", async () => {
    const { chat, send, user } = await open(storeOn);
    const log = user.session("chat-stopped").history("run");
    await log.append([{ step: 1 }]);
    await (await send("chat-stopped")).text();
    await chat.drain();
    expect([(await chat.load({ session: "chat-stopped" })).length, (await log.read()).entries]).toEqual([
      4,
      [{ step: 1 }],
    ]);
  });
});
