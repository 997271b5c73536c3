import { describe, expect, it } from "vitest";
import { BucketFault } from "../../../src/bucket/bucket.ts";
import { memoryBucket } from "../../../src/bucket/memory/memory.ts";
import { intercept } from "../../../src/bucket/wrappers/intercept.ts";
import { sweep } from "../../../src/operations/sweep/sweep.ts";
import { systemClock } from "../../../src/wire/clock.ts";
import { STORES } from "../../agents/stores.ts";
import { createScript } from "./script.ts";
import { createWorld, eventually, FRAMEWORKS, keysHolding, said, THREAD } from "./world.ts";

const WAYS = FRAMEWORKS.flatMap((framework) => STORES.map(([way, storeOn]) => [framework, way, storeOn]));

const NOTHING_LEFT = { conflicts: [], skipped: [] };

describe.each(WAYS)("the files of %s, store %s", (framework, _, storeOn) => {
  const test = (name, body, { options = {}, ...settings } = {}) =>
    it.concurrent(name, async (context) => {
      const hooks = { model: (_prompt) => {}, bucket: (_call) => {} };
      const bucket = intercept(memoryBucket(), async (call, send) => Promise.resolve(hooks.bucket(call)).then(send));
      const script = createScript({ onPrompt: (prompt) => hooks.model(prompt) });
      const ends = [];
      const all = { onTurnEnd: (end) => ends.push(end), ...options };
      const world = await createWorld(context, framework, { storeOn, bucket, script, options: all, ...settings });
      await world.session.files.write("n.txt", "10");
      await body({
        ...world,
        bucket,
        hooks,
        ends,
        controls: world.b.controls,
        tab: await world.a.load(),
        text: async (path = "n.txt") => (await world.session.files.read(path))?.text(),
        idAt: async (index) => (await world.stored()).at(index).id,
        /** Does this in place of the model's answer to a tool's result. */
        afterTool(act) {
          hooks.model = (prompt) => prompt.at(-1).role === "tool" && act();
        },
      });
    });

  // These wait in real time, and for code that all frameworks share.
  const slowTest = framework === "AI SDK" ? test : () => {};

  test("a regeneration starts from the files as they were, and a switch brings each answer's files", async (world) => {
    const { tab, text, controls, idAt } = world;
    await tab.send("grow");
    await tab.regenerate();
    expect(await text()).toBe("100");
    await tab.send("grow");
    const long = await idAt(-1);
    await tab.edit(0, "save");
    const edited = await idAt(-1);
    expect([await text(), await text("plan.md")]).toEqual(["10", "Oslo"]);
    for (let times = 0; times < 2; times++) {
      expect(await controls.switchBranch(THREAD, long)).toMatchObject(NOTHING_LEFT);
      expect([await text(), await text("plan.md")]).toEqual(["1000", undefined]);
      await controls.switchBranch(THREAD, (await controls.branches(THREAD, await idAt(1)))[0]);
      expect(await text()).toBe("100");
      await controls.switchBranch(THREAD, edited);
      expect([await text(), await text("plan.md")]).toEqual(["10", "Oslo"]);
    }
    expect(world.errors).toEqual([]);
  });

  test("a rewind takes thread and files back, can be repeated, and can be taken back", async (world) => {
    const { tab, text, controls, idAt } = world;
    await tab.send("grow");
    await tab.send("grow");
    const [whole, reply] = [await controls.load(THREAD), await idAt(-1)];
    for (let times = 0; times < 2; times++) {
      const { messages, ...left } = await controls.rewind(THREAD, reply);
      expect([said(messages), left, await text()]).toEqual([
        ["grow", "Answer 1 to grow.", "grow"],
        NOTHING_LEFT,
        "100",
      ]);
    }
    expect([(await controls.rewind(THREAD, await idAt(0))).messages, await text()]).toEqual([[], "10"]);
    expect([(await controls.switchBranch(THREAD, reply)).messages, await text()]).toEqual([whole, "1000"]);
    await expect(controls.rewind(THREAD, "unknown")).rejects.toMatchObject({ code: "not_found" });
  });

  test("changes shows what a reply did, also from a branch, and the page sees no trace of the label", async (world) => {
    const { tab, controls, idAt } = world;
    await tab.send("grow");
    const reply = await idAt(-1);
    const changes = [{ path: "n.txt", kind: "modified", diff: expect.stringMatching(/^-10$.*^\+100$/ms) }];
    expect(await controls.changes(THREAD, reply)).toEqual({ changes });
    expect(await controls.changes(THREAD, await idAt(0))).toEqual({ changes: [] });
    expect(JSON.stringify((await world.b.load()).messages())).not.toContain("haversack");
    if (framework === "AI SDK") expect(await world.session.files.changes(reply)).toEqual({ changes });
    await tab.edit(0, "other");
    expect(await controls.changes(THREAD, reply)).toEqual({ changes });
    await expect(controls.changes(THREAD, reply, { cursor: "x" })).rejects.toMatchObject({ code: "invalid_cursor" });
  });

  test("what someone else has changed is left and named", async ({ tab, text, controls, idAt, session, ends }) => {
    await tab.send("grow");
    await tab.send("save");
    await session.files.write("plan.md", "Bergen");
    const files = { conflicts: ["plan.md"], skipped: [] };
    const reply = await idAt(-1);
    expect(await controls.rewind(THREAD, await idAt(0))).toEqual({ messages: [], ...files });
    expect([await text(), await text("plan.md")]).toEqual(["10", "Bergen"]);
    await controls.switchBranch(THREAD, reply);
    await tab.edit(0, "other");
    expect(await controls.status(THREAD)).toEqual({ running: false, outcome: "finished", files });
    await eventually(() => expect(ends[2]?.files).toEqual(files));
    await tab.send("more");
    expect(await controls.status(THREAD)).toEqual({ running: false, outcome: "finished" });
  });

  test("a regeneration that fails brings the old answer's files back", async (world) => {
    const { tab, text, hooks } = world;
    await tab.send("grow");
    const seen = [];
    hooks.model = async () => {
      await eventually(async () => expect(await text()).toBe("10"));
      seen.push(await text());
      throw new Error("The model is down.");
    };
    await tab.regenerate();
    expect([seen, await text(), said(await world.stored())]).toEqual([["10"], "100", ["grow", "Answer 1 to grow."]]);
  });

  test("a failed turn's changes are undone by its regeneration", async ({ tab, text, afterTool }) => {
    afterTool(() => Promise.reject(new Error("The model is down.")));
    await tab.send("grow");
    expect([await text(), tab.error()]).toEqual(["100", expect.any(String)]);
    afterTool(() => {});
    await tab.regenerate();
    expect([await text(), tab.error()]).toEqual(["100", undefined]);
  });

  test("a stopped turn's changes are undone by a rewind", async ({ tab, text, afterTool, controls, idAt }) => {
    afterTool(() => controls.stop(THREAD));
    await tab.send("grow");
    expect([await text(), (await controls.status(THREAD)).outcome]).toEqual(["100", "stopped"]);
    await controls.rewind(THREAD, await idAt(0));
    expect(await text()).toBe("10");
  });

  test("a turn that writes nothing costs nothing, also when it is regenerated", async ({ tab, hooks, stored }) => {
    const keys = [];
    hooks.bucket = (call) => keys.push(...call.keys);
    await tab.send("look");
    await tab.regenerate();
    expect(keys).toContainEqual(expect.stringContaining("files/n.txt"));
    expect(keys.filter((key) => key.includes("/versions/"))).toEqual([]);
    expect(JSON.stringify(await stored())).not.toContain("haversack");
  });

  slowTest("a rewind whose store fails is finished by the next request", async (world) => {
    const { tab, text, hooks, controls } = world;
    await tab.send("grow");
    hooks.bucket = ({ method, keys }) => {
      if (method === "list" && keys[0].includes("/versions/")) throw new BucketFault("throttled", "Not now.");
    };
    await expect(controls.rewind(THREAD, await world.idAt(0))).rejects.toMatchObject({ code: "unavailable" });
    expect([await world.stored(), await text()]).toEqual([[], "100"]);
    hooks.bucket = () => {};
    expect([await world.a.controls.load(THREAD), await text()]).toEqual([[], "10"]);
  });

  slowTest(
    "a turn waits for a rewind that is under way, however long that takes",
    async (world) => {
      const { tab, text, hooks, a, b } = world;
      await tab.send("grow");
      const [reached, gate] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
      const fresh = await b.load();
      hooks.bucket = ({ method, keys }) => {
        if (method !== "list" || !keys[0].includes("/versions/")) return;
        hooks.bucket = () => {};
        reached.resolve();
        return gate.promise;
      };
      const rewinding = a.controls.rewind(THREAD, await world.idAt(1));
      await reached.promise;
      const regenerating = fresh.regenerate();
      await new Promise((wake) => setTimeout(wake, 4_000));
      expect(world.script.answers).toBe(1);
      gate.resolve();
      await Promise.all([rewinding, regenerating]);
      expect([await text(), world.script.answers]).toEqual(["100", 2]);
    },
    { leaseOfA: 2_000 },
  );

  test("an erased branch takes the versions of its files along", async ({ tab, controls, idAt, bucket }) => {
    await tab.send("save");
    await tab.edit(0, "other");
    expect(await keysHolding(bucket, "Oslo")).toContainEqual(expect.stringContaining("/versions/"));
    await controls.eraseBranch(THREAD, (await controls.branches(THREAD, await idAt(0)))[0]);
    expect(await keysHolding(bucket, "Oslo")).toEqual([]);
  });

  slowTest(
    "a rewind that stalls past its lease is finished by another replica, and then does nothing more",
    async (world) => {
      const { tab, text, hooks, a, b } = world;
      await tab.send("grow");
      await tab.send("save");
      const [reached, gate] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
      let hasUndone = false;
      hooks.bucket = ({ writes, keys }) => {
        hasUndone ||= writes && keys[0].endsWith("files/plan.md");
        if (!hasUndone || !writes || !keys[0].includes("/history/")) return;
        hooks.bucket = () => {};
        reached.resolve();
        return gate.promise;
      };
      const rewinding = a.controls.rewind(THREAD, await world.idAt(0));
      await reached.promise;
      await (await b.load()).send("grow");
      gate.resolve();
      expect(said((await rewinding).messages)).toEqual(["grow", "Answer 3 to grow."]);
      expect([await text(), await text("plan.md")]).toEqual(["100", undefined]);
    },
    { leaseOfA: 2_000 },
  );

  test("changes that have expired are named, and block nothing", async ({ tab, text, controls, idAt, bucket }) => {
    await tab.send("grow");
    await sweep({ bucket, clock: { ...systemClock, now: () => Date.now() + 31 * 24 * 3_600_000 } });
    await expect(controls.changes(THREAD, await idAt(-1))).rejects.toMatchObject({ code: "versions_expired" });
    await tab.edit(0, "other");
    const files = { conflicts: [], skipped: [{ label: expect.any(String), code: "versions_expired" }] };
    expect([await controls.status(THREAD), await text()]).toEqual([
      { running: false, outcome: "finished", files },
      "100",
    ]);
  });

  test("a reply that went on after an approval is shown and undone as one", async (world) => {
    const { tab, text, controls, script, a } = world;
    const { execute } = script.tools.pay;
    const write = async (path) => (await a.harness.open().files()).write(path, "paid");
    // The AG-UI agent of these tests pays by itself.
    script.pay = () => write("receipt.md");
    script.tools.pay.execute = (...call) => write("receipt.md").then(() => execute(...call));
    world.hooks.model = (prompt) => prompt.at(-1).role === "user" && script.prompts.length === 1 && write("order.md");
    await tab.send("pay");
    await tab.approve();
    const [reply, paths] = [await world.idAt(-1), []];
    for (let page = { cursor: undefined }; paths.length === 0 || page.cursor; ) {
      page = await controls.changes(THREAD, reply, { limit: 1, cursor: page.cursor });
      paths.push(page.changes.map(({ path }) => path).join());
    }
    expect(paths.filter(Boolean).sort()).toEqual(["order.md", "receipt.md"]);
    await controls.rewind(THREAD, reply);
    expect([await text("order.md"), await text("receipt.md"), said(await world.stored())]).toEqual([
      undefined,
      undefined,
      ["pay"],
    ]);
  });

  test("a fork has the files of its position, and its own branches", async ({ tab, user, stored, controls, text }) => {
    await tab.send("save");
    const [first, at] = [(await stored()).at(-1).id, (await stored()).length];
    await tab.send("grow");
    await user.fork("t1", "t2", { at });
    const inFork = async (path) => (await user.session("t2").files.read(path))?.text();
    expect([await inFork("n.txt"), await inFork("plan.md")]).toEqual(["10", "Oslo"]);
    const fork = { ...THREAD, session: "t2", threadId: "t2" };
    expect(await controls.rewind(fork, first)).toMatchObject(NOTHING_LEFT);
    expect([await inFork("plan.md"), await text("plan.md")]).toEqual([undefined, "Oslo"]);
  });

  test("a rewind does not bring back a session that is deleted meanwhile", async (world) => {
    const { tab, hooks, session } = world;
    await tab.send("grow");
    hooks.bucket = ({ method, keys }) => {
      if (method !== "get" || !keys[0].includes("/versions/contents/")) return;
      hooks.bucket = () => {};
      return session.delete();
    };
    await world.controls.rewind(THREAD, await world.idAt(0)).catch((error) => expect(error.status).toBeLessThan(500));
    expect([await session.info(), await world.text()]).toEqual([null, undefined]);
  });

  test("the notebook is not tracked", async ({ tab, session }) => {
    await tab.send("note");
    await tab.edit(0, "other");
    expect(await (await session.notes.read("likes.md")).text()).toContain("Fjords");
  });

  test(
    "tracking can be turned off",
    async ({ tab, text, session }) => {
      await tab.send("grow");
      await tab.regenerate();
      expect([await text(), (await session.files.versions("n.txt")).versions]).toEqual(["1000", []]);
    },
    { options: { trackFiles: false } },
  );

  for (const [trackFiles, expected] of [
    [true, "1000"],
    ["shared", "100"],
  ])
    test(
      `with trackFiles ${trackFiles}, a regeneration leaves ${expected} in a shared workspace`,
      async ({ tab, user }) => {
        const shared = user.workspace("user", "desk");
        await shared.write("n.txt", "10");
        await tab.send("grow");
        await tab.regenerate();
        expect(await (await shared.read("n.txt")).text()).toBe(expected);
      },
      { options: { trackFiles }, harnessOptions: { files: ({ user }) => user.workspace("user", "desk") } },
    );
});
