import { RunState, run } from "@openai/agents-core";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents-core/testing";
import { describe, expect, it, vi } from "vitest";
import { createHarness } from "../../src/agents/index.ts";
import { agentSession } from "../../src/agents/openai-agents/index.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { agentOn, obedientModel, orders } from "./obedient-model.ts";
import { localStore, STORES } from "./stores.ts";

const ids = { tenant: "acme", user: "ann", session: "s1" };
const said = (content) => ({ role: "user", content });
const write = ["file_access_write", { file_name: "a.md", content: "A" }];
const read = ["file_access_read", { file_name: "a.md" }];
const typesIn = async (session) => (await session.getItems()).map((item) => item.role ?? item.type);

describe("an agent's run", () => {
  it("streams inside withSession, and is saved", async () => {
    const harness = createHarness({ store: localStore() });
    const model = new ScriptedModel([[functionCall(...write, { callId: "c1" })], [assistantMessage("Written.")]]);
    const agent = agentOn(harness, model);
    await harness.withSession(ids, async () => {
      await (await run(agent, "Write.", { session: agentSession(harness), stream: true })).completed;
    });
    expect(await typesIn(agentSession(harness, ids))).toEqual([
      "user",
      "function_call",
      "function_call_result",
      "assistant",
    ]);
    expect(await harness.open(ids).session().files.stat("a.md")).toMatchObject({ size: 1 });
  });

  it("fails without a session id, before the model is asked", async () => {
    const asked = vi.fn();
    const harness = createHarness({ store: localStore() });
    await expect(run(agentOn(harness, obedientModel(asked)), orders(write))).rejects.toThrow("no session id");
    expect(asked).not.toHaveBeenCalled();
    const plain = agentOn(harness).clone({ instructions: "Be brief." });
    await expect(run(plain, orders(write))).rejects.toThrow("no session id");
  });

  it("goes on after a call with broken arguments or a storage refusal", async () => {
    const agent = agentOn(createHarness({ store: localStore() }));
    const reply = async (call) => (await run(agent, orders(call), { context: ids })).finalOutput;
    expect(await reply(["file_access_read", '{"file_name'])).toMatch(/JSON/);
    expect(await reply(read)).toContain("not_found");
  });

  it("calls the workspace factory once, even when runs share a context object", async () => {
    const files = vi.fn((run) => run.session().files);
    const agent = agentOn(createHarness({ store: localStore(), files }));
    for (const runs of [1, 2]) {
      await run(agent, orders(write, read), { context: ids });
      expect(files).toHaveBeenCalledTimes(runs);
    }
  });

  it("keeps its tool calls, by a transaction, when a guardrail blocks the answer", async () => {
    const harness = createHarness({ store: localStore() });
    const guardrail = { name: "no", execute: async () => ({ tripwireTriggered: true, outputInfo: null }) };
    const agent = agentOn(harness).clone({ outputGuardrails: [guardrail] });
    const session = agentSession(harness, ids);
    const transaction = vi.spyOn(session, "applyHistoryTransaction");
    await expect(run(agent, orders(write), { context: ids, session })).rejects.toThrow(/guardrail/i);
    expect(transaction).toHaveBeenCalledOnce();
    expect(await typesIn(session)).toEqual(["user", "function_call", "function_call_result"]);
  });

  it("gives the model a window, and keeps the whole history", async () => {
    const harness = createHarness({ store: localStore() });
    const asked = vi.fn();
    const agent = agentOn(harness, obedientModel(asked));
    const turn = (input) => run(agent, input, { context: ids, session: agentSession(harness, ids, { last: 2 }) });
    await turn(orders(write));
    await turn(orders());
    expect(asked.mock.lastCall[0].input.map((item) => item.role)).toEqual(["user", "assistant", "user"]);
    expect(await agentSession(harness, ids).getItems()).toHaveLength(6);
  });
});

