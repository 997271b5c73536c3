import { expect, it } from "vitest";
import { expectError, idsOf, newTenant, numbered } from "../../support/sessions.ts";
import type { Site } from "../../support/ways.ts";

const said = (...ids: string[]) => ids.map((id) => ({ id, text: `text of ${id}` }));

/** u1 a1 u2 a2', where a2' was regenerated from a2, and then u1 edited to U1. */
async function chat(site: Site) {
  const tenant = newTenant(site);
  const { log } = tenant;
  const version = async () => (await log().read({ last: 0 })).version;
  const ids = async () => idsOf((await log().read()).entries).join(" ");
  const replace = async (from: number, ...entries: string[]) =>
    (await log().splice({ ifVersion: await version(), from, entries: said(...entries), keep: true })).branch;
  await log().append(said("u1", "a1", "u2", "a2"));
  const inner = await replace(3, "b2");
  const outer = await replace(0, "U1", "A1");
  return { ...tenant, version, ids, replace, inner, outer };
}

export function branchBehaviour(site: Site) {
  it("keeps what a splice removes, with the branches that hang on it", async () => {
    const { log, ids, inner, outer } = await chat(site);
    const keptAt = expect.stringMatching(/^\d{4}-.*Z$/);
    expect(await ids()).toBe("U1 A1");
    expect(await log().branches()).toEqual([
      { id: outer, position: 0, count: 4, firstId: "u1", newer: false, keptAt },
      { id: inner, position: 3, count: 1, firstId: "a2", newer: false, keptAt, parent: outer },
    ]);
    expect((await log().snapshot({ last: 1, branches: true })).branches).toEqual(await log().branches());
    expect(await log().readBranch(outer)).toEqual(said("u1", "a1", "u2", "b2"));
    expect(await log().readBranch("other")).toBeNull();
  });

  it("switches to a branch, however deep, and keeps what that displaces", async () => {
    const { log, ids, inner } = await chat(site);
    const switched = await log().switchBranch(inner, { idempotencyKey: "k" });
    expect(switched).toMatchObject({ first: 0, count: 4 });
    expect(await log().switchBranch(inner, { idempotencyKey: "k" })).toEqual(switched);
    expect(await ids()).toBe("u1 a1 u2 a2");
    expect(await log().branches()).toMatchObject([
      { id: switched.branch, position: 0, firstId: "U1", newer: true },
      { position: 3, firstId: "b2", newer: true },
    ]);
    await expectError(log().switchBranch(inner), "not_found", inner);
    await expectError(log().switchBranch(switched.branch, { ifVersion: "0" }), "precondition_failed");
    await log().switchBranch(switched.branch);
    expect(await ids()).toBe("U1 A1");
  });

  it("keeps alternatives in the order in which they were written", async () => {
    const { log, replace } = await chat(site);
    const second = await replace(1, "B1");
    await replace(1, "C1");
    await log().commit({ addBranch: { position: 1, entries: said("D1") } });
    const order = async () =>
      (await log().branches()).filter(({ position }) => position === 1).map((each) => `${each.firstId} ${each.newer}`);
    expect(await order()).toEqual(["A1 false", "B1 false", "D1 true"]);
    await log().switchBranch(second);
    expect(await order()).toEqual(["B1 true", "C1 true", "D1 true"]);
  });

  it("can rewrite earlier entries, and rename the first that it keeps, in the same commit", async () => {
    const { log, version, ids } = await chat(site);
    const change = { from: 0, keep: true, keepFrom: 1, keepAs: { id: "old" }, entries: said("V1", "A1") };
    const { branch } = await log().commit({ ...change, ifVersion: await version() });
    expect([await ids(), await log().readBranch(branch)]).toEqual(["V1 A1", [{ id: "old" }]]);
  });

  it("moves a branch with its rival through a splice that keeps nothing, and drops one whose footing goes", async () => {
    const { log, version, outer } = await chat(site);
    await log().switchBranch(outer);
    const positions = async () => (await log().branches()).map(({ position }) => position);
    const entries = said("a1", "result", "u2", "b2");
    await log().splice({ ifVersion: await version(), from: 1, entries, erase: false });
    expect(await positions()).toEqual([0, 4]);
    await log().splice({ ifVersion: await version(), from: 3, erase: false });
    expect(await positions()).toEqual([0]);
    await log().splice({ ifVersion: await version(), from: 0, erase: false });
    expect(await positions()).toEqual([]);
  });

  it("erases a branch and those on it, for good", async () => {
    const { log, ids, holding, outer } = await chat(site);
    await expectError(log().eraseBranch(outer, { ifVersion: "0" }), "precondition_failed");
    expect([await log().eraseBranch(outer), await log().eraseBranch(outer)]).toEqual([true, false]);
    expect([await log().branches(), await holding("text of a"), await holding("text of u")]).toEqual([[], [], []]);
    await log().merge(said("u1", "a2"));
    expect(await ids()).toBe("U1 A1");
  });

  it("lets no merge bring back what lies in a branch, and lets one change it once it is back", async () => {
    const { log, ids, outer } = await chat(site);
    await log().merge(said("u1", "a2", "U2"));
    expect(await ids()).toBe("U1 A1 U2");
    await log().switchBranch(outer);
    await log().merge([{ id: "u1" }], { replace: ["u1"] });
    expect((await log().read({ limit: 1 })).entries).toEqual([{ id: "u1" }]);
  });

  it("takes the branches at and behind a redaction, and any other that holds that entry", async () => {
    const { log, version, holding, replace, outer } = await chat(site);
    await log().switchBranch(outer);
    await replace(1, "c1", "u2", "c2");
    await replace(2, "v2");
    await replace(2, "u2");
    await log().splice({ ifVersion: await version(), from: 2, remove: 1, entries: [{ id: "u2" }] });
    expect([await holding("text of u2"), await holding("text of v2")]).toEqual([[], []]);
    expect(await log().branches()).toMatchObject([{ firstId: "U1" }]);
  });

  it.each(["clear", "delete"])("takes all branches with a %s", async (how) => {
    const { log, version, holding } = await chat(site);
    const rewound = await log().splice({ ifVersion: await version(), from: 0, keep: true });
    await (how === "clear" ? log().splice({ ifVersion: rewound.version, from: 0 }) : log().delete());
    expect([await log().branches(), await holding("text of")]).toEqual([[], []]);
  });

  it("brings back a branch of many chunks byte for byte, in a fork too", async () => {
    const { log, user, session } = newTenant(site);
    const all = numbered(300);
    const { version } = await log().append(all);
    const { branch } = await log().splice({ ifVersion: version, from: 7, keep: true, entries: ["new"] });
    await user().fork("s", "copy");
    await log().delete();
    await session("copy").history().switchBranch(branch);
    expect((await session("copy").history().read()).entries).toEqual(all);
  });

  it("refuses to keep and erase at once, or to keep a middle part", async () => {
    const { log, version } = await chat(site);
    for (const more of [{ erase: true }, { remove: 1 }])
      await expectError(log().splice({ ifVersion: await version(), from: 0, keep: true, ...more }), "invalid_request");
  });
}
