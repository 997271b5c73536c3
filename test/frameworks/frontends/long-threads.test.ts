import { AbstractAgent } from "@ag-ui/client";
import { from } from "rxjs";
import { describe, expect, it } from "vitest";
import { createThreads } from "../../../src/agents/ag-ui/index.ts";
import { createChat } from "../../../src/agents/ai-sdk/index.ts";
import { createHarness } from "../../../src/agents/index.ts";
import { memoryBucket } from "../../../src/bucket/memory/memory.ts";
import { localStore, STORES } from "../../agents/stores.ts";
import { listen } from "../../support/serve.ts";
import { createWorld, eventually, FRAMEWORKS, keysHolding, openTab, said, THREAD } from "./world.ts";

const WAYS = FRAMEWORKS.flatMap((framework) => STORES.map(([way, storeOn]) => [framework, way, storeOn]));

const questionsIn = (messages) => said(messages.filter(({ role }) => role === "user"));

/** A summary lists the questions that it covers, in angle brackets. */
const listQuestions = ({ messages, previous = "" }) => `${previous}<${questionsIn(messages)}>`;

const messageFor = (framework) => (id, role, text) =>
  framework === "AI SDK" ? { id, role, parts: [{ type: "text", text }] } : { id, role, content: text };

const turnsFor = (framework, count) =>
  Array.from({ length: count }, (_, n) => [
    messageFor(framework)(`q${n}`, "user", `q${n}`),
    messageFor(framework)(`a${n}`, "assistant", `a${n}`),
  ]).flat();

function showOnly(tab, messages) {
  if (tab.chat) tab.chat.messages = messages;
  else tab.agent.setMessages(messages);
}

describe.each(WAYS)("pages of %s, store %s", (framework, _, storeOn) => {
  it.concurrent("go backwards without a gap or a repeat, past entries that are no messages and new turns", async (context) => {
    const { a, b, session } = await createWorld(context, framework, { storeOn });
    const messages = turnsFor(framework, 40);
    await session.history().append(messages.toSpliced(70, 0, ...Array(30).fill({ note: true })));
    let loaded = await b.controls.load(THREAD, { last: 7 });
    expect(loaded).toEqual(messages.slice(-7));
    await (await a.load()).send("new");
    for (let page = loaded; page.length >= 7; loaded = [...page, ...loaded])
      page = await b.controls.load(THREAD, { last: 7, before: loaded[0].id });
    expect(loaded).toEqual(messages);
    expect(await b.controls.load(THREAD, { before: "a1" })).toEqual(messages.slice(0, 3));
    expect(await b.controls.load(THREAD, { last: 0 })).toEqual([]);
    await expect(b.controls.load(THREAD, { last: 5, before: "gone" })).rejects.toMatchObject({
      code: "history_changed",
    });
    await expect(b.controls.load(THREAD, { last: -1 })).rejects.toMatchObject({ code: "invalid_request" });
  });

  it.concurrent.for(["send", "regenerate", "edit"])(
    "let a page that holds only the end %s, and keep the rest",
    async (act, context) => {
      const { a, session, stored, script } = await createWorld(context, framework, { storeOn });
      const messages = turnsFor(framework, 5);
      await session.history().append(messages);
      const tab = await a.load();
      showOnly(tab, await a.controls.load(THREAD, { last: 2 }));
      if (act !== "edit") await tab[act]("new");
      else if (tab.chat) await tab.edit(0, "new");
      else {
        // This page gives the edit an id of its own.
        showOnly(tab, tab.messages().with(-2, { id: "edit", role: "user" }));
        await tab.edit(tab.messages().length - 2, "new");
      }
      expect((await stored()).slice(0, 8)).toEqual(messages.slice(0, 8));
      const end = { send: ["q4", "new"], regenerate: ["q4"], edit: ["new"] }[act];
      expect(questionsIn(script.prompts[0])).toEqual(["q0", "q1", "q2", "q3", ...end]);
    },
  );
});

