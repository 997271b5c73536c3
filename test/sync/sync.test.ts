import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { OVERWRITE } from "../../src/bucket/bucket.ts";
import { createStore, memoryBucket, type Workspace } from "../../src/index.ts";
import { sync, watch } from "../../src/sync/index.ts";
import { temporaryFolder } from "../files/folder.ts";
import { freshSession, patterned, sameBytes, writeAll } from "../files/workspaces.ts";
import { deployment, PREFIX } from "../support/deployment.ts";
import { useSite, WAYS } from "../support/ways.ts";
import { inBucket, inFolder } from "./folders.ts";

async function synced(tree: Record<string, string>) {
  const site = await deployment();
  const [session, folder] = [site.session(), temporaryFolder(tree)];
  await sync(session, folder);
  const at = (path: string) => join(folder, path);
  return { ...site, open: site.session, session, files: session.files, folder, at };
}

/** The session, with something that happens just before the first call of one method. */
function before(session: { id: string; files: Workspace }, method: string, meanwhile: () => unknown) {
  let happened: unknown;
  async function late(...args: unknown[]) {
    happened ??= Promise.resolve(meanwhile());
    await happened;
    return session.files[method](...args);
  }
  return { ...session, files: { ...session.files, [method]: late } };
}

describe.each(WAYS)("sync through $name", (way) => {
  const site = useSite(way);

  test("carries files, directories, deletes, and a change of the bit alone", async () => {
    const { session } = freshSession(site);
    const large = patterned(9_000_000);
    const [a, b] = [temporaryFolder({ "d/run é": "1", old: "2", large }), temporaryFolder()];
    mkdirSync(join(a, "empty"));
    await sync(session, a);
    await sync(session, b);
    expect(sameBytes(readFileSync(join(b, "large")), large)).toBe(true);
    chmodSync(join(b, "d/run é"), 0o755);
    for (const path of ["old", "large"]) rmSync(join(b, path));
    await sync(session, b);
    await sync(session, a);
    expect(inFolder(a)).toEqual({ d: "/", "d/run é": "1*", empty: "/" });
  });
});

test("nothing changed costs the listing alone, and one changed file two round trips more", async () => {
  const tree = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`d${n % 5}/${n}`, `${n}`]));
  const { open, files, folder, at, measure } = await synced({ ...tree, ".gitignore": "dist\n" });
  chmodSync(at("d0/0"), 0o755);
  await sync(open(), folder);
  const cold = () => measure(() => sync(open(), folder));
  // A new instance also reads the bucket's format and the session's record.
  const idle = { roundTrips: 1, requests: 4, byKind: { list: 2 }, result: { changes: [] } };
  expect(await cold()).toMatchObject(idle);
  writeFileSync(at("d0/0"), "ours");
  expect(await cold()).toMatchObject({ roundTrips: 3, result: { changes: [{ side: "bucket" }] } });
  await files.write("d1/1", "theirs");
  expect(await cold()).toMatchObject({ roundTrips: 3, result: { changes: [{ side: "folder" }] } });
  expect(await cold()).toMatchObject(idle);
});

test("1,000 files that a sync has pushed are pulled in 30 requests", async () => {
  const tree = Object.fromEntries(Array.from({ length: 1000 }, (_, n) => [`d${n % 10}/${n}`, `${n}`.padEnd(4096)]));
  const { open, folder, measure } = await synced(tree);
  const empty = temporaryFolder();
  expect((await measure(() => sync(open(), empty))).requests).toBeLessThanOrEqual(30);
  expect(inFolder(empty)).toEqual(inFolder(folder));
});

