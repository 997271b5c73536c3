import { HumanMessage } from "@langchain/core/messages";
import { Annotation, Command, MemorySaver, START, StateGraph } from "@langchain/langgraph";
import { emptyCheckpoint } from "@langchain/langgraph-checkpoint";
import { createMiddleware } from "langchain";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { createHarness } from "../../../src/agents/index.ts";
import { HaversackSaver } from "../../../src/agents/langgraph/index.ts";
import { memoryBucket } from "../../../src/bucket/memory/memory.ts";
import { intercept } from "../../../src/bucket/wrappers/intercept.ts";
import { localStore, STORES } from "../../agents/stores.ts";
import { useSite, WAYS } from "../../support/ways.ts";
import { deepAgent, say } from "./deep-agent.ts";
import { ALICE, all, around, counter, deltaList, review, saverOn, thread } from "./graphs.ts";

const META = { source: "loop", step: 0, parents: {} };

function put(saver, config, values, id = emptyCheckpoint().id) {
  const versions = Object.fromEntries(Object.keys(values).map((channel) => [channel, 1]));
  return saver.put(config, { ...emptyCheckpoint(), id, channel_values: values }, META, versions);
}

const valuesIn = async (saver, config = thread()) => (await saver.get(config))?.channel_values;

describe.each(WAYS)("a graph: $name", (way) => {
  const site = useSite(way);

  it.each(["async", "sync", "exit"])(
    "is interrupted on one replica and finishes on another (%s)",
    async (durability) => {
      const ran = [];
      const config = { ...thread(durability), durability };
      const replica = () => review(ran).compile({ checkpointer: saverOn(site.replica()) });
      const paused = await replica().invoke({ log: ["start"] }, config);
      expect(paused.__interrupt__).toMatchObject([{ value: "Publish?" }]);
      expect((await replica().getState(config)).next).toEqual(["approve"]);

      const { log } = await replica().invoke(new Command({ resume: "yes" }), config);
      expect(log).toEqual(["start", "draft", "yes", "research", "publish"]);
      expect(ran.toSorted()).toEqual(["draft", "prepare", "publish", "research"]);
    },
  );
});

