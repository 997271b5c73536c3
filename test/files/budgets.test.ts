import { describe, expect, test } from "vitest";
import type { Bucket } from "../../src/bucket/bucket.ts";
import { createCache } from "../../src/bucket/cache.ts";
import type { Workspace } from "../../src/contract/files.ts";
import { createStore } from "../../src/store.ts";
import { systemClock } from "../../src/wire/clock.ts";
import { bucketWith, STORES } from "../support/abilities.ts";
import { meter } from "../support/meter.ts";
import { throttled } from "../support/throttled.ts";
import { bareWorkspace, grepIn, jumpingClock, textAt, writeAll } from "./workspaces.ts";

function setUp(store?: Bucket) {
  const { bucket, waitUntil, measure } = meter(store);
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

describe.each([
  // Round trips on each kind of store.
  { store: "s3", overwrite: 1, edit: 1, remove: 2, move: 6, copied: 0 },
  { store: "r2", overwrite: 1, edit: 1, remove: 4, move: 9, copied: 4096 },
  { store: "oldMinio", overwrite: 2, edit: 3, remove: 4, move: 9, copied: 4096 },
] as const)("on $store", (budget) => {
  async function afterRead() {
    const { files, replica, measure } = setUp(bucketWith(STORES[budget.store]));
    await replica().write("a", "-".repeat(4096));
    await files.readLines("a");
    return { files, measure };
  }

  test("a file that the instance has read or written is changed without a read, where the store allows", async () => {
    const { files, measure } = await afterRead();
    expect(await measure(() => files.edit("a", [{ append: "x" }]))).toMatchObject({ roundTrips: budget.edit });
    expect(await measure(() => files.write("a", "y"))).toMatchObject({ roundTrips: budget.overwrite });
    expect(await measure(() => files.edit("a", [{ append: "z" }]))).toMatchObject({ roundTrips: budget.edit });
  });

  test("a delete", async () => {
    const { files, measure } = await afterRead();
    expect(await measure(() => files.delete("a"))).toMatchObject({ roundTrips: budget.remove });
  });

  test("a move", async () => {
    const { files, measure } = await afterRead();
    const { roundTrips, bytesDown } = await measure(() => files.move("a", "b"));
    expect([roundTrips, bytesDown - (bytesDown % 4096)]).toEqual([budget.move, budget.copied]);
  });
});

describe("calls on one path that meet in one instance", () => {
  test("eight edits share one PUT, and land in order", async () => {
    const { files, measure } = setUp(bucketWith(STORES.r2));
    await files.write("a", "");
    const { byKind, result } = await measure(() =>
      Promise.all([..."12345678"].map((append) => files.edit("a", [{ append }]))),
    );
    expect([byKind.put, await textAt(files, "a")]).toEqual([1, "12345678"]);
    const { version } = (await files.stat("a")) ?? {};
    expect(result.map((each) => each.version === version)).toEqual([...Array(7).fill(false), true]);
  });

  test("each is answered as if it had run alone, a read included", async () => {
    const { files } = setUp();
    const outcomes = await Promise.allSettled([
      files.write("a", "one"),
      files.edit("a", [{ oldText: "none", newText: "" }]),
      files.edit("a", [{ oldText: "one", newText: "two" }]),
      files.write("a", "again", { ifAbsent: true }),
      files.delete("a"),
      files.edit("a", [{ append: "three" }]),
      textAt(files, "a"),
    ]);
    expect(outcomes).toMatchObject([
      { value: { size: 3 } },
      { reason: { code: "no_match" } },
      { value: { replacements: 1 } },
      { reason: { code: "precondition_failed" } },
      { value: true },
      { status: "fulfilled" },
      { value: "three" },
    ]);
  });

  test("no answer rests on what the instance remembers", async () => {
    const { files, replica } = setUp();
    await files.write("a", "one");
    await replica().write("a", "two");
    await files.edit("a", [{ oldText: "two", newText: "three" }]);
    await replica().delete("a");
    await expect(files.edit("a", [{ oldText: "three", newText: "x" }])).rejects.toMatchObject({ code: "not_found" });
  });

  test("on a store that takes one write a second, forty writes in two seconds meet no throttle", async () => {
    const clock = jumpingClock();
    const { bucket, refused } = throttled(bucketWith(STORES.r2, { clock }), clock);
    const { files } = bareWorkspace(bucket, clock);
    const began = clock.now();
    await Promise.all(Array.from({ length: 40 }, (_, n) => clock.sleep(n * 50).then(() => files.write("a", `${n}`))));
    expect([await textAt(files, "a"), refused]).toEqual(["39", []]);
    expect(clock.now() - began).toBeLessThanOrEqual(3000);
  });
});

describe("what writeMany has stored is packed", () => {
  async function uploaded(count: number) {
    const site = setUp();
    await writeAll(site.files, tree(count));
    return site;
  }

  test("its first search takes 12 requests", async () => {
    const { replica, measure } = await uploaded(1000);
    const { result, requests } = await measure(() => grepIn(replica(), { pattern: "file 99" }));
    expect([result.length, requests <= 12]).toEqual([11, true]);
  });

  test.each([200, 1000])("200 of %i files are read in 12 requests", async (count) => {
    const { replica, measure } = await uploaded(count);
    const wanted = Object.entries(tree(count)).slice(0, 200);
    const { result, requests, roundTrips } = await measure(() => replica().readMany(wanted.map(([path]) => path)));
    expect(result.map((file) => Buffer.from(file.content).toString())).toEqual(wanted.map(([, text]) => text));
    expect(requests).toBeLessThanOrEqual(12);
    expect(roundTrips).toBe(2);
  });

  test("1,000 files are zipped in 12 requests", async () => {
    const { replica, measure } = await uploaded(1000);
    const { result, requests } = await measure(async () => new Response(await replica().zip()).arrayBuffer());
    expect(result.byteLength).toBeGreaterThan(1000 * 4096);
    expect(requests).toBeLessThanOrEqual(12);
  });

  test("a copy and a fork of 200 files fetch no file", async () => {
    const { bucket, waitUntil, measure } = meter(bucketWith(STORES.r2));
    const user = createStore({ bucket, waitUntil }).user({ tenant: "t", user: "u" });
    const { files } = user.session("s");
    await writeAll(files, Object.fromEntries(Object.entries(tree(200)).map(([path, text]) => [`all/${path}`, text])));
    const fork = await measure(() => user.fork("s", "other"));
    const copy = await measure(() => files.copy("all", "copy"));
    for (const { byKind } of [fork, copy]) expect(byKind.get + byKind.head).toBeLessThan(25);
    expect(await textAt(files, "copy/d7/7.txt")).toBe(tree(8)["d7/7.txt"]);
    expect(await textAt(user.session("other").files, "all/d7/7.txt")).toBe(tree(8)["d7/7.txt"]);
  });
});
