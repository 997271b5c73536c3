import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { NO_RESULT } from "../../../src/agents/runs/protocol.ts";
import { memoryBucket } from "../../../src/bucket/memory/memory.ts";
import { STORES } from "../../agents/stores.ts";
import { SECRET } from "../../support/worker.ts";
import { createScript } from "./script.ts";
import { createWorld, eventually, FRAMEWORKS, openTab, results, said, startService } from "./world.ts";

const WAYS = FRAMEWORKS.flatMap((framework) => STORES.map(([way, storeOn]) => [framework, way, storeOn]));

describe.each(WAYS)("%s on two replicas, store %s", (framework, _, storeOn) => {
  const test = (name, body, holds?) =>
    it.concurrent(name, async (context) =>
      body(await createWorld(context, framework, { storeOn, script: createScript({ holds }) })),
    );

  test("a reload in mid-stream, on the other replica, ends with the whole answer, once", async (world) => {
    const first = await world.a.load();
    await first.send("hello");
    void first.send("slow");
    await eventually(() => expect(said(first.messages())).toContain("Answer 2"));
    await first.leave();

    const reloaded = await world.b.open();
    await eventually(() =>
      expect(said(reloaded.messages())).toEqual(["hello", "Answer 1 to hello.", "slow", "Answer 2"]),
    );
    world.script.open();
    await reloaded.loaded;
    expect(reloaded.error()).toBeUndefined();
    expect(said(reloaded.messages())).toEqual(["hello", "Answer 1 to hello.", "slow", "Answer 2 to slow."]);
    expect(reloaded.messages()).toEqual(await world.stored());
    expect(world.errors).toEqual([]);
  });

  test("a run goes on and is saved when the browser has left", async ({ a, script, stored }) => {
    const tab = await a.load();
    void tab.send("slow");
    await eventually(() => expect(said(tab.messages())).toContain("Answer 1"));
    await tab.leave();
    script.open();
    await eventually(async () => expect(said(await stored())).toEqual(["slow", "Answer 1 to slow."]));
  });

  test("a request that comes again, during its run or after it, gets the same answer", async (world) => {
    const tab = await world.a.load();
    const sending = tab.send("slow");
    await world.recorded("Answer 1");
    const request = world.lastPost();
    const during = await world.b.post(request);
    await eventually(() => expect(said(tab.messages())).toContain("Answer 1"));
    world.script.open();
    await sending;
    for (const response of [during, await world.b.post(request)]) expect(await response.text()).toContain("Answer 1");

    await tab.send("next");
    expect(said(await world.stored())).toEqual(["slow", "Answer 1 to slow.", "next", "Answer 2 to next."]);
  });

  test("an approval submitted at once from two tabs, and again later, runs its tool once", async (world) => {
    await (await world.a.load()).send("pay");
    const tabs = await Promise.all([world.a.load(), world.b.load(), world.b.load()]);
    expect(world.script.payments).toBe(0);
    await Promise.all([tabs[0].approve(), tabs[1].approve()]);
    await tabs[2].approve();

    expect(world.script.payments).toBe(1);
    for (const tab of tabs) {
      expect(tab.error()).toBeUndefined();
      expect(tab.messages()).toEqual(await world.stored());
    }
    await tabs[2].send("next");
    expect(said(await world.stored())).toEqual(["pay", "Answer 1 to pay.", "next", "Answer 2 to next."]);
    expect(results(await world.stored())).toHaveLength(1);
  });

  test("a denial stands when another tab approves afterwards", async ({ a, b, script, stored }) => {
    const tab = await a.load();
    await tab.send("pay");
    const other = await b.load();
    await tab.approve(false);
    await other.approve(true);
    expect(script.payments).toBe(0);
    expect(other.messages()).toMatchObject((await stored()).map(({ id }) => ({ id })));
    expect(said(other.messages())).toEqual(["pay", "Answer 1 to pay."]);
  });

  test(
    "a reload during an approved call shows the whole reply, once",
    async ({ a, b, script, stored }) => {
      const tab = await a.load();
      await tab.send("pay");
      void tab.approve();
      await eventually(() => expect(said(tab.messages())).toContain("Answer 1"));
      const reloaded = await b.open();
      await eventually(() => expect(said(reloaded.messages())).toContain("Answer 1"));
      script.open();
      await reloaded.loaded;
      expect(said(reloaded.messages())).toEqual(["pay", "Answer 1 to pay."]);
      expect(reloaded.messages()).toEqual(await stored());
    },
    ["pay"],
  );

  test("regenerate replaces the last answer, and an edit replaces all from its message on", async ({
    a,
    b,
    stored,
  }) => {
    await (await a.load()).send("one");
    const tab = await b.load();
    await tab.regenerate();
    expect(said(await stored())).toEqual(["one", "Answer 2 to one."]);
    await tab.send("two");
    await tab.edit(0, "uno");
    expect(said(await stored())).toEqual(["uno", "Answer 4 to uno."]);
    expect(tab.messages()).toEqual(await stored());
  });

  test("a stale tab adds its message, and undoes neither a regeneration nor a redaction", async (world) => {
    const tab = await world.a.load();
    await tab.send("secret");
    const stale = await world.b.load();
    await tab.regenerate();
    await tab.send("two");
    const history = world.session.history();
    const { entries, version } = await history.raw.read();
    await history.raw.splice({
      from: 0,
      remove: 1,
      entries: [entries[0].replace("secret", "gone")],
      ifVersion: version,
    });

    await stale.send("three");
    const expected = ["gone", "Answer 2 to secret.", "two", "Answer 3 to two.", "three", "Answer 4 to three."];
    expect(said(await world.stored())).toEqual(expected);
    expect(said(world.script.prompts.at(-1).filter(({ role }) => role !== "system"))).toEqual(expected.slice(0, -1));
    // AG-UI has a way to correct a tab, and the AI SDK has none.
    if (framework !== "AI SDK") expect(said(stale.messages())).toEqual(expected);
  });

  test("a stale tab cannot regenerate away the turns that it has not seen", async ({ a, b, stored }) => {
    const tab = await a.load();
    await tab.send("one");
    const stale = await b.load();
    await tab.send("two");
    await stale.regenerate();
    expect(stale.error()).toContain("history_changed");
    expect(said(await stored())).toEqual(["one", "Answer 1 to one.", "two", "Answer 2 to two."]);
  });

  test("a second message is refused while a run holds the thread, and is not stored", async (world) => {
    const [tab, other] = await Promise.all([world.a.load(), world.b.load()]);
    const sending = tab.send("slow");
    await world.recorded("Answer 1");
    await other.send("two");
    expect(other.error()).toMatch(framework === "CopilotKit" ? "THREAD_ALREADY_RUNNING" : "run_in_progress");
    world.script.open();
    await sending;
    expect(said(await world.stored())).toEqual(["slow", "Answer 1 to slow."]);
  });

  test("the other replica stops a run, which keeps what it had said", async ({ a, b, stored }) => {
    const tab = await a.load();
    const sending = tab.send("slow");
    await eventually(() => expect(said(tab.messages())).toContain("Answer 1"));
    const other = await b.open();
    await eventually(() => expect(said(other.messages())).toContain("Answer 1"));
    await other.stop();
    await Promise.all([sending, other.loaded]);
    expect([tab.error(), other.error()]).toEqual([undefined, undefined]);
    expect(tab.messages()).toEqual(await stored());
    await tab.send("next");
    expect(said(await stored())).toEqual(["slow", "Answer 1", "next", "Answer 2 to next."]);
  });

  test("a model that fails leaves what it had said, and the next turn works", async ({ a, stored }) => {
    const tab = await a.load();
    await tab.send("fail");
    expect(tab.error()).toBeDefined();
    await tab.send("next");
    expect(said(await stored())).toEqual(["fail", "Answer 1", "next", "Answer 2 to next."]);
  });

  test("a tool that runs in the browser is answered once, or closed if the user goes on", async ({ a, b, stored }) => {
    const tab = await a.load();
    await tab.send("locate");
    const other = await b.load();
    await tab.answerCall("Oslo");
    await other.answerCall("Bergen");
    await tab.send("locate");
    await tab.send("next");
    expect(results(await stored())).toEqual(["Oslo", NO_RESULT.skipped]);
    expect(said(await stored())).toEqual(["locate", "Answer 1 to locate.", "locate", "next", "Answer 2 to next."]);
  });

  test("another user sees nothing of the thread, its run or its files, and cannot stop it", async (world) => {
    const tab = await world.a.load();
    await tab.send("save");
    const sending = tab.send("slow");
    await world.recorded("Answer 2");

    const bob = await world.b.load("bob");
    expect(bob.messages()).toEqual([]);
    await bob.send("mine");
    await bob.stop();
    expect(said(bob.messages())).toEqual(["mine", "Answer 3 to mine."]);
    expect(JSON.stringify(world.script.prompts.at(-1))).not.toMatch(/slow|plan\.md/);
    expect((await world.state()).audience.value.stop).toBeUndefined();

    world.script.open();
    await sending;
    expect(said(await world.stored())).toEqual(["save", "Answer 1 to save.", "slow", "Answer 2 to slow."]);
    expect(await world.session.files.stat("plan.md")).toMatchObject({ size: 4 });
  });
});

it.concurrent.for(FRAMEWORKS)(
  "%s: after a replica is killed in a tool call, the call is closed and the next turn works",
  async (framework, context) => {
    const bucket = memoryBucket();
    const world = await createWorld(context, framework, { bucket });
    const flags = [framework, await startService(context, bucket), SECRET];
    const doomed = fork(join(import.meta.dirname, "doomed-replica.ts"), flags, { execArgv: [] });
    context.onTestFinished(() => void doomed.kill("SIGKILL"));
    const [url] = await once(doomed, "message");
    const tab = await openTab(framework, url);
    await tab.loaded;
    void tab.send("work");
    await world.recorded(framework === "AI SDK" ? "tool-input-available" : "TOOL_CALL_END");
    doomed.kill("SIGKILL");

    const reloaded = await world.b.load();
    expect(results(reloaded.messages())).toEqual([NO_RESULT.interrupted]);
    await reloaded.send("next");
    expect(reloaded.error()).toBeUndefined();
    expect(said(await world.stored())).toEqual(["work", "next", "Answer 1 to next."]);
    expect(results(await world.stored())).toEqual([NO_RESULT.interrupted]);
  },
);
