import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { OVERWRITE } from "../../src/bucket/bucket.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { counted } from "../../src/bucket/wrappers/counted.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { toBytes } from "../../src/contract/bytes.ts";
import { cleanUpWorkspace } from "../../src/files/cleanup.ts";
import { testClock } from "../support/test-clock.ts";
import { temporaryFolder } from "./folder.ts";
import { bareWorkspace, grepIn, keysHolding, patterned, writeAll } from "./workspaces.ts";

const numbered = (count: number, content: (n: number) => string) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`d${n % 3}/${n}.${n % 2 ? "md" : "ts"}`, content(n)]));

async function packed(tree: Record<string, string>) {
  const { bucket, tally, reset } = counted(memoryBucket());
  const workspace = bareWorkspace(bucket);
  await writeAll(workspace.files, tree);
  await grepIn(workspace.files, { pattern: "nothing" });
  await workspace.settle();
  reset();
  return { ...workspace, bucket, tally, reset };
}

test("results equal those of grep -rin, with and without the pack", async () => {
  const word = fc.constantFrom("foo", "Foo", "BAR", "été", "ÉTÉ", "12", "a.c", "abc", " ", " ", "\t", "\n", "\n");
  const texts = fc.sample(fc.string({ unit: word, maxLength: 40, size: "max" }), { seed: 3, numRuns: 60 });
  const tree = numbered(60, (n) => texts[n] ?? "");
  const cwd = temporaryFolder(tree);
  const { files, settle } = bareWorkspace(memoryBucket());
  await writeAll(files, tree);
  for (const pattern of ["foo", "été", "^$", "a.c", "^(foo|bar)+ ", "[0-9]{2}$", "o[[:space:]]+b"]) {
    const env = { ...process.env, LC_ALL: "C.UTF-8" };
    const { stdout } = spawnSync("grep", ["-rinE", pattern, "d0", "d1", "d2"], { cwd, env, encoding: "utf8" });
    expect((await grepIn(files, { pattern, limit: 7 })).sort()).toEqual(stdout.slice(0, -1).split("\n").sort());
    await settle();
  }
});

test("searches of any scope stay exact as files change, and each text is packed at most once", async () => {
  const padding = `\n${"-".repeat(120_000)}`;
  const tree = numbered(90, (n) => `<${n}>${padding}`);
  const { bucket, files, settle, scope } = await packed(tree);
  const paths = Object.keys(tree);
  const step = fc.record({
    kind: fc.constantFrom("write", "delete", "delete elsewhere"),
    path: fc.constantFrom(...paths),
    query: fc.record(
      { path: fc.constantFrom("d0", "d2"), glob: fc.constant("*.md"), limit: fc.constant(20) },
      { requiredKeys: [] },
    ),
  });
  for (const [index, { kind, path, query }] of fc.sample(step, { seed: 5, numRuns: 20 }).entries()) {
    if (kind === "write") tree[path] = `<new ${index}>${padding}`;
    else delete tree[path];
    if (kind === "write") await files.write(path, tree[path] ?? "");
    else await (kind === "delete" ? files.delete(path) : bucket.delete([`files/${path}`]));
    await settle();
    const expected = Object.keys(tree)
      .filter((each) => each.startsWith(query.path ?? "") && each.endsWith(query.glob ? ".md" : ""))
      .sort()
      .map((each) => `${each}:1:${tree[each]?.slice(0, -padding.length)}`);
    expect(await grepIn(files, { ...query, pattern: "<" })).toEqual(expected);
    await settle();
  }
  await files.search({ pattern: "<" });
  await settle();
  expect(await cleanUpWorkspace(scope, { dryRun: true })).toMatchObject({ stalePacks: 0 });
  const { objects } = await bucket.list({ prefix: "cache/" });
  expect(Math.floor(objects.reduce((sum, { size }) => sum + size, 0) / padding.length)).toBe(Object.keys(tree).length);
});

