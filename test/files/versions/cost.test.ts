import { applyPatch } from "diff";
import { describe, expect, test } from "vitest";
import { OVERWRITE } from "../../../src/bucket/bucket.ts";
import { intercept } from "../../../src/bucket/wrappers/intercept.ts";
import { toBytes } from "../../../src/contract/bytes.ts";
import type { Workspace } from "../../../src/contract/files.ts";
import { diffWork, unifiedDiff } from "../../../src/files/versions/diff.ts";
import { createStore } from "../../../src/store.ts";
import { pages } from "../../../src/wire/steps.ts";
import { bucketWith, STORES } from "../../support/abilities.ts";
import { deployment, PREFIX } from "../../support/deployment.ts";
import { meter } from "../../support/meter.ts";
import { testClock } from "../../support/test-clock.ts";
import { namesIn, textAt, writeAll } from "../workspaces.ts";

describe.each(Object.entries(STORES))("on %s, tracking adds at most one round trip", (_, abilities) => {
  async function roundTrips(isTracked: boolean, isWarm: boolean, change: (files: Workspace) => Promise<unknown>) {
    const { bucket, waitUntil, measure } = meter(bucketWith(abilities));
    const open = () => createStore({ bucket, waitUntil }).user({ tenant: "t", user: "u" }).session("s").files;
    await writeAll(open(), { a: "old", b: "other" });
    const files = open();
    if (isWarm) await textAt(files, "a");
    return (await measure(() => change(isTracked ? files.track("t") : files))).roundTrips;
  }

  test.each<[string, (files: Workspace) => Promise<unknown>]>([
    ["an edit", (files) => files.edit("a", [{ append: "x" }])],
    ["an overwrite", (files) => files.write("a", "new")],
    ["a new file", (files) => files.write("new", "new")],
    ["a delete", (files) => files.delete("a")],
    ["a batch", (files) => files.writeMany([{ path: "a", content: "new" }])],
    ["a copy over a file", (files) => files.copy("b", "a", { overwrite: true })],
  ])("to %s", async (_, change) => {
    for (const isWarm of [false, true])
      expect(await roundTrips(true, isWarm, change)).toBeLessThanOrEqual((await roundTrips(false, isWarm, change)) + 1);
  });
});

test("a turn, its changes and its undo cost the same among 10,000 files as among 10", async () => {
  async function costAmong(count: number) {
    const { session, memory, measure, settle } = await deployment();
    for (let n = 0; n < count; n++) await memory.put(`${PREFIX}files/${n}.txt`, toBytes("text\n"), OVERWRITE);
    await session().update({ title: "t" });
    const { requests, roundTrips, result } = await measure(async () => {
      const { files } = session();
      await files.track("t").edit("1.txt", [{ append: "x" }]);
      await files.track("t").write("new.txt", "x");
      await files.track("t").delete("2.txt");
      // What a delete leaves for after its answer is counted always, and not only when its timer is quick.
      await settle();
      const counts = [(await files.changes("t")).changes.length, (await files.undo("t")).restored.length];
      await settle();
      return counts;
    });
    expect(result).toEqual([3, 3]);
    return { requests, roundTrips };
  }
  const [many, few] = [await costAmong(10_000), await costAmong(10)];
  expect(many.requests).toBe(few.requests);
  // That work may or may not share a wave with the undo.
  expect(many.roundTrips).toBeLessThanOrEqual(few.roundTrips + 1);
});