describe.each(WAYS)("compaction of %s, store %s", (framework, _, storeOn) => {
  const test = (name, body, settings = {}) =>
    it.concurrent(name, async (context) => {
      const bucket = memoryBucket();
      const host = { summarize: listQuestions, parts: [] };
      const summarize = (part) => host.parts.push(part.messages) && host.summarize(part);
      const options = { compact: { threshold: 5, keep: 2, summarize, ...settings } };
      const world = await createWorld(context, framework, { storeOn, bucket, options });
      const tab = await world.a.load();
      const settled = (work) => work.then(() => Promise.all([world.a.controls.drain(), world.b.controls.drain()]));
      async function say(...words) {
        for (const word of words) await settled(tab.send(word));
      }
      const prompt = () => questionsIn(world.script.prompts.at(-1)).map((text) => text.split("\n").at(-1));
      await body({ ...world, bucket, host, tab, say, settled, prompt });
    });

  test("the model gets the summary and what follows, and the log and the page stay whole", async (world) => {
    await world.say("a", "b", "c");
    expect(world.prompt()).toEqual(["a", "b", "c"]);
    await world.say("d");
    expect(world.prompt()).toEqual(["<a,b>", "c", "d"]);
    await world.say("e", "f");
    expect(world.prompt()).toEqual(["<a,b><c,d>", "e", "f"]);
    const whole = said(await world.stored());
    expect([whole.length, said(world.tab.messages())]).toEqual([12, whole]);
    expect(said((await world.b.load()).messages())).toEqual(whole);
    expect(world.errors).toEqual([]);
  });

  test("a regeneration or an edit after its position keeps it, and a failed one leaves the page whole", async (world) => {
    await world.say("a", "b", "c");
    await world.settled(world.tab.regenerate());
    expect(world.prompt()).toEqual(["<a,b>", "c"]);
    await world.settled(world.tab.edit(4, "fail"));
    await world.settled(world.tab.regenerate());
    expect(world.prompt()).toEqual(["<a,b>", "fail"]);
    expect(questionsIn(world.tab.messages())).toEqual(["a", "b", "fail"]);
    expect(said(await world.stored()).slice(4)).toEqual(["fail", "Answer 5"]);
  });

  test("an edit, a switch or a redaction before its position drops it", async (world) => {
    const { say, prompt, tab, session, b } = world;
    await say("a", "b", "c");
    await world.settled(tab.edit(2, "x"));
    expect(prompt()).toEqual(["a", "x"]);
    await say("y");
    await b.controls.switchBranch(THREAD, (await b.controls.branches(THREAD, tab.messages()[2].id))[0]);
    await say("d");
    expect(prompt()).toEqual(["a", "b", "c", "d"]);
    expect(await keysHolding(world.bucket, "<a,b>")).not.toEqual([]);
    await session.history().splice({ ifVersion: (await session.history().read()).version, from: 0, remove: 2 });
    expect(await keysHolding(world.bucket, "<a,")).toEqual([]);
    await say("e");
    expect(prompt()).toEqual(["b", "c", "d", "e"]);
  });

  test("a tab from before its position undoes and repeats nothing", async (world) => {
    await world.say("a");
    const [first, stale, other] = [world.lastPost(), await world.b.load(), await world.b.load()];
    await world.say("b", "c");
    const before = await world.stored();
    await (await world.b.post(first)).text();
    await stale.regenerate();
    expect(stale.error()).toMatch(/history_changed/);
    expect([await world.stored(), world.script.answers]).toEqual([before, 3]);
    await other.send("d");
    expect(world.prompt()).toEqual(["<a,b>", "c", "d"]);
  });

  test("a fork has it, unless the fork ends before it", async ({ say, user }) => {
    await say("a", "b", "c");
    const summaryOf = async (at) => {
      await user.fork("t1", `fork-${at}`, { at });
      return (await user.session(`fork-${at}`).history().snapshot({ space: "haversack" })).values.summary?.value.text;
    };
    expect([await summaryOf(4), await summaryOf(2)]).toEqual(["<a,b>", undefined]);
  });

  test("a failure costs only the summary", async ({ host, say, prompt, errors, tab }) => {
    host.summarize = () => Promise.reject(new Error("No summary today."));
    await say("a", "b", "c");
    host.summarize = () => " ";
    await say("d");
    host.summarize = listQuestions;
    await say("e");
    expect([prompt(), tab.error()]).toEqual([["a", "b", "c", "d", "e"], undefined]);
    expect(errors.map(({ message }) => message)).toEqual(["No summary today.", expect.stringContaining("not empty")]);
    await say("f");
    expect(prompt()).toEqual(["<a,b><c,d>", "e", "f"]);
  });

  test("of two replicas that summarise at once, one stores its summary, also after later turns", async (world) => {
    const { host, a, b } = world;
    await world.say("a", "b");
    const gates = [];
    host.summarize = () => new Promise((resolve) => gates.push(resolve));
    await world.tab.send("c");
    await eventually(() => expect(gates).toHaveLength(1));
    await (await b.load()).send("d");
    await eventually(() => expect(gates).toHaveLength(2));
    host.summarize = () => "second";
    gates[0]("first");
    await a.controls.drain();
    gates[1]("second");
    await b.controls.drain();
    await world.say("e");
    expect([world.prompt(), world.errors]).toEqual([["first", "c", "d", "e"], []]);
  });

  test("a summary of what was redacted meanwhile is not stored", async ({ host, session, say, bucket }) => {
    host.summarize = async (part) => {
      const { version, entries } = await session.history().read();
      const redacted = JSON.parse(JSON.stringify(entries[0]).replace("secret", "gone"));
      await session.history().splice({ ifVersion: version, from: 0, remove: 1, entries: [redacted] });
      return listQuestions(part);
    };
    await say("secret", "b", "c");
    expect([host.parts.length, await keysHolding(bucket, "<secret")]).toEqual([1, []]);
  });

  test(
    "it cuts only before a user's message, so a call stays with its result",
    async ({ say, host, script, errors }) => {
      await say("save", "save", "save");
      expect(host.parts.map((part) => [part[0].role, questionsIn(part).length])).toEqual(Array(2).fill(["user", 1]));
      const roles = script.prompts.at(-1).flatMap(({ role }) => (role === "system" ? [] : [role]));
      expect([roles.join(" "), errors]).toEqual(["user user assistant tool assistant user assistant tool", []]);
    },
    { threshold: 1, keep: 0 },
  );

  test(
    "a backlog reaches the host in batches within the threshold, by the host's measure",
    async ({ session, say, host, prompt }) => {
      await session.history().append(turnsFor(framework, 6));
      await say("a", "b");
      expect(host.parts.map((part) => part.length)).toEqual([4, 4, 4]);
      expect(prompt()).toEqual(["<q0,q1><q2,q3><q4,q5>", "a", "b"]);
    },
    { threshold: 50, keep: undefined, measure: () => 10 },
  );
});