describe.each(STORES)("%s", (_, storeOn) => {
  const replicaOn = (bucket) => agentSession(createHarness({ store: storeOn(bucket) }), ids);

  it("a write waits for approval, which another replica can give from a state that holds no token", async () => {
    const bucket = memoryBucket();
    const [a, b] = [1, 2].map(() => createHarness({ store: storeOn(bucket), approval: { write: true } }));
    const paused = await run(agentOn(a), orders(write, read), { context: ids, session: agentSession(a, ids) });
    expect(await b.open(ids).session().files.stat("a.md")).toBeNull();
    expect(JSON.parse(paused.state.toString()).context.context).toEqual(ids);

    const agent = agentOn(b);
    const state = await RunState.fromString(agent, paused.state.toString());
    state.approve(state.getInterruptions()[0]);
    expect((await run(agent, state, { session: agentSession(b, ids) })).finalOutput).toBe("A");
    const pair = ["function_call", "function_call_result"];
    expect(await typesIn(agentSession(a, ids))).toEqual(["user", ...pair, ...pair, "assistant"]);
  });

  it("a session adds, limits, pops and clears", async () => {
    const session = replicaOn(memoryBucket());
    expect(await session.popItem()).toBeUndefined();
    await session.addItems(["a", "b", "c"].map(said));
    expect([await session.getItems(0), await session.getItems(1)]).toEqual([[], [said("c")]]);
    expect(await session.popItem()).toEqual(said("c"));
    expect(await session.getItems()).toEqual(["a", "b"].map(said));
    await session.clearSession();
    expect(await session.getItems()).toEqual([]);
  });

  it("replicas that pop at once each get another item", async () => {
    const bucket = memoryBucket();
    await replicaOn(bucket).addItems([..."abcd"].map(said));
    const popped = await Promise.all([1, 2, 3].map(() => replicaOn(bucket).popItem()));
    expect(popped.map((item) => item.content).sort()).toEqual([..."bcd"]);
  });

  it("bytes in an item are stored as base64", async () => {
    const session = replicaOn(memoryBucket());
    const result = (data) => ({
      type: "function_call_result",
      callId: "c",
      output: { type: "image", image: { data } },
    });
    await session.addItems([result(Buffer.from([0, 255])), result(new Uint8Array([0, 255]))]);
    await session.addItems([result(new Uint8Array([0, 255]).buffer)]);
    expect(await session.getItems()).toEqual([result("AP8="), result("AP8="), result("AP8=")]);
  });

  it("the runner is not given entries that are no items", async () => {
    const session = replicaOn(memoryBucket());
    const foreign = [null, 1, { step: 1 }, { type: "turn/start" }, { id: "u1", role: "user", parts: [] }];
    await session.addItems([said("a"), ...foreign, said("b")]);
    expect(await session.getItems()).toEqual([said("a"), said("b")]);
  });

  describe("a transaction", () => {
    const append = (...texts) => ({ type: "append_items", items: texts.map(said) });
    const replace = (from, to) => ({
      type: "replace_suffix",
      expectedSuffix: [...from].map((content) => ({ content, role: "user" })),
      replacement: [...to].map(said),
    });

    async function historyOf(texts) {
      const bucket = memoryBucket();
      await replicaOn(bucket).addItems([...texts].map(said));
      return {
        apply: (operationId, transaction) => replicaOn(bucket).applyHistoryTransaction({ operationId, transaction }),
        text: async () => (await replicaOn(bucket).getItems()).map((item) => item.content).join(""),
        clear: () => replicaOn(bucket).clearSession(),
      };
    }

    it.each([
      [append("c"), "abc"],
      [replace("b", "xy"), "axy"],
      [replace("b", "bb"), "abb"],
      [replace("ab", ""), ""],
      [replace("", "c"), "abc"],
    ])("%j is applied once, however often and late it is repeated", async (transaction, after) => {
      const { apply, text } = await historyOf("ab");
      await Promise.all([apply("op 1 ✓", transaction), apply("op 1 ✓", transaction)]);
      await apply("op 1 ✓", transaction);
      await apply("op 2", append("z"));
      await apply("op 1 ✓", transaction);
      expect(await text()).toBe(`${after}z`);
    });

    it("fails and changes nothing if its suffix differs or its id was used for another", async () => {
      const { apply, text } = await historyOf("ab");
      await expect(apply("op", replace("a", "x"))).rejects.toThrow("expectedSuffix");
      await expect(apply("op", replace("zab", "x"))).rejects.toThrow("expectedSuffix");
      await apply("op", replace("b", "c"));
      await expect(apply("op", replace("c", "d"))).rejects.toMatchObject({ code: "idempotency_mismatch" });
      await expect(apply("op", append("d"))).rejects.toMatchObject({ code: "idempotency_mismatch" });
      expect(await text()).toBe("ac");
    });

    it("fails on an empty history that lacks its suffix", async () => {
      await expect((await historyOf("")).apply("op", replace("a", "x"))).rejects.toThrow("expectedSuffix");
    });

    it("may reuse an id once the session is cleared", async () => {
      const { apply, text, clear } = await historyOf("");
      await apply("op", append("a"));
      await clear();
      await apply("op", append("b"));
      expect(await text()).toBe("b");
    });
  });
});