test("a first search of a big workspace stops within a Worker's limits, and hands back a cursor", async () => {
  const { bucket, tally, reset } = counted(memoryBucket());
  const { files, settle } = bareWorkspace(bucket);
  await writeAll(
    files,
    numbered(2500, (n) => (n % 100 ? "hay" : "needle")),
  );
  await settle();
  await bucket.delete((await bucket.list({ prefix: "cache/" })).objects.map(({ key }) => key));
  reset();
  expect(await files.search({ pattern: "needle" })).toHaveProperty("cursor");
  await settle();
  expect(tally.requests).toBeLessThan(900);
  expect(await grepIn(files, { pattern: "needle" })).toHaveLength(25);
  await settle();
  expect(await files.search({ pattern: "needle" })).not.toHaveProperty("cursor");
});

test("a file with more matches than a page holds goes on in the next", async () => {
  const { files } = await packed({ a: "x\n".repeat(100_000) });
  for (const path of ["", "a"]) {
    expect(await files.search({ pattern: "x", path })).toHaveProperty("cursor");
    expect((await grepIn(files, { pattern: "x", path })).every((line, index) => line === `a:${index + 1}:x`)).toBe(
      true,
    );
    expect(await grepIn(files, { pattern: "x", path })).toHaveLength(100_000);
  }
});

test.each(["delete", "removeDirectory", "move"] as const)(
  "%s takes a text out of the pack before it answers",
  async (call) => {
    const { bucket, files } = await packed(numbered(30, (n) => `<${n}>`));
    expect(await keysHolding(bucket, "<4>", "cache/")).toHaveLength(1);
    if (call === "delete") await files.delete("d1/4.ts");
    else await (call === "move" ? files.move("d1", "e") : files.removeDirectory("d1", { recursive: true }));
    expect(await keysHolding(bucket, "<4>", "cache/")).toEqual([]);
  },
);

test("the rest of the pack outlives a delete", async () => {
  const { files, settle, tally, reset } = await packed(numbered(30, (n) => `<${n}>`));
  await files.delete("d1/4.ts");
  await settle();
  reset();
  expect(await grepIn(files, { pattern: "<" })).toHaveLength(29);
  expect(tally.byKind.get).toBe(1);
});

test("no order of a refresh and two deletes leaves deleted text packed", async () => {
  const property = fc.asyncProperty(fc.infiniteStream(fc.nat(3)), async (delays) => {
    const bucket = memoryBucket();
    await writeAll(
      bareWorkspace(bucket).files,
      numbered(9, (n) => (n < 2 ? "secret" : "other")),
    );
    async function dawdle() {
      for (let turns = delays.next().value ?? 0; turns > 0; turns--) await new Promise(setImmediate);
    }
    const uneven = intercept(bucket, (_, send) => dawdle().then(send).finally(dawdle));
    const { files, settle } = bareWorkspace(uneven);
    await files.search({ pattern: "x" });
    await files.delete("d0/0.ts");
    await files.delete("d1/1.md");
    await settle();
    expect(await keysHolding(bucket, "secret")).toEqual([]);
  });
  await fc.assert(property, { seed: 2, numRuns: 150, endOnFailure: true });
});

test("text that racing searches packed three times over leaves with its delete", async () => {
  const { bucket, files, settle } = await packed(numbered(9, (n) => `<${n}>`));
  const { objects } = await bucket.list({ prefix: "cache/" });
  const shard = (await (await bucket.get(objects[0]?.key ?? ""))?.bytes()) ?? toBytes("");
  for (const last of ["d1/4.ts", "d2/2.ts"]) await bucket.put(`cache/pack/${last}`, shard, OVERWRITE);
  await files.delete("d0/0.ts");
  await settle();
  expect(await keysHolding(bucket, "<0>")).toEqual([]);
});

test("a line that a pattern would take too long on is named, not passed over", async () => {
  const { files } = await packed({ a: `${"a".repeat(300_000)}\n${"a".repeat(1000)}c` });
  expect(await files.search({ pattern: "[ab]{1000}c" })).toMatchObject({
    results: [{ matches: [{ line: 2 }] }],
    skipped: [{ path: "a", reason: expect.stringMatching(/^Line 1 /) }],
  });
});

test("a pack too large for one call is searched in several", async () => {
  const { files, tally } = await packed(numbered(800, (n) => `<${n}>\n${"-".repeat(128_000)}`));
  expect(await files.search({ pattern: "<" })).toHaveProperty("cursor");
  expect(tally.byKind.get).toBe(60);
  expect(new Set(await grepIn(files, { pattern: "<" })).size).toBe(800);
});

