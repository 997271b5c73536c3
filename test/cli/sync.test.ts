import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { inBucket, inFolder } from "../sync/folders.ts";
import { PATIENTLY, useServedFolder } from "./run.ts";

const here = useServedFolder();
const { run, at, write } = here;
const filesOf = (session: string) => here.user.session(session).files;

test("sync says what it does or would do, and names a conflict", async () => {
  write({ "a/x.txt": "1", "a/d/y": "2" });
  const planned = await run("sync s a --dry-run");
  expect([planned.stdout, await inBucket(filesOf("s"))]).toEqual(["push\tadded\td/y\npush\tadded\tx.txt\n", {}]);
  expect(await run("sync s a")).toMatchObject({ code: 0, stderr: "" });
  write({ "a/x.txt": "ours" });
  rmSync(at("a/d/y"));
  await filesOf("s").write("x.txt", "theirs");
  const { copy } = (await run("sync s a --json")).json().find(({ kind }) => kind === "conflict");
  expect((await run("sync s b --pull")).code).toBe(0);
  expect(inFolder(at("b"))).toEqual({ d: "/", "x.txt": "theirs", [copy]: "ours" });
});

test.each([
  ["sync typo new --pull", /no session "typo"/],
  ["sync s missing --push", /no folder missing/],
  ["sync s .haversack", /own folder/],
  ["sync s a --push --pull", /cannot be used with/],
])("%s is refused", async (command, cause) => {
  const { code, stderr } = await run(command);
  expect([code > 0, stderr]).toEqual([true, expect.stringMatching(cause)]);
});

test("a data folder within the folder stays there, whatever its name", async () => {
  write({ "own/a": "1", "own/my [data]/secret": "2" });
  const token = (await run("token")).stdout.trim();
  await run(["sync", "own", "own", "--data", "own/my [data]", "--url", here.url, "--token", token]);
  expect(await inBucket(filesOf("own"))).toEqual({ a: "1" });
});

test("a sync that is killed can be repeated", PATIENTLY, async () => {
  const tree = Object.fromEntries(Array.from({ length: 450 }, (_, n) => [`from/${n % 7}/${n}`, `${n}`]));
  write(tree);
  for (const folder of ["from", "to"]) {
    const doomed = here.start(["sync", "killed", folder]);
    doomed.child.stdout.once("data", () => doomed.child.kill("SIGKILL"));
    expect((await doomed.ended).code).toBeNull();
    expect(await run(`sync killed ${folder}`)).toMatchObject({ code: 0, stderr: "" });
  }
  expect(inFolder(at("to"))).toEqual(inFolder(at("from")));
  expect(Object.keys(inFolder(at("to")))).toHaveLength(457);
});

test("--watch carries changes both ways", PATIENTLY, async () => {
  write({ "watched/a": "1" });
  const watcher = here.start("sync watched watched --watch --every 1s".split(" "));
  await vi.waitUntil(() => filesOf("watched").stat("a"), PATIENTLY);
  await filesOf("watched").write("b", "2");
  await vi.waitUntil(() => existsSync(at("watched/b")), PATIENTLY);
  expect(await watcher.stop("SIGINT")).toMatchObject({ code: 130, stderr: "" });
});

test("two names that the disk takes for one are named, and neither is deleted or replaced", async () => {
  const folding = { env: { NODE_OPTIONS: `--import=${new URL("folding-disk.ts", import.meta.url)}` } };
  for (const name of ["A.txt", "a.txt"]) await filesOf("twins").write(name, name);
  for (let round = 0; round < 2; round++) {
    expect(await run("sync twins twins", folding)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/a\.txt.*A\.txt/),
    });
  }
  expect(readdirSync(at("twins"))).toEqual([".haversack-sync", "A.txt"]);
  expect(readFileSync(at("twins/A.txt"), "utf8")).toBe("A.txt");
  expect(await inBucket(filesOf("twins"))).toEqual({ "A.txt": "A.txt", "a.txt": "a.txt" });
});

test("put and get keep the executable bit", async () => {
  write({ "tools/run": "1", "tools/was": "2" });
  chmodSync(at("tools/was"), 0o755);
  await run("put bits tools");
  chmodSync(at("tools/was"), 0o644);
  chmodSync(at("tools/run"), 0o755);
  await run("put bits tools");
  await Promise.all([run("get bits tools got"), run("get bits tools/run one")]);
  expect([inFolder(at("got")), statSync(at("one")).mode & 0o100]).toEqual([{ run: "1*", was: "2" }, 0o100]);
});