it.for([false, true])(
  "an AG-UI agent's snapshot on a compacted thread loses and repeats nothing; own memory: %s",
  async (remembers, context) => {
    const harness = createHarness({ store: localStore(memoryBucket()), tenant: "acme" });
    const memory = new Map();
    class Snapshotter extends AbstractAgent {
      run({ threadId, runId, messages }) {
        if (!remembers) memory.clear();
        for (const message of [...messages, { id: runId, role: "assistant", content: "ok" }])
          memory.set(message.id, message);
        const snapshot = { type: "MESSAGES_SNAPSHOT", messages: [...memory.values()] };
        return from([{ type: "RUN_STARTED", threadId, runId }, snapshot, { type: "RUN_FINISHED", threadId, runId }]);
      }
    }
    const compact = { threshold: 3, keep: 2, summarize: listQuestions };
    const threads = createThreads({ harness, compact, agent: () => new Snapshotter() });
    const serve = (request) =>
      threads[request.url.endsWith("connect") ? "connect" : "respond"](request, { user: "ann" });
    const { url, stop } = await listen(serve);
    context.onTestFinished(stop);
    const tab = await openTab("AG-UI", url);
    await tab.loaded;
    for (const word of "abcd") await tab.send(word).then(() => threads.drain());
    const whole = [..."abcd"].flatMap((word) => [word, "ok"]);
    expect([said(await threads.load(THREAD)), said(tab.messages())]).toEqual([whole, whole]);
    expect(await harness.open(THREAD).session().history().branches()).toEqual([]);

    showOnly(tab, [{ id: "unknown", role: "user" }]);
    await tab.edit(0, "x");
    expect([tab.error(), said(await threads.load(THREAD))]).toEqual([expect.stringMatching(/history_changed/), whole]);
  },
);

it.each([
  [{ summarize: listQuestions }, /compact.threshold/],
  [{ threshold: 4, keep: 4, summarize: listQuestions }, /compact.keep/],
  [{ threshold: 4 }, /compact.summarize/],
])("a compact option that cannot work is refused at once: %o", (compact, cause) => {
  const harness = createHarness({ store: localStore(memoryBucket()) });
  expect(() => createChat({ harness, agent: () => new ReadableStream(), compact })).toThrow(cause);
});
