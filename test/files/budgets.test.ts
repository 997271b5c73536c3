import { expect, test } from "vitest";
import { createCache } from "../../src/bucket/cache.ts";
import type { Workspace } from "../../src/contract/files.ts";
import { createStore } from "../../src/store.ts";
import { systemClock } from "../../src/wire/clock.ts";
import { meter } from "../support/meter.ts";
import { grepIn, writeAll } from "./workspaces.ts";

function setUp() {
  const { bucket, waitUntil, measure } = meter();
  const signLink = async () => ({ url: "link", expiresAt: "" });
  const replica = () =>
    createStore({ bucket, waitUntil, signLink, cache: createCache(systemClock) })
      .user({ tenant: "t", user: "u" })
      .session("s").files;
  return { files: replica(), replica, measure };
}

const tree = (count: number, size = 4096) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, n) => [`d${n % 10}/${n}.txt`, `file ${n}\n`.padEnd(size, "text\n")]),
  );

test.each<[string, number, (files: Workspace) => Promise<unknown>]>([
  ["link", 0, (files) => files.link("a/b/file")],
  ["read", 1, (files) => files.read("a/b/file")],
  ["readLines", 1, (files) => files.readLines("a/b/file")],
  ["readMany", 1, (files) => files.readMany(["a/b/file", "d1/1.txt"])],
  ["stat", 1, (files) => files.stat("a/b/file")],
  ["list", 1, (files) => files.list("a")],
  ["write", 2, (files) => files.write("a/b/c/new", "x")],
  ["write if absent", 2, (files) => files.write("a/b/c/new", "x", { ifAbsent: true })],
  ["edit", 2, (files) => files.edit("a/b/file", [{ append: "x" }])],
  ["delete of a packed file", 2, (files) => files.delete("a/b/file")],
  ["createDirectory", 2, (files) => files.createDirectory("x/y/z")],
  ["deleteDirectory", 2, (files) => files.deleteDirectory("a/b/empty")],
  ["move of a file", 6, (files) => files.move("a/b/file", "a/other")],
])("%s takes %i round trips", async (_, roundTrips, operation) => {
  const { files, measure } = setUp();
  await writeAll(files, { ...tree(10), "a/b/file": "x" });
  await files.createDirectory("a/b/empty");
  await files.search({ pattern: "x" });
  expect(await measure(() => operation(files))).toMatchObject({ roundTrips });
});

test("100 files in one call, each in a directory of its own, share one check for clashes", async () => {
  const { files, measure } = setUp();
  await files.write("first", "x");
  const batch = Array.from({ length: 100 }, (_, n) => ({ path: `${n}/a`, content: "x" }));
  const { byKind, roundTrips } = await measure(() => files.writeMany(batch));
  expect(byKind).toMatchObject({ list: 1, head: 0 });
  expect(roundTrips).toBeLessThanOrEqual(20);
});

test.each([
  { count: 1000, roundTrips: 3, requests: 12 },
  { count: 4000, roundTrips: 12, requests: 48 },
])("a fresh instance searches $count files again, one changed, in $roundTrips round trips", async (budget) => {
  const { files, replica, measure } = setUp();
  await writeAll(files, tree(budget.count));
  await files.createDirectory("empty");
  await measure(() => grepIn(files, { pattern: "needle" }));
  await files.write("d5/5.txt", "needle");
  const { result, roundTrips, requests } = await measure(() => replica().search({ pattern: "needle" }));
  expect(result).toEqual({ results: [expect.objectContaining({ path: "d5/5.txt" })] });
  expect(roundTrips).toBeLessThanOrEqual(budget.roundTrips);
  expect(requests).toBeLessThanOrEqual(budget.requests);
});