describe("a file that changed on both sides is kept twice and named", () => {
  const copy = `a.conflict-${createHash("md5").update("ours").digest("hex").slice(0, 8)}.txt`;
  const both = { "a.txt": "theirs", [copy]: "ours" };

  test.each([
    ["both", both, both],
    ["push", { "a.txt": "ours" }, both],
    ["pull", both, { "a.txt": "theirs" }],
  ] as const)("direction %s", async (direction, local, stored) => {
    const { session, files, folder, at } = await synced({ "a.txt": "base" });
    writeFileSync(at("a.txt"), "ours");
    await files.write("a.txt", "theirs");
    expect((await sync(session, folder, { direction })).conflicts).toEqual([{ path: "a.txt", copy }]);
    await sync(session, folder, { direction });
    expect([inFolder(folder), await inBucket(files)]).toEqual([local, stored]);
    await sync(session, folder);
    expect([inFolder(folder), await inBucket(files)]).toEqual([both, both]);
  });

  test.each(["readMany", "write"])("also when the second change comes just before %s", async (method) => {
    const { session, files, folder, at } = await synced({ "a.txt": "base" });
    const changes = [() => files.write("a.txt", "theirs"), () => writeFileSync(at("a.txt"), "ours")];
    const [first, second] = method === "write" ? changes.reverse() : changes;
    await first();
    expect(await sync(before(session, method, second), folder)).toMatchObject({ failed: [] });
    expect([inFolder(folder), await inBucket(files)]).toEqual([both, both]);
  });
});

test("a delete does not take a version that the sync has not seen", async () => {
  const { session, files, folder, at } = await synced({ a: "1", b: "2" });
  rmSync(at("a"));
  await sync(
    before(session, "delete", () => files.write("a", "new")),
    folder,
  );
  expect([inFolder(folder).a, (await inBucket(files)).a]).toEqual(["new", "new"]);
});

describe("nothing is deleted or replaced on the word of", () => {
  test("a folder that holds only the record", async () => {
    const { session, folder, at } = await synced({ a: "1", "d/b": "2" });
    for (const path of ["a", "d/b"]) rmSync(at(path));
    await sync(session, folder, { direction: "push" });
    await sync(session, folder);
    expect(inFolder(folder)).toEqual({ a: "1", d: "/", "d/b": "2" });
  });

  test.each(["another session's", "a deleted session's", "a torn"])("%s record", async (kind) => {
    const { open, session, folder, at, clock } = await synced({ a: "1", b: "2", c: "3" });
    if (kind !== "another session's") await session.delete();
    if (kind === "a torn") writeFileSync(at(".haversack-sync/record.json"), '{"format":1,');
    clock.advance(1000);
    const other = kind === "another session's" ? open("other") : open();
    await writeAll(other.files, { a: "1", c: "other" });
    rmSync(at("a"));
    await sync(other, folder);
    expect(Object.values(await inBucket(other.files)).sort()).toEqual(["1", "2", "3", "other"]);
    expect(inFolder(folder)).toEqual(await inBucket(other.files));
  });

  test("a rename whose upload was refused", async () => {
    const bucket = memoryBucket();
    const open = (limits = {}) => createStore({ bucket, limits }).user({ tenant: "t", user: "u" }).session("s");
    const folder = temporaryFolder({ old: "large" });
    await sync(open(), folder);
    rmSync(join(folder, "old"));
    for (const [path, text] of [
      ["new", "large"],
      ["small", "1"],
    ])
      writeFileSync(join(folder, path), text);
    const { failed } = await sync(open({ fileBytes: 2 }), folder);
    expect(failed).toEqual([{ path: "new", reason: expect.stringMatching(/fileBytes/) }]);
    expect(await inBucket(open().files)).toEqual({ old: "large", small: "1" });
  });
});

test("it ignores what git ignores, and .git", async () => {
  const tree = {
    ".gitignore": "\ufeff*.log\r\nbuild/\r\n/top\r\n!keep.log\r\n",
    "p/.gitignore": "!build/\n!in.log\nsecret\n",
    ...Object.fromEntries(
      "a.log A.LOG keep.log top build/x p/top p/build/x p/build/y.log p/in.log p/secret q/secret q/build ... .git/x p/.git/x"
        .split(" ")
        .map((path) => [path, "1"]),
    ),
  };
  const { files, folder } = await synced(tree);
  for (const path of [".git", "p/.git", ".haversack-sync"]) rmSync(join(folder, path), { recursive: true });
  const git = (...args: string[]) => spawnSync("git", args, { cwd: folder, encoding: "utf8" }).stdout;
  git("init");
  const stored = Object.entries(await inBucket(files)).flatMap(([path, text]) => (text === "/" ? [] : [path]));
  expect(stored.sort()).toEqual(
    git("ls-files", "--others", "--exclude-per-directory=.gitignore").trim().split("\n").sort(),
  );
});