describe.each(STORES)("the saver %s", (_, newStore) => {
  const replicas = (bucket = memoryBucket()) => [0, 1, 2].map(() => saverOn(newStore(bucket)));

  it.each(["async", "sync", "exit"])(
    "gives the history that MemorySaver does, forks included (%s)",
    async (durability) => {
      async function play([first, second, third]) {
        const on = (checkpointer) =>
          counter({ items: deltaList(4), itemAt: (n) => `item ${n}` }).compile({ checkpointer });
        const config = { ...thread(), durability };
        await on(first).invoke({ until: 6, document: "d".repeat(3000) }, config);
        await on(second).invoke({ until: 11 }, config);
        const history = await all(on(first).getStateHistory(config));
        const fork = await on(first).updateState(history[1].config, { items: ["edited"], until: 14 }, "count");
        await on(second).invoke(null, { configurable: { ...ALICE, ...fork.configurable }, durability });
        await on(first).updateState(history.at(-1).config, null, "__copy__");
        const states = await all(on(third).getStateHistory(config));
        return states.map(({ values, next, metadata }) => ({ values, next, step: metadata.step }));
      }
      const expected = await play(Array(3).fill(new MemorySaver()));
      expect(expected.some(({ values }) => values.items.includes("edited") && values.n === 14)).toBe(true);
      expect(await play(replicas())).toEqual(expected);
    },
  );

  it("loses nothing when two replicas run one thread at once", async () => {
    const [first, second, third] = replicas();
    const on = (checkpointer, name) =>
      counter({ items: deltaList(), itemAt: (n) => name + n }).compile({ checkpointer });
    const run = (saver, name) => on(saver, name).invoke({ n: 0, until: 20, document: name.repeat(5000) }, thread());
    const results = await Promise.all([run(first, "a"), run(second, "b")]);

    const states = await all(on(third, "").getStateHistory(thread()));
    expect(states).toHaveLength(2 * 23);
    const ends = states.filter(({ next }) => next.length === 0).map(({ values }) => values);
    expect(ends).toHaveLength(2);
    expect(ends).toEqual(expect.arrayContaining(results));
  });

  it("keeps two users' threads of one name apart, and lists only the user's own", async () => {
    const [saver] = replicas();
    const bob = { tenant: "acme", user: "bob" };
    await Promise.all([put(saver, thread(), { who: "alice" }), put(saver, thread("t1", bob), { who: "bob" })]);
    await put(saver, thread("t2"), { who: "alice again" });
    expect(await valuesIn(saver, thread("t1", bob))).toEqual({ who: "bob" });
    const listed = await all(saver.list({ configurable: ALICE }));
    expect(listed.map(({ checkpoint }) => checkpoint.channel_values.who).sort()).toEqual(["alice", "alice again"]);
  });

  it("takes the checkpoint committed last for the latest, though its replica's clock is behind", async () => {
    const [first, second, third] = replicas();
    const parent = await put(first, thread(), { n: 1 }, "9");
    await first.putWrites(parent, [["n", 2]], "task");
    const child = await put(second, parent, { n: 2 }, "1");
    expect(await valuesIn(third)).toEqual({ n: 2 });
    expect(await all(third.list(thread(), { before: child }))).toMatchObject([{ pendingWrites: [["task", "n", 2]] }]);
  });

  it("finds writes that came long before their checkpoint", async () => {
    const [first, second, third] = replicas();
    await first.putWrites({ configurable: { ...thread().configurable, checkpoint_id: "z" } }, [["n", 1]], "early");
    for (let n = 0; n < 20; n++) await put(second, thread(), { n });
    await put(second, thread(), {}, "z");
    expect((await third.getTuple(thread())).pendingWrites).toEqual([["early", "n", 1]]);
  });

  it("stays readable when another replica deletes the thread in mid-run", async () => {
    const bucket = memoryBucket();
    const [writer, reader] = replicas(bucket);
    const document = "d".repeat(5000);
    const parent = await put(writer, thread(), { document, n: 1 });
    await saverOn(newStore(bucket), ALICE).deleteThread("t1");
    await put(writer, parent, { document, n: 2 });
    expect(await valuesIn(reader)).toEqual({ document, n: 2 });
  });

  it.each([
    ["a new thread", { runs: 0 }],
    ["a thread that it continues", { runs: 1 }],
    ["a thread that it saves only at the end", { runs: 1, durability: "exit" }],
    ["the thread of its subgraph", { runs: 0, isNested: true }],
    ["a thread whose runs share a signal", { runs: 1, signal: new AbortController().signal }],
  ])("does not start %s again after a delete, though the next run does", async (_, { runs, isNested, ...options }) => {
    const bucket = memoryBucket();
    const session = newStore(bucket).user(ALICE).session("t1");
    const builder = new StateGraph(Annotation.Root({ deletes: Annotation<boolean> }))
      .addNode("work", async ({ deletes }) => {
        if (!deletes) return {};
        await vi.waitUntil(() => session.info());
        await session.delete();
        return { deletes: false };
      })
      .addEdge(START, "work");
    const outer = new StateGraph(Annotation.Root({ deletes: Annotation<boolean> }))
      .addNode("inner", builder.compile())
      .addEdge(START, "inner");
    const graph = (isNested ? outer : builder).compile({ checkpointer: saverOn(newStore(bucket)) });
    const config = { ...thread(), durability: "sync", ...options };
    if (runs) await graph.invoke({ deletes: false }, config);

    await expect(graph.invoke({ deletes: true }, config)).rejects.toMatchObject({
      code: expect.stringMatching(/^session_delet/),
    });
    expect(await session.info()).toBeNull();
    await graph.invoke({ deletes: false }, config);
    expect((await graph.getState(thread())).values).toEqual({ deletes: false });
  });

  it.each(["agent", "subagent"])("keeps a deep %s's file out of a thread that was deleted under it", async (who) => {
    const bucket = memoryBucket();
    const session = newStore(bucket).user(ALICE).session("t1");
    const deleting = createMiddleware({
      name: "deleting",
      wrapToolCall: (request, handle) => session.delete().then(() => handle(request)),
    });
    const task = who === "agent" ? [] : [["task", { description: "Write.", subagent_type: "general-purpose" }]];
    const script = [...task, ["write_file", { file_path: "/late.md", content: "late" }], "Written.", "Done."];
    const agent = deepAgent(newStore(bucket), script, { middleware: [deleting] });
    await expect(agent.invoke(say("Write."), { ...thread(), durability: "sync" })).rejects.toThrow(/deleted/);
    expect([await session.info(), await session.files.stat("late.md")]).toEqual([null, null]);
  });

  it("reports a thread that is deleted while it is listed", async () => {
    const saver = saverOn(newStore(), ALICE);
    for (let n = 0; n < 20; n++) await put(saver, thread(), { n });
    const listing = saver.list(thread());
    await listing.next();
    await saver.deleteThread("t1");
    await expect(all(listing)).rejects.toMatchObject({ code: "history_changed" });
  });

  it("returns messages, bytes, maps and odd names as they were given", async () => {
    const [writer, reader] = replicas();
    const values = Object.fromEntries([
      ["messages", [new HumanMessage({ id: "m1", content: "é\u0000😀\ud800" })]],
      ["bytes", Uint8Array.of(0, 255, 128)],
      ["map", new Map([[1, new Set(["a"])]])],
      ["nothing", undefined],
      ["constructor", 1],
    ]);
    const config = { configurable: { ...thread().configurable, checkpoint_ns: "node:é|".repeat(100) } };
    await writer.putWrites(await put(writer, config, values), [["constructor", 2]], "task");
    const [tuple] = await all(reader.list(thread()));
    expect(tuple.checkpoint.channel_values).toStrictEqual(values);
    expect(tuple).toMatchObject({
      config: { configurable: config.configurable },
      pendingWrites: [["task", "constructor", 2]],
    });
  });

  it("stores a state that is over the limits on an entry and on an append", async () => {
    const [writer, reader] = replicas();
    const document = "😀".repeat(4_500_000);
    await put(writer, await put(writer, thread(), { document }), { document, n: 2 });
    const values = await valuesIn(reader);
    expect([values.n, values.document === document]).toEqual([2, true]);
  });

  it("filters by nested metadata", async () => {
    const [saver] = replicas();
    for (const tags of [{ a: 1, b: [2] }, { a: 1 }])
      await saver.put(thread(), emptyCheckpoint(), { ...META, tags }, {});
    const found = await all(saver.list(thread(), { filter: { tags: { b: [2], a: 1 } } }));
    expect(found.map(({ metadata }) => metadata.tags)).toEqual([{ a: 1, b: [2] }]);
  });

  it("takes the user from withSession for the calls in which LangGraph passes none", async () => {
    const store = newStore();
    const harness = createHarness({ store });
    const checkpointer = new HaversackSaver(harness);
    const graph = around(counter({ pause: true })).compile({ checkpointer });
    await graph.invoke({ until: 2 }, thread());
    await store.user(ALICE).session("t1").files.write("a.md", "a");
    const advice = { code: "invalid_id", message: expect.stringContaining("withSession") };
    await expect(graph.getState(thread(), { subgraphs: true })).rejects.toMatchObject(advice);
    await expect(checkpointer.deleteThread("t1")).rejects.toMatchObject(advice);

    await harness.withSession({ ...ALICE, session: "t1" }, async () => {
      expect((await graph.getState(thread(), { subgraphs: true })).tasks[0].state.values.n).toBe(2);
      // Half an owner is never completed from the enclosing run.
      await expect(graph.getState(thread("t1", { tenant: "acme" }))).rejects.toMatchObject(advice);
      await checkpointer.deleteThread("t1");
    });
    expect(await store.user(ALICE).session("t1").files.stat("a.md")).toBeNull();
    expect(await checkpointer.getTuple(thread())).toBeUndefined();
  });
});

