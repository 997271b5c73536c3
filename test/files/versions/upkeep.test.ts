import { expect, test } from "vitest";
import { BucketFault, OVERWRITE } from "../../../src/bucket/bucket.ts";
import { intercept } from "../../../src/bucket/wrappers/intercept.ts";
import { toBytes } from "../../../src/contract/bytes.ts";
import { noteKey, parseVersionKey } from "../../../src/layout/version-keys.ts";
import { deployment, PREFIX } from "../../support/deployment.ts";
import { contentsOf, expectError, keysHolding, keysIn } from "../../support/sessions.ts";
import { textAt } from "../workspaces.ts";

const DAY = 24 * 3600_000;
const space = "haversack";

/** Three replies, each of which overwrote a file of its name. The second notes a label that is not its id. */
async function thread() {
  const site = await deployment();
  const { files } = site.session();
  const labels = ["one", "two", "three"];
  for (const label of labels) {
    await files.write(label, `before ${label}`);
    await files.track(label).write(label, "new");
  }
  const history = site.session().history();
  const { version } = await history.append([
    { id: "one" },
    { id: "2", haversack: { files: ["two"] } },
    { id: "three" },
  ]);
  async function kept() {
    const all = [...(await contentsOf(site.memory)).values()].join();
    return labels.filter((label) => all.includes(`before ${label}`));
  }
  return { ...site, files, history, ifVersion: version, kept };
}

test.each([
  { days: 30, limits: undefined },
  { days: 2, limits: { versionSeconds: (2 * DAY) / 1000 } },
])("versions count in usage, expire after $days days, and then say so", async ({ days, limits }) => {
  const { user, store, session, memory, clock, sweepAll } = await deployment();
  const workspaces = [session().files, user().workspace("tenant", "w")];
  await session()
    .history()
    .append([{ id: "old" }]);
  for (const files of workspaces) {
    await files.write("a", "x".repeat(100_000));
    await files.track("old").delete("a");
  }
  const usage = async () => Math.floor((await store().tenant("t").usage()).bytes / 100_000);
  clock.advance(days * DAY - 60_000);
  await session().files.track("young").write("b", "b");
  expect([await sweepAll({ limits }), await usage()]).toMatchObject([{ expiredVersions: 0 }, 2]);
  clock.advance(60_000);
  const before = await contentsOf(memory);
  expect(await sweepAll({ limits, dryRun: true })).toMatchObject({ expiredVersions: 2 });
  expect(await contentsOf(memory)).toEqual(before);
  expect([await sweepAll({ limits }), await usage()]).toMatchObject([{ expiredVersions: 2, problems: [] }, 0]);

  await user().fork("s", "whole");
  for (const files of [...workspaces, session("whole").files])
    for (const call of [files.undo, files.redo, files.changes])
      await expectError(call("old"), "versions_expired", /"old"/);
  await expectError(user().fork("s", "early", { at: 0 }), "versions_expired", /without files/);
  await user().fork("s", "early", { at: 0, files: false });
  expect(await session().files.undo("young")).toEqual({ restored: ["b"], conflicts: [] });
  await session().files.eraseVersions("old");
  expect(await session().files.changes("old")).toEqual({ changes: [] });
});

test("an erasing splice takes the versions of the replies that it removes, and of their undos", async () => {
  const { files, history, ifVersion, kept } = await thread();
  await files.undo("three").then(() => files.redo("three"));
  await history.splice({ ifVersion, from: 1 });
  expect(await kept()).toEqual(["one"]);
  expect(await files.changes("three")).toEqual({ changes: [] });
});

test("a redacted reply loses its versions, and its undo says so", async () => {
  const { files, history, ifVersion, kept } = await thread();
  await history.splice({ ifVersion, from: 0, remove: 1, entries: [{ id: "one", text: "[redacted]" }] });
  expect(await kept()).toEqual(["two", "three"]);
  await expectError(files.undo("one"), "versions_expired");
});