test("ignored paths are left alone on both sides, also by a rule that is only now pulled", async () => {
  const { session, files, folder, at } = await synced({ a: "1", "was.env": "synced" });
  await writeAll(files, { ".gitignore": "*.env\n", "theirs.env": "2", ".GIT/hooks/pre-commit": "3" });
  writeFileSync(at("ours.env"), "4");
  rmSync(at("was.env"));
  for (let round = 0; round < 2; round++) await sync(session, folder);
  expect(Object.keys(inFolder(folder)).sort()).toEqual([".gitignore", "a", "ours.env"]);
  expect(Object.keys(await inBucket(files)).filter((path) => path.endsWith(".env"))).toEqual(["theirs.env", "was.env"]);
});

test("it follows no link, also one that appears during the sync", async () => {
  const outside = temporaryFolder({ secret: "theirs" });
  const { session, files, folder, at } = await synced({ a: "1", "d/b": "2", "late/c": "3" });
  rmSync(at("d"), { recursive: true });
  symlinkSync(outside, at("d"));
  symlinkSync(join(outside, "secret"), at("link"));
  await writeAll(files, { "d/new": "4", link: "5", "late/new": "6" });
  function swap() {
    rmSync(at("late"), { recursive: true });
    symlinkSync(outside, at("late"));
  }
  const { skipped } = await sync(before(session, "readMany", swap), folder);
  expect(skipped.map(({ path }) => path)).toEqual(["d", "late", "link"]);
  expect(inFolder(outside)).toEqual({ secret: "theirs" });
  expect(Object.values(await inBucket(files)).join("")).toBe("1/24/365");
});

test("names that the other side cannot hold are named, and another Unicode form is the same name", async () => {
  const decomposed = "é".normalize("NFD");
  const { session, files, folder, memory } = await synced({ "a\\b": "1", [`${decomposed}/${decomposed}`]: "2" });
  await memory.put(`${PREFIX}files/../out`, new Uint8Array(), OVERWRITE);
  await writeAll(files, { "é/é": "3", "é/new": "4" });
  expect((await sync(session, folder)).skipped.map(({ path }) => path)).toEqual(["a\\b", ".."]);
  expect(inFolder(folder)).toEqual({
    "a\\b": "1",
    [decomposed]: "/",
    [`${decomposed}/${decomposed}`]: "3",
    [`${decomposed}/new`]: "4",
  });
  expect(existsSync(join(folder, "../out"))).toBe(false);
});

test("a dry run changes nothing, and makes no folder", async () => {
  const { session } = await synced({ a: "1" });
  const parent = temporaryFolder();
  const { changes } = await sync(session, join(parent, "new"), { dryRun: true });
  expect([changes, readdirSync(parent)]).toEqual([[{ path: "a", side: "folder", kind: "added" }], []]);
});

test("a watch carries changes until it is aborted", async () => {
  const { files, folder, at } = await synced({ a: "1" });
  const stop = new AbortController();
  const seen = [];
  for await (const { changes } of watch({ id: "s", files }, folder, { seconds: 0.001, signal: stop.signal })) {
    if (seen.push(changes.map(({ path }) => path)) === 1) writeFileSync(at("a"), "2");
    else stop.abort();
  }
  expect([seen, await inBucket(files)]).toEqual([[[], ["a"]], { a: "2" }]);
});

test("a watch does not bring back a session that is deleted", async () => {
  const { session, folder } = await synced({ a: "1" });
  const watching = watch(session, folder, { seconds: 0.001 });
  await watching.next();
  await session.delete();
  await expect(watching.next()).rejects.toMatchObject({ code: "session_deleted" });
  expect([await session.info(), inFolder(folder)]).toEqual([null, { a: "1" }]);
});

test("a pull from a mistyped id leaves the record as it was", async () => {
  const { open, session, files, folder, at } = await synced({ a: "1", b: "2" });
  rmSync(at("a"));
  await sync(open("typo"), folder, { direction: "pull" });
  await sync(session, folder);
  expect(await inBucket(files)).toEqual({ b: "2" });
});
