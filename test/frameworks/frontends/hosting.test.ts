import { describe, expect, it } from "vitest";
import { memoryBucket } from "../../../src/bucket/memory/memory.ts";
import { localStore, STORES } from "../../agents/stores.ts";
import { createScript } from "./script.ts";
import { createWorld, eventually, FRAMEWORKS, said, THREAD } from "./world.ts";

const WAYS = FRAMEWORKS.flatMap((framework) => STORES.map(([way, storeOn]) => [framework, way, storeOn]));
const markOf = (messages) => messages.at(-1).metadata?.haversack?.outcome;

describe.each(WAYS)("a host of %s, store %s", (framework, _, storeOn) => {
  const test = (name, body, { beforeTurn = undefined, onPrompt = undefined } = {}) =>
    it.concurrent(name, async (context) => {
      const [ends, bucket] = [[], memoryBucket()];
      const options = { beforeTurn, onTurnEnd: (end) => ends.push(end) };
      const world = await createWorld(context, framework, {
        storeOn,
        bucket,
        options,
        script: createScript({ onPrompt }),
      });
      const tab = await world.a.load();
      async function startSlow() {
        const sending = tab.send("slow");
        await eventually(() => expect(said(tab.messages()).at(-1)).toMatch(/^Answer \d$/));
        return { sending };
      }
      await body({ ...world, ends, tab, startSlow, user: localStore(bucket).user({ tenant: "acme", user: "ann" }) });
    });

  test(
    "refuses a turn before anything is stored or the model is asked",
    async ({ tab, session, script, a, ends }) => {
      await tab.send("no");
      expect(tab.error()).toContain("forbidden");
      const other = await a.load();
      await other.send("dear");
      expect(other.error()).toContain("Out of credit.");
      expect([await session.info(), script.prompts, ends]).toEqual([null, [], []]);
      await (await a.load()).send("fine");
      expect(script.prompts).toHaveLength(1);
    },
    {
      beforeTurn({ run, messages }) {
        const asked = said(messages).at(-1);
        return asked === "dear"
          ? new Response("Out of credit.", { status: 402 })
          : run.ids.user === "ann" && asked !== "no";
      },
    },
  );

  test("hears once of each turn's end, with its outcome and usage", async ({ tab, ends, a, b, lastPost }) => {
    await tab.send("save");
    await (await b.post(lastPost())).text();
    await tab.send("fail");
    await a.controls.drain();
    expect(ends.map(({ outcome }) => outcome)).toEqual(["finished", "failed"]);
    expect(ends[0]).toMatchObject({
      usage: { inputTokens: 2, outputTokens: 2, totalTokens: 4 },
      run: { ids: { session: "t1" } },
    });
    expect([said(ends[0].messages), ends[1].error.message]).toEqual([
      ["save", "Answer 1 to save."],
      expect.any(String),
    ]);
  });

  test(
    "hears of a model that throws, and the turn is marked until it is tried again",
    async ({ tab, errors, b, stored }) => {
      await tab.send("one");
      expect(errors).toMatchObject([{ message: expect.stringContaining("The model is down.") }]);
      const reloaded = await b.load();
      expect([said(reloaded.messages()), markOf(reloaded.messages())]).toEqual([["one"], "failed"]);
      await reloaded.send("two");
      expect(markOf(await stored())).toBeUndefined();
    },
    { onPrompt: (prompt) => said(prompt).includes("two") || Promise.reject(new Error("The model is down.")) },
  );

  test("sees a run's status on another replica, and a stopped reply is marked", async ({ b, startSlow, ends }) => {
    expect(await b.controls.status(THREAD)).toEqual({ running: false });
    const { sending } = await startSlow();
    expect(await b.controls.status(THREAD)).toEqual({ running: true });
    await b.controls.stop(THREAD);
    await sending;
    expect(await b.controls.status(THREAD)).toEqual({ running: false, outcome: "stopped" });
    expect([markOf((await b.load()).messages()), ends]).toMatchObject(["stopped", [{ outcome: "stopped" }]]);
  });

  test("drains a replica by waiting for its runs", async ({ a, tab, startSlow, script, stored, ends }) => {
    await startSlow();
    await tab.leave();
    const draining = a.controls.drain();
    setTimeout(script.open, 200);
    await draining;
    expect([said(await stored()), ends.length]).toEqual([["slow", "Answer 1 to slow."], 1]);
  });

  test("drains a replica by stopping what runs too long", async ({ a, b, startSlow, stored }) => {
    await startSlow();
    await a.controls.drain({ stopAfterMs: 50 });
    expect(await b.controls.status(THREAD)).toEqual({ running: false, outcome: "stopped" });
    expect(said(await stored())).toEqual(["slow", "Answer 1"]);
  });

  test("has its own log named run, and its own state and values", async ({ session, tab, stored }) => {
    await session.history("run").append([{ step: 1 }]);
    for (const name of ["run-to-stop", "ag-ui"]) await session.state(name).put("mine");
    await session.history().commit({ values: { lease: { value: "mine" } } });
    await tab.send("one");
    expect(said(await stored())).toEqual(["one", "Answer 1 to one."]);
    expect([(await session.history("run").read()).entries, await session.state("ag-ui").get()]).toMatchObject([
      [{ step: 1 }],
      { value: "mine" },
    ]);
    expect((await session.history().snapshot()).values).toEqual({
      lease: { value: "mine", version: expect.any(String) },
    });
  });

  test("may put anything into the thread's log, where it stays", async ({ session, b, stored }) => {
    const foreign = [null, { step: 1 }, "text", { id: "x", role: "assistant", parts: [null], toolCalls: [null] }];
    await (await b.load()).send("pay");
    await session.history().append(foreign);
    const tab = await b.load();
    await tab.approve();
    await tab.send("two");
    expect([tab.error(), said(tab.messages())]).toEqual([
      undefined,
      ["pay", "Answer 1 to pay.", "two", "Answer 2 to two."],
    ]);
    expect((await stored()).slice(2, 6)).toEqual(foreign);
  });

  test("forks a thread while a reply streams, and the fork is free", async ({
    user,
    b,
    startSlow,
    recorded,
    script,
  }) => {
    const { sending } = await startSlow();
    await recorded("Answer 1");
    await user.fork("t1", "t2");
    expect(await b.controls.status({ ...THREAD, session: "t2", threadId: "t2" })).toEqual({ running: false });
    const { values, journal } = await user.session("t2").history().snapshot({ space: "haversack" });
    expect([values, journal.count]).toEqual([{}, 0]);
    script.open();
    await sending;
  });

  test("ends a run by deleting its log", async ({ session, startSlow, tab, ends, a }) => {
    const { sending } = await startSlow();
    await session.history().delete();
    await sending;
    await a.controls.drain();
    expect([tab.error(), await session.history().stat()]).toEqual([expect.stringContaining("interrupted"), null]);
    expect(ends).toMatchObject([{ outcome: "failed" }]);
  });
});