test.each(["erased", "expired"])("a branch keeps its versions until it is %s", async (how) => {
  const { history, ifVersion, kept, clock, sweepAll } = await thread();
  const { branch = "" } = await history.splice({ ifVersion, from: 1, keep: true });
  expect(await kept()).toHaveLength(3);
  clock.advance(DAY);
  await (how === "erased" ? history.eraseBranch(branch) : sweepAll({ limits: { branchSeconds: 60 } }));
  expect(await kept()).toEqual(["one"]);
});

test("a log's delete takes those of its entries, branches and live run, unless it is refused", async () => {
  const { session, files, history, ifVersion, kept, memory } = await thread();
  await history.splice({ ifVersion, from: 2, keep: true });
  await history.commit({ space, values: { lease: { value: { label: "live" }, leaseMs: 15_000 } } });
  await files.track("live").write("live", "new");
  await files.track("host").write("host", "new");
  await session().history("other").delete();
  await expectError(history.delete({ ifVersion }), "precondition_failed");
  expect(await kept()).toHaveLength(3);
  await history.delete();
  expect(await keysIn(memory, `${PREFIX}versions/`)).toHaveLength(2);
  expect((await files.changes("host")).changes).toHaveLength(1);
});

test("the sweep takes the versions that an erasing splice died before taking", async () => {
  const { session, memory, ifVersion, kept, clock, sweepAll } = await thread();
  const dying = intercept(memory, async (call, send) => {
    if (call.keys[0].includes("/versions/")) throw new BucketFault("refused", "gone");
    return send();
  });
  await expectError(session("s", dying).history().splice({ ifVersion, from: 1 }), "outcome_unknown");
  expect(await kept()).toHaveLength(3);
  clock.advance(60_000);
  await sweepAll();
  expect(await kept()).toEqual(["one"]);
});

test("clearing the journal asks nothing about versions", async () => {
  const { session, memory, settle } = await thread();
  const asked: string[] = [];
  const watching = intercept(memory, (call, send) => send().finally(() => asked.push(...call.keys)));
  const history = session("s", watching).history();
  await history.commit({ space, journal: { append: [1] } });
  await history.commit({ space, entries: [{ id: "four" }], journal: { clear: true } });
  await settle();
  expect(asked.filter((key) => key.includes("/history/")).length).toBeGreaterThan(0);
  expect(asked.filter((key) => key.includes("/versions/"))).toEqual([]);
});

test("a fork at a position leaves out a live run's changes, and a branch's versions", async () => {
  const { user, session, files, history, ifVersion, memory } = await thread();
  await files.undo("three");
  await history.splice({ ifVersion, from: 2, keep: true });
  await history.commit({ space, values: { lease: { value: { label: "live" }, leaseMs: 15_000 } } });
  await files.track("live").write("three", "being written");
  await user().fork("s", "fork", { at: 2 });
  expect(await textAt(session("fork").files, "three")).toBe("before three");
  expect(await keysHolding(memory, "being written", PREFIX.replace("/s/", "/fork/"))).toEqual([]);
  expect(await session("fork").files.versions("three")).toEqual({ versions: [] });
});

test("a note whose PUT lands after it was taken back hinders no undo", async () => {
  const { files, memory } = await thread();
  for (const [key, path] of await contentsOf(memory, `${PREFIX}versions/labels/`)) {
    const note = parseVersionKey(key.slice(PREFIX.length));
    if (note) await memory.put(PREFIX + noteKey({ ...note, time: note.time - 1 }), toBytes(path), OVERWRITE);
  }
  expect((await files.changes("one")).changes[0]?.diff).toContain("-before one");
  expect(await files.undo("one")).toEqual({ restored: ["one"], conflicts: [] });
});

test("a change whose version cannot be kept is not made", async () => {
  const { session, memory, files } = await thread();
  const before = await contentsOf(memory);
  const failing = intercept(memory, async (call, send) => {
    if (call.method === "put" && call.keys[0].includes("/contents/")) throw new BucketFault("refused", "full");
    return send();
  });
  const turn = session("s", failing).files.track("t");
  await expectError(turn.write("one", "x"), "unavailable", /not changed/);
  await expectError(turn.delete("one"), "unavailable", /not changed/);
  expect([await contentsOf(memory), await files.changes("t")]).toEqual([before, { changes: [] }]);
});
