import { describe, expect, it } from "vitest";
import { NO_RESULT } from "../../../src/agents/runs/protocol.ts";
import { recover } from "../../../src/agents/runs/thread/settle.ts";
import { memoryBucket } from "../../../src/bucket/memory/memory.ts";
import { intercept } from "../../../src/bucket/wrappers/intercept.ts";
import { HaversackError } from "../../../src/contract/errors.ts";
import { createStore } from "../../../src/store.ts";
import { systemClock } from "../../../src/wire/clock.ts";
import { localStore } from "../../agents/stores.ts";
import { throttled } from "../../support/throttled.ts";
import { createScript } from "./script.ts";
import { createWorld, eventually, FRAMEWORKS, keysHolding, results, said } from "./world.ts";

const never = new Promise(() => {});

/** Replica A reaches the bucket through `around`, and B directly. */
function withFaultyA(around) {
  const wrappers = [(bucket) => intercept(bucket, around), (bucket) => bucket];
  return (bucket) => localStore(wrappers.shift()(bucket));
}

/** Replica A's calls to the bucket wait from `freeze` until `thaw`. */
function freezableA() {
  const thawed = Promise.withResolvers<void>();
  let wait: Promise<void> | undefined;
  const storeOn = withFaultyA(async (_, send) => {
    await wait;
    return send();
  });
  function freeze() {
    wait = thawed.promise;
  }
  return { storeOn, freeze, thaw: thawed.resolve };
}