test("overwritten text leaves at the next search or tidying", async () => {
  const { bucket, files, settle, scope } = await packed(numbered(30, (n) => `<${n}>`));
  await files.write("d1/4.ts", "new");
  await files.search({ pattern: "x" });
  await settle();
  expect(await keysHolding(bucket, "<4>")).toEqual([]);
  await files.write("d1/7.md", "new");
  for (const dryRun of [true, false])
    expect(await cleanUpWorkspace(scope, { dryRun })).toMatchObject({ stalePacks: 1 });
  expect(await keysHolding(bucket, "<7>")).toEqual([]);
});

test("a damaged pack changes no result, and is rebuilt", async () => {
  const { bucket, files, settle } = await packed(numbered(30, (n) => `<${n}>`));
  for (const { key } of (await bucket.list({ prefix: "cache/" })).objects)
    await bucket.put(key, toBytes("[{"), OVERWRITE);
  expect(await grepIn(files, { pattern: "<" })).toHaveLength(30);
  await settle();
  expect(await keysHolding(bucket, "<4>", "cache/")).toHaveLength(1);
});

test("readMany gives what single reads give, whatever has happened to the pack within one second", async () => {
  const clock = testClock();
  const memory = memoryBucket({ clock: { now: () => Math.floor(clock.now() / 1000) * 1000 } });
  const { files, settle } = bareWorkspace(memory, clock);
  const paths = Array.from({ length: 30 }, (_, n) => `d${n % 3}/${n}`);
  const contents = ["", "text", "\ufeffGröße\r\n", Uint8Array.of(0, 255), Uint8Array.of(0xe9), patterned(20_000)];
  const file = fc.record({
    path: fc.constantFrom(...paths.slice(0, 12)),
    content: fc.constantFrom(...contents),
    contentType: fc.constantFrom("text/plain", "image/png"),
  });
  const step = fc.record({ kind: fc.constantFrom("write", "retype", "all", "delete", "search", "other tool"), file });
  for (const { kind, file } of fc.sample(step, { seed: 7, numRuns: 120 })) {
    const { path, content, contentType } = file;
    const old = await (await files.read(path))?.bytes();
    if (kind === "write") await files.write(path, content, { contentType });
    if (kind === "retype") await files.write(path, old ?? content, { contentType });
    if (kind === "all")
      await files.writeMany(paths.map((each, n) => ({ path: each, content: contents[n % 6], contentType })));
    if (kind === "delete") await files.delete(path);
    if (kind === "search") await files.search({ pattern: "x" });
    if (kind === "other tool") {
      clock.advance(1000);
      await memory.put(`files/${path}`, old ?? toBytes("new"), OVERWRITE, { contentType: "text/x-other" });
    }
    await settle();
    // As the sweep would, so that every file can be packed again.
    await memory.delete((await memory.list({ prefix: "notices/type" })).objects.map(({ key }) => key));
    const plain = (found) => found && { ...found, content: Buffer.from(found.content).toString("base64") };
    const singly = await Promise.all(paths.map(async (each) => (await files.readMany([each]))[0]));
    expect((await files.readMany(paths)).map(plain), kind).toEqual(singly.map(plain));
    await settle();
  }
});

test("a type that changes while writeMany's files are still being packed is not served", async () => {
  const memory = memoryBucket({ clock: { now: () => Date.now() - (Date.now() % 60_000) } });
  const { files, settle } = bareWorkspace(memory);
  const tree = numbered(20, (n) => `<${n}>`);
  await writeAll(files, tree);
  await files.write("d0/0.ts", "<0>", { contentType: "image/png" });
  await settle();
  expect((await files.readMany(Object.keys(tree)))[0]).toMatchObject({ contentType: "image/png" });
});

test("what is deleted right after a writeMany is not packed", async () => {
  const bucket = memoryBucket();
  const { files, settle } = bareWorkspace(bucket);
  await writeAll(
    files,
    numbered(20, (n) => `<${n}>`),
  );
  await files.delete("d1/4.ts");
  expect(await keysHolding(bucket, "<4>")).toEqual([]);
  await settle();
  expect([await keysHolding(bucket, "<4>"), (await keysHolding(bucket, "<5>", "cache/")).length]).toEqual([[], 1]);
});
