import { describe, expect, it } from "vitest";
import { memoryBucket } from "../../../src/bucket/memory/memory.ts";
import { STORES } from "../../agents/stores.ts";
import { createScript } from "./script.ts";
import { createWorld, eventually, FRAMEWORKS, keysHolding, said, THREAD } from "./world.ts";

const WAYS = FRAMEWORKS.flatMap((framework) => STORES.map(([way, storeOn]) => [framework, way, storeOn]));

describe.each(WAYS)("branches of %s, store %s", (framework, _, storeOn) => {
  const test = (name, body) =>
    it.concurrent(name, async (context) => {
      const bucket = memoryBucket();
      const model = { before: () => {} };
      const script = createScript({ onPrompt: () => model.before() });
      const world = await createWorld(context, framework, { storeOn, bucket, script });
      const { controls } = world.b;
      await body({
        ...world,
        bucket,
        model,
        controls,
        tab: await world.a.load(),
        alternativesAt: async (index) => controls.branches(THREAD, (await world.stored()).at(index).id),
        textsOf: async (id) => said((await controls.switchBranch(THREAD, id)).messages),
      });
    });

  test("each regeneration is kept, oldest first, under an id that does not change", async (world) => {
    const { tab, controls, alternativesAt, textsOf } = world;
    await tab.send("one");
    await tab.regenerate();
    await tab.regenerate();
    const ids = await alternativesAt(1);
    expect(ids).toHaveLength(3);
    for (const index of [0, 2, 1]) {
      expect(await textsOf(ids[index])).toEqual(["one", `Answer ${index + 1} to one.`]);
      for (const id of ids) expect(await controls.branches(THREAD, id)).toEqual(ids);
    }
    await (await world.a.load()).send("two");
    expect(said(await world.stored())).toEqual(["one", "Answer 2 to one.", "two", "Answer 4 to two."]);
    expect([await alternativesAt(1), (await alternativesAt(3)).length]).toEqual([ids, 1]);
  });

  test("the turns that a stale tab's edit replaces are a branch, with the branches in them", async (world) => {
    const { tab, controls, alternativesAt, textsOf } = world;
    await tab.send("one");
    const stale = await world.b.load();
    await tab.send("two");
    await tab.regenerate();
    const later = await alternativesAt(3);
    await stale.edit(0, "uno");
    const ids = await alternativesAt(0);
    expect([new Set(ids).size, ids[1]]).toEqual([2, stale.messages()[0].id]);
    expect(await controls.branches(THREAD, later[1])).toEqual(later);

    expect(await textsOf(ids[0])).toEqual(["one", "Answer 1 to one.", "two", "Answer 3 to two."]);
    expect(await textsOf(ids[1])).toEqual(["uno", "Answer 4 to uno."]);
    expect(await textsOf(later[0])).toEqual(["one", "Answer 1 to one.", "two", "Answer 2 to two."]);
    expect(await alternativesAt(0)).toEqual(ids);
  });

  test("a regeneration whose model is down leaves the old answer, in the thread and in the page", async (world) => {
    await world.tab.send("one");
    const before = await world.stored();
    world.model.before = () => Promise.reject(new Error("The model is down."));
    await world.tab.regenerate();
    expect(world.tab.error()).toBeDefined();
    expect([await world.stored(), said(world.tab.messages())]).toEqual([before, said(before)]);
    expect(await world.alternativesAt(1)).toHaveLength(1);
    expect(await world.controls.status(THREAD)).toEqual({ running: false, outcome: "failed" });
  });

  test("a regeneration that fails half-way leaves the old answer, and is itself a branch", async (world) => {
    await world.tab.send("fail");
    await world.tab.regenerate();
    expect(said(await world.stored())).toEqual(["fail", "Answer 1"]);
    expect(await world.textsOf((await world.alternativesAt(1))[1])).toEqual(["fail", "Answer 2"]);
  });

  test("an erased branch leaves the bucket, and the thread's own messages cannot be erased so", async (world) => {
    const { tab, controls, bucket } = world;
    await tab.send("secret");
    await tab.edit(0, "plain");
    const [old, current] = await world.alternativesAt(0);
    expect(await keysHolding(bucket, "secret")).not.toEqual([]);
    await controls.eraseBranch(THREAD, old);
    expect([await keysHolding(bucket, "secret"), await world.alternativesAt(0)]).toEqual([[], [current]]);
    await expect(controls.eraseBranch(THREAD, current)).rejects.toMatchObject({ code: "invalid_request" });
    await expect(controls.switchBranch(THREAD, old)).rejects.toMatchObject({ code: "not_found" });
  });

  test("no branch is switched to under a live run", async (world) => {
    await world.tab.send("one");
    await world.tab.regenerate();
    const [first] = await world.alternativesAt(1);
    const sending = world.tab.send("slow");
    await eventually(() => expect(said(world.tab.messages())).toContain("Answer 3"));
    await expect(world.textsOf(first)).rejects.toMatchObject({ code: "run_in_progress" });
    world.script.open();
    await sending;
  });

  test("a branch that is switched to takes a new message, though the one it replaced waits for an approval", async (world) => {
    await world.tab.send("one");
    await world.tab.edit(0, "pay");
    await world.textsOf((await world.alternativesAt(0))[0]);
    await (await world.b.load()).send("two");
    expect(said(await world.stored())).toEqual(["one", "Answer 1 to one.", "two", "Answer 2 to two."]);
  });
});