// CopilotKit's runner is the AG-UI adapter, so two frameworks cover all of the code.
describe.each(FRAMEWORKS.slice(0, 2))("runs of %s", (framework) => {
  it.concurrent("every token reaches the browser while the bucket answers nothing", async (context) => {
    const { storeOn, freeze, thaw } = freezableA();
    const onPrompt = async () => {
      await eventually(async () => expect(said(await world.stored())).toEqual(["50"]));
      await eventually(() => expect(world.answered()).toBe(world.posted()));
      freeze();
    };
    const world = await createWorld(context, framework, { storeOn, script: createScript({ onPrompt }) });
    const tab = await world.a.load();
    const sending = tab.send("50");
    const answer = `Answer 1 to 50.${".".repeat(50)}`;
    await eventually(() => expect(said(tab.messages())).toEqual(["50", answer]));
    expect(said(await world.stored())).toEqual(["50"]);
    thaw();
    await sending;
    expect(said(await world.stored())).toEqual(["50", answer]);
  });

  it.concurrent("recording 500 tokens stays within R2's rate, and leaves no copy of them", async (context) => {
    const { bucket, refused } = throttled(memoryBucket());
    const commits = [];
    const storeOn = withFaultyA((call, send) => {
      if (call.method === "put" && call.keys[0].includes("/history/")) commits.push(Date.now());
      return send();
    });
    const world = await createWorld(context, framework, { bucket, storeOn });
    const began = Date.now();
    await Promise.all([(await world.a.load()).send("500"), world.recorded("Answer 1")]);
    expect(commits.length).toBeGreaterThan(4);
    expect(commits.length).toBeLessThanOrEqual(4 + (Date.now() - began) / 200);
    expect(refused.filter((key) => key.includes("/history/"))).toEqual([]);
    expect(said(await world.stored())[1]).toHaveLength("Answer 1 to 500.".length + 500);
    await eventually(async () => expect(await keysHolding(bucket, '"delta"')).toEqual([]));
    expect((await world.session.logs()).logs.map(({ name }) => name)).toEqual(["main"]);
  });

  it.concurrent("of eight messages sent at once, each is refused or gets its own answer", async (context) => {
    const { a, b, stored } = await createWorld(context, framework);
    const tabs = await Promise.all(Array.from({ length: 8 }, (_, index) => (index % 2 ? a : b).load()));
    await Promise.all(tabs.map((tab, index) => tab.send(`${index + 1}`)));
    const texts = said(await stored());
    const accepted = tabs.flatMap((tab, index) => (tab.error() ? [] : `${index + 1}`));
    expect(accepted.length).toBeGreaterThan(0);
    for (const tab of tabs) expect(tab.error() ?? "run_in_progress").toContain("run_in_progress");
    expect(texts.filter((_, index) => index % 2 === 0).sort()).toEqual(accepted);
    for (let at = 0; at < texts.length; at += 2) expect(texts[at + 1]).toContain(`to ${texts[at]}.`);
  });

  it.concurrent("a holder that was taken for dead stores nothing when it wakes", async (context) => {
    const { storeOn, freeze, thaw } = freezableA();
    const world = await createWorld(context, framework, { storeOn, leaseOfA: 1_000 });
    const tab = await world.a.load();
    const sending = tab.send("slow");
    await world.recorded("Answer 1");
    freeze();
    world.script.open();
    await (await world.b.load()).send("next");
    thaw();
    await sending;
    expect(tab.error()).toContain("interrupted");
    expect(said(await world.stored())).toEqual(["slow", "Answer 1", "next", "Answer 2 to next."]);
  });

  /** Replica A's first write to the thread waits, from `stall` until `land`. */
  function stallingA() {
    const [stalled, landing] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    let stalls = false;
    const storeOn = withFaultyA(async (call, send) => {
      if (stalls && call.writes && call.keys[0].includes("/history/")) {
        stalls = false;
        stalled.resolve();
        await landing.promise;
      }
      return send();
    });
    function stall() {
      stalls = true;
      return stalled.promise;
    }
    return { storeOn, stall, land: landing.resolve };
  }

  it.concurrent("an edit whose commit stalls while another replica makes a turn stores nothing", async (context) => {
    const { storeOn, stall, land } = stallingA();
    const world = await createWorld(context, framework, { storeOn });
    const tab = await world.a.load();
    await tab.send("one");
    const [stalled, editing] = [stall(), tab.edit(0, "save")];
    await stalled;
    await (await world.b.load()).send("two");
    const before = await world.stored();
    land();
    await editing;
    expect([tab.error(), await world.stored()]).toEqual([expect.stringContaining("history_changed"), before]);
    expect([await world.session.history().branches(), await world.session.files.stat("plan.md")]).toEqual([[], null]);
  });

  it.concurrent("a run that has renewed its lease since it was taken for dead is left alone", async (context) => {
    const world = await createWorld(context, framework);
    const tab = await world.a.load();
    const sending = tab.send("slow");
    await world.recorded("Answer 1");
    await recover(world.context);
    world.script.open();
    await sending;
    expect([tab.error(), said(await world.stored())]).toEqual([undefined, ["slow", "Answer 1 to slow."]]);
  });

  it.concurrent("nothing is shown and no tool runs until the turn is stored", async (context) => {
    const { storeOn, stall, land } = stallingA();
    const script = createScript({ holds: [] });
    // Not a mock, whose calls are cleared whenever a test beside this one starts.
    const calls = [];
    script.tools.work.execute = () => calls[calls.push(world.stored().then(said)) - 1];
    const world = await createWorld(context, framework, { storeOn, script });
    const tab = await world.a.load();
    const [stalled, sending] = [stall(), tab.send("work")];
    await stalled;
    await systemClock.sleep(300);
    await eventually(() => expect(script.prompts).toHaveLength(framework === "AI SDK" ? 1 : 0));
    expect([tab.messages().length, calls]).toEqual([1, []]);
    land();
    await sending;
    expect(await Promise.all(calls)).toEqual([["work"]]);
  });

  it.concurrent("a model does not start before the turn is stored if its provider runs a tool", async (context) => {
    const { storeOn, stall, land } = stallingA();
    const script = createScript();
    script.tools.search = { ...script.tools.locate, type: "provider", id: "lab.search", args: {} };
    const world = await createWorld(context, framework, { storeOn, script });
    const tab = await world.a.load();
    const [stalled, sending] = [stall(), tab.send("one")];
    await stalled;
    await systemClock.sleep(300);
    expect(script.prompts).toEqual([]);
    land();
    await sending;
    expect(said(tab.messages())).toEqual(["one", "Answer 1 to one."]);
  });

  it.concurrent("a session that is deleted just before a tool writes stays deleted", async (context) => {
    async function onPrompt(prompt) {
      if (prompt.at(-1).role !== "user") return;
      await eventually(() => expect(world.answered()).toBe(world.posted()));
      await world.session.delete();
    }
    const world = await createWorld(context, framework, { script: createScript({ onPrompt }) });
    const tab = await world.a.load();
    await tab.send("save");
    await world.a.controls.drain();
    expect(tab.error()).toContain("interrupted");
    expect([await world.session.info(), await world.session.files.stat("plan.md")]).toEqual([null, null]);
  });

  it.concurrent("a quiet run renews its lease", async (context) => {
    const world = await createWorld(context, framework, { leaseOfA: 1_000 });
    const sending = (await world.a.load()).send("slow");
    await world.recorded("Answer 1");
    const until = async () => (await world.state()).lease.value.until;
    const first = await until();
    await eventually(async () => expect(await until()).toBeGreaterThan(first + 1_000));
    world.script.open();
    await sending;
  });

  it.concurrent("a follower that misses the end of the journal still gets the whole answer, once", async (context) => {
    const { storeOn, freeze, thaw } = freezableA();
    const world = await createWorld(context, framework, { storeOn });
    const sending = (await world.b.load()).send("slow");
    await world.recorded("Answer 1");
    const follower = await world.a.open();
    await eventually(() => expect(said(follower.messages())).toEqual(["slow", "Answer 1"]));
    freeze();
    world.script.open();
    await sending;
    await eventually(async () => expect(await world.state()).toMatchObject({ last: {}, journal: { count: 0 } }));
    thaw();
    await follower.loaded;
    expect(follower.messages()).toEqual(await world.stored());
    expect(said(follower.messages())).toEqual(["slow", "Answer 1 to slow."]);
  });

  it.concurrent("what the host redacts during a run stays redacted, and the answer is kept", async (context) => {
    const world = await createWorld(context, framework);
    const tab = await world.a.load();
    await tab.send("secret");
    const sending = tab.send("slow");
    await world.recorded("Answer 2");
    const history = world.session.history();
    await history.splice({ from: 0, remove: 2, ifVersion: (await history.read()).version });
    world.script.open();
    await sending;
    expect(said(await world.stored())).toEqual(["slow", "Answer 2 to slow."]);
  });

  it.concurrent("a message that was removed does not come back with a repeat of its request", async (context) => {
    const world = await createWorld(context, framework);
    await (await world.a.load()).send("secret");
    const history = world.session.history();
    await history.splice({ from: 0, ifVersion: (await history.read()).version });
    const response = await world.b.post(world.lastPost());
    expect([response.status, (await response.json()).code]).toEqual([409, "entry_removed"]);
    expect(await world.stored()).toEqual([]);
  });

  it.concurrent("a session that is deleted during a run stays deleted", async (context) => {
    const world = await createWorld(context, framework);
    const tab = await world.a.load();
    const sending = tab.send("slow");
    await world.recorded("Answer 1");
    await world.session.delete();
    world.script.open();
    await sending;
    expect(tab.error()).toContain("interrupted");
    expect(await world.session.info()).toBeNull();
  });

  it.concurrent("a reply too large to store fails its run, and does not block the thread", async (context) => {
    const storeOn = (bucket) => createStore({ bucket, limits: { entryBytes: 4_000 } });
    const script = createScript();
    script.tools.work.execute = async () => "x".repeat(5_000);
    const world = await createWorld(context, framework, { storeOn, script });
    const tab = await world.a.load();
    await tab.send("work");
    expect(tab.error()).toContain("interrupted");
    expect(world.errors).toMatchObject([{ code: "limit_exceeded" }]);
    await tab.send("next");
    expect(said(await world.stored()).at(-1)).toMatch(/to next\.$/);
  });

  it.concurrent("a bucket that refuses the user's message leaves the thread free", async (context) => {
    let refuses = true;
    const storeOn = withFaultyA(async (call, send) => {
      if (refuses && call.writes && call.keys[0].includes("/history/main/"))
        throw new HaversackError("misconfigured", "No access.");
      return send();
    });
    const world = await createWorld(context, framework, { storeOn });
    const tab = await world.a.load();
    await tab.send("one");
    expect(tab.error()).toBeDefined();
    expect([said(tab.messages()), await world.stored()]).toEqual([["one"], []]);
    refuses = false;
    await tab.regenerate();
    expect(said(await world.stored())).toEqual(["one", expect.stringMatching(/^Answer \d to one\.$/)]);
  });

  it("whichever write a replica dies at, an approved tool runs at most once and the thread goes on", async (context) => {
    /** False once the replica outlived its run. */
    async function dieAt(write) {
      let left = Number.POSITIVE_INFINITY;
      const storeOn = withFaultyA(async (call, send) => {
        if (left <= 0) return never;
        const answer = await send();
        return call.writes && --left <= 0 ? never : answer;
      });
      const world = await createWorld(context, framework, { storeOn, leaseOfA: 1_000 });
      await (await world.b.load()).send("pay");
      const [tab, other] = await Promise.all([world.a.load(), world.b.load()]);
      left = write;
      void tab.approve();
      const isClean = async () => world.script.payments && !(await world.state()).lease;
      await vi.waitUntil(async () => left <= 0 || (await isClean()), { timeout: 30_000 });

      await (await world.b.open()).loaded;
      await other.approve();
      await other.send("next");
      const stored = await world.stored();
      expect(other.error()).toBeUndefined();
      expect(results(stored)).toHaveLength(1);
      expect(world.script.payments).toBeOneOf(results(stored)[0] === NO_RESULT.interrupted ? [0, 1] : [1]);
      expect(said(stored).join("|")).toMatch(/^pay\|(Answer 1( to pay\.)?\|)?next\|Answer \d to next\.$/);
      return left <= 0;
    }
    const died = [];
    while (!died.includes(false)) {
      died.push(...(await Promise.all(Array.from({ length: 7 }, (_, index) => dieAt(died.length + index + 1)))));
    }
    expect(died.indexOf(false)).toBeGreaterThan(1);
  });
});
