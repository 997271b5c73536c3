import { describe, expect, it } from "vitest";
import { BucketFault } from "../../src/bucket/bucket.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { deployment } from "../support/deployment.ts";
import { contentsOf, idsOf, keysHolding, numbered } from "../support/sessions.ts";

const DAY = 24 * 3600_000;
const space = "haversack";

describe.each([1, 4])("with %i ring slots", (ring) => {
  it.each([
    { days: 30, limits: undefined },
    { days: 2, limits: { branchSeconds: (2 * DAY) / 1000 } },
  ])("the sweep erases a branch after $days days, which is no activity", async ({ days, limits }) => {
    const { session, memory, clock, sweepAll } = await deployment({ ring });
    const history = session().history();
    let { version } = await history.append([{ id: "a" }, { id: "old", text: "edited away" }]);
    ({ version } = await history.splice({ ifVersion: version, from: 1, keep: true, entries: [{ id: "young" }] }));
    clock.advance(days * DAY - 1);
    ({ version } = await history.splice({ ifVersion: version, from: 1, keep: true, entries: [{ id: "b" }] }));
    expect(await sweepAll({ limits })).toMatchObject({ expiredBranches: 0 });

    clock.advance(1);
    const [before, info] = [await contentsOf(memory), await session().info()];
    expect(await sweepAll({ limits, dryRun: true })).toMatchObject({ expiredBranches: 1 });
    expect(await contentsOf(memory)).toEqual(before);
    expect(await sweepAll({ limits })).toMatchObject({ expiredBranches: 1, problems: [] });
    expect(await keysHolding(memory, "edited away")).toEqual([]);
    expect(await history.branches()).toMatchObject([{ firstId: "young" }]);
    expect([(await history.merge([{ id: "old" }])).version, await session().info()]).toEqual([version, info]);
  });

  it("the sweep takes the events of a replica that died just after clearing them", async () => {
    const { session, memory, sweepAll } = await deployment({ ring });
    for (const count of [40, 1])
      await session()
        .history()
        .commit({ space, journal: { append: numbered(count) } });
    let isDead = false;
    const dying = intercept(memory, async (call, send) => {
      if (isDead && call.writes) throw new BucketFault("refused", "gone");
      const result = await send();
      isDead ||= call.method === "put" && call.keys[0].includes("/head");
      return result;
    });
    await session("s", dying)
      .history()
      .commit({ space, journal: { clear: true } });
    await sweepAll();
    expect(await keysHolding(memory, "xxx")).toEqual([]);
  });

  it("a fork keeps values, branches and redactions, and nothing of a run", async () => {
    const { session, user, memory } = await deployment({ ring });
    const history = session().history();
    let { version } = await history.merge(
      numbered(6).map((entry) => ({ ...entry, n: entry.id })),
      { idField: "n" },
    );
    ({ version } = await history.splice({ ifVersion: version, from: 5 }));
    ({ version } = await history.splice({
      ifVersion: version,
      from: 1,
      keep: true,
      entries: numbered(3, { from: 10 }),
    }));
    await history.splice({ ifVersion: version, from: 3, keep: true, entries: [{ id: "last" }] });
    const run = { lease: { value: "running", leaseMs: 9_000 }, stop: { value: "running", transient: true } };
    const kept = { extras: { value: "x".repeat(50_000) }, early: { value: 1, upTo: 2 }, late: { value: 1, upTo: 4 } };
    await history.commit({ space, values: { ...run, ...kept }, journal: { append: ["running"] } });

    await user().fork("s", "whole");
    await user().fork("s", "part", { at: 2 });
    const { entries, branches } = await history.snapshot({ branches: true });
    await session().delete();
    const [whole, part] = await Promise.all(
      ["whole", "part"].map((id) => session(id).history().snapshot({ space, branches: true })),
    );
    expect(whole).toMatchObject({ entries, branches, values: kept });
    expect([idsOf(part.entries), part.branches, Object.keys(part.values)]).toEqual([
      ["m0", "m10"],
      [branches[0]],
      ["early"],
    ]);
    expect(await keysHolding(memory, "running")).toEqual([]);
    for (const id of ["whole", "part"]) {
      const { first, count } = await session(id)
        .history()
        .merge([{ n: "m5" }, { n: "m2" }], { idField: "n" });
      expect(count).toBe(first);
    }
  });

  it("a log of 60 MB is forked in steps of bounded size while it grows, and leaves no orphan", async () => {
    const { session, user, memory, measure, clock, sweepAll } = await deployment({ ring });
    const history = session("s", memory).history();
    for (let part = 0; part < 6; part++) await history.append(numbered(100, { from: 100 * part, bytes: 100_000 }));
    let [steps, cursor] = [0, undefined];
    do {
      expect((await session("copy").history().read()).count).toBe(0);
      await history.append(numbered(1, { from: 600 + steps++, bytes: 40_000 }));
      const step = await measure(() => user().fork("s", "copy", { stepwise: true, cursor }));
      expect([step.bytesUp < 17 * 2 ** 20, step.requests < 60]).toEqual([true, true]);
      cursor = step.result.cursor;
    } while (cursor);
    expect(steps).toBeGreaterThan(3);
    const text = async (id: string) => new Response((await session(id, memory).history().export()).body).text();
    expect((await text("copy")) === (await text("s"))).toBe(true);
    clock.advance(2 * DAY);
    expect(await sweepAll()).toMatchObject({ orphans: 0, problems: [] });
  });
});