it("passes everything through the serialiser that it is given", async () => {
  const store = localStore();
  const scramble = (bytes) => bytes.map((byte) => byte ^ 0xff);
  const serde = {
    dumpsTyped: async (value) => ["json:xor", scramble(new TextEncoder().encode(JSON.stringify(value)))],
    loadsTyped: async (type, bytes) => type === "json:xor" && JSON.parse(new TextDecoder().decode(scramble(bytes))),
  };
  const replica = () => new HaversackSaver(createHarness({ store }), serde);
  await put(replica(), thread(), { word: "swordfish" });
  expect(await valuesIn(replica())).toEqual({ word: "swordfish" });
  const { entries } = await store.user(ALICE).session("t1").history("langgraph").raw.read();
  expect(entries).toEqual([expect.not.stringContaining("swordfish")]);
});

it("fails a run whose checkpoint cannot be stored, and serves the next", async () => {
  let refuse = true;
  const store = localStore(
    intercept(memoryBucket(), (call, send) =>
      refuse && call.method === "put" ? Promise.reject(new Error("Denied")) : send(),
    ),
  );
  const graph = counter().compile({ checkpointer: saverOn(store) });
  await expect(graph.invoke({ until: 3 }, thread())).rejects.toThrow("Denied");
  refuse = false;
  expect((await graph.invoke({ until: 3 }, thread())).n).toBe(3);
});

it("takes over from a commit that never answers", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const store = localStore();
  const hang = vi.fn(() => new Promise(() => {}));
  const session = { history: () => ({ raw: { read: hang } }) };
  const saver = saverOn({
    user: (caller) => (hang.mock.calls.length ? store.user(caller) : { session: () => session }),
  });
  const dropped = put(saver, thread(), { n: 1 });
  while (!hang.mock.calls.length) await new Promise((resume) => setTimeout(resume));
  vi.setSystemTime(Date.now() + 5000);
  await Promise.all([put(saver, thread(), { n: 2 }), dropped]);
  expect(await valuesIn(saver)).toEqual({ n: 2 });
});