test.each([
  ["s3", { undo: 7, overwrite: 2, create: 4 }],
  ["oldMinio", { undo: 10, overwrite: 5, create: 4 }],
])("on %s, each further file of a call costs %o requests", async (store, expected) => {
  async function costOf(count: number) {
    // The clock stands still, or a slow machine would add looks at the record.
    const clock = testClock();
    const { bucket, waitUntil, settle, measure: toAnswer } = meter(bucketWith(STORES[store], { clock }));
    const measure = (call: () => Promise<unknown>) => toAnswer(() => call().then(settle));
    const open = () => createStore({ bucket, waitUntil, clock }).user({ tenant: "t", user: "u" }).session("s").files;
    const batch = (content: string) => Array.from({ length: count }, (_, n) => ({ path: `d/e/${n}`, content }));
    await open().write("first", "");
    // Too large for the pack, which has its own tests.
    const large = (letter: string) => batch(letter.repeat(140_000));
    const create = await measure(() => open().track("first").writeMany(large("a")));
    await open().track("t").writeMany(large("b"));
    const undo = await measure(() => open().undo("t"));
    const { version } = await open().stat("d/e/0");
    const onVersions = large("c").map((file) => ({ ...file, ifVersion: version }));
    const overwrite = await measure(() => open().writeMany(onVersions));
    return { undo, overwrite, create };
  }
  const [few, more] = [await costOf(20), await costOf(30)];
  for (const call of Object.keys(expected))
    expect((more[call].requests - few[call].requests) / 10, call).toBe(expected[call]);
});

test("a turn that writes nothing costs what its reads do", async () => {
  const { session, measure } = await deployment();
  await session().files.write("a", "text");
  const reads = (files: Workspace) => Promise.all([textAt(files, "a"), files.list()]);
  expect((await measure(async () => session().files.track("t"))).requests).toBe(0);
  expect(await measure(() => reads(session().files.track("t")))).toEqual(await measure(() => reads(session().files)));
});

test("eight tracked edits of one file share its PUT and one version, and each handle knows", async () => {
  const { session, measure } = await deployment();
  await session().files.write("a", "");
  const { files } = session();
  const handles = Array.from({ length: 8 }, () => files.track("t"));
  const { byKind } = await measure(() => Promise.all(handles.map((turn, n) => turn.edit("a", [{ append: `${n}` }]))));
  expect([byKind.put, await textAt(files, "a")]).toEqual([3, "01234567"]);
  expect(handles.filter((turn) => turn.mayHaveChanged())).toHaveLength(8);
});

test("a label of many files is changed, listed, forked and undone in steps that fit a Worker", async () => {
  const { session, user, memory } = await deployment();
  let calls = 0;
  const counting = intercept(memory, (_, send) => send().finally(() => calls++));
  async function inSteps<T extends { cursor?: string }>(step: (options) => Promise<T>) {
    const results: T[] = [];
    calls = 0;
    for await (const result of pages((cursor) => step({ cursor, stepwise: true }))) {
      expect(calls).toBeLessThan(1000);
      calls = 0;
      results.push(result);
    }
    expect(results.length).toBeGreaterThan(1);
    return results;
  }
  const { files } = session("s", counting);
  await writeAll(files, Object.fromEntries(Array.from({ length: 250 }, (_, n) => [`d/e/${n}`, `${n}`])));
  await session()
    .history()
    .append([{ id: "t" }]);
  const before = await namesIn(files);
  await inSteps((options) => files.track("t").move("d", "moved", options));
  await files.track("t").write("d", "a file in the directory's place");
  const listed = await inSteps((options) => files.changes("t", options));
  expect(new Set(listed.flatMap(({ changes }) => changes.map(({ path }) => path))).size).toBe(501);
  await inSteps((options) => user(counting).fork("s", "fork", { ...options, at: 0 }));
  const undone = await inSteps((options) => files.undo("t", options));
  expect(undone.flatMap(({ restored }) => restored)).toHaveLength(501);
  expect([await namesIn(files), await namesIn(session("fork").files)]).toEqual([before, before]);
});

test.each([
  { lines: 20_000, every: 1000, isShortest: true },
  { lines: 100_000, every: 2, isShortest: false },
])("a diff of $lines lines, one in $every changed, applies", ({ lines, every, isShortest }) => {
  const textWith = (mark: string) => Array.from({ length: lines }, (_, n) => (n % every ? n : n + mark)).join("\n");
  const [old, now, work] = [textWith("a"), textWith("b"), diffWork()];
  const diff = unifiedDiff({ path: "a", kind: "modified" }, toBytes(old), toBytes(now), work) ?? "";
  expect(applyPatch(old, diff) === now).toBe(true);
  expect(diff.length < old.length).toBe(isShortest);
});
