import { Bash } from "just-bash/browser";
import { describe, expect, test } from "vitest";
import { BucketFault } from "../../src/bucket/bucket.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import type { Workspace } from "../../src/index.ts";
import { createFileSystem, createShell } from "../../src/shell/index.ts";
import { systemClock } from "../../src/wire/clock.ts";
import { deployment, PREFIX } from "../support/deployment.ts";
import { useSite, WAYS } from "../support/ways.ts";
import { treeOf } from "./trees.ts";

const textAt = async (files: Workspace, path: string) => (await files.read(path))?.text();

async function workspaceWith(tree: Record<string, string | Uint8Array>) {
  const site = await deployment();
  const { files } = site.session();
  const all = Object.entries(tree).map(([path, content]) => ({ path, content }));
  while (all.length) await files.writeMany(all.splice(0, 200));
  return { ...site, files };
}

/** A shell in which `sleep 1` lets someone else act in the middle of the command. */
const interrupted = (files: Workspace, meanwhile: () => Promise<unknown>) =>
  createShell(files, {
    clock: {
      ...systemClock,
      sleep: async (time, signal) => void (await (time === 1000 ? meanwhile() : systemClock.sleep(time, signal))),
    },
  });

describe.each(WAYS)("the shell through $name", (way) => {
  const site = useSite(way);

  test("changes files and directories, and another replica sees them", async () => {
    const open = () => site.replica().user({ tenant: "t", user: "u" }).session("shell").files;
    await open().write("in/sales.csv", "north,3\nsouth,4\n");
    const script =
      "mkdir out empty; awk -F, '{ n += $2 } END { print n }' in/*.csv | tee out/sum; mv in/sales.csv .; pwd";
    expect(await createShell(open()).exec(script)).toEqual({ stdout: "7\n/workspace\n", stderr: "", exitCode: 0 });
    expect((await createShell(open()).exec("find . | sort; cat out/sum")).stdout).toBe(
      ".\n./empty\n./in\n./out\n./out/sum\n./sales.csv\n7\n",
    );
  });
});

test("mkdir and rmdir are the workspace's markers", async () => {
  const { files, memory } = await workspaceWith({});
  await createShell(files).exec("mkdir -p a/b");
  expect(await memory.head(`${PREFIX}files/a/b/`)).toMatchObject({ size: 0 });
  await createShell(files).exec("rmdir a/b");
  expect(await treeOf(files)).toEqual({ a: "directory" });
});

describe("a conflict overwrites nothing, and is told", () => {
  test.each([
    ["an edit", "sed -i s/1/2/ a; echo new > n; sleep 1", "a"],
    ["a file that was created meanwhile", "echo mine > n; echo 2 > a; sleep 1", "n"],
    ["a delete", "rm a; echo new > n; sleep 1", "a"],
    ["a move", "cat a; mv a n; sleep 1", "a"],
    ["a directory's removal", "rm -r d; sleep 1", "d/new"],
  ])("%s", async (_, script, path) => {
    const { files } = await workspaceWith({ a: "1", "d/x": "1" });
    let expected: object;
    const result = await interrupted(files, async () => {
      await files.write(path, "theirs");
      expected = await treeOf(files);
    }).exec(script);
    expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(`"${path}".* Nothing was stored`) });
    expect(await treeOf(files)).toEqual(expected);
  });
});

describe("a command that passes a bound says so and stores nothing", () => {
  test.each([
    ["while :; do :; done", { commands: 100 }, /too many commands|iterations/],
    ["awk 'BEGIN { print 1; while (1) {} }' > out 2>/dev/null; true", { commands: 100 }, /awk/],
    ["echo a | sed ':a;ba' > out; true", { commands: 100 }, /sed/],
    ["echo 1 | jq 'repeat(1)' > out 2>/dev/null; true", { commands: 100 }, /limit/],
    ["f() { f; }; (f) 2>/dev/null; true", {}, /limit/],
    ["sleep 5", { seconds: 1 }, /seconds: 1/],
    ["while :; do cat big > /dev/null; done", { seconds: 1, commands: 1e8 }, /seconds: 1|limit/],
    ["cat big 2>/dev/null; true", { memoryBytes: 50_000 }, /memoryBytes/],
    ["while :; do cat big >> out; done", { memoryBytes: 1_000_000 }, /memoryBytes/],
    ["cat big; cat big", { outputBytes: 150_000 }, /output/],
  ])("%s", async (script, limits, cause) => {
    const { files } = await workspaceWith({ big: "x".repeat(100_000) });
    const result = await createShell(files, { limits }).exec(`echo 1 > first; ${script}`);
    expect(result).toMatchObject({ exitCode: 126, stderr: expect.stringMatching(/Nothing was stored/) });
    expect(result.stderr).toMatch(cause);
    expect(Object.keys(await treeOf(files))).toEqual(["big"]);
  });
});

test("an outage is thrown, and never read as a missing file", async () => {
  const { memory, session } = await workspaceWith({ a: "needle" });
  const down = intercept(memory, (call, send) =>
    call.keys[0].endsWith("files/a") ? Promise.reject(new BucketFault("refused", "Down.")) : send(),
  );
  const script = "grep -r needle . 2>/dev/null || echo none > verdict";
  await expect(createShell(session("s", down).files).exec(script)).rejects.toMatchObject({ code: "unavailable" });
  expect(await session().files.stat("verdict")).toBeNull();
});

test("it reaches its workspace, its mounts and /tmp, and nothing else", async () => {
  const { files, session, user } = await workspaceWith({ a: "mine" });
  await session("other").files.write("secret", "theirs");
  const [handbook, drop] = [user().workspace("tenant", "handbook"), user().workspace("user", "drop")];
  await handbook.write("rules", "be kind");
  const shell = createShell(files, {
    mounts: { handbook: { workspace: handbook, readOnly: true }, drop: { workspace: drop } },
  });
  for (const script of [
    "cat ../other/files/secret",
    "cat /workspace/../../sessions/other/files/secret",
    `cat ${import.meta.filename}`,
    "curl http://localhost/",
    "ln -s /mnt/drop link",
    "echo x > /mnt/handbook/rules",
    "rm /mnt/handbook/rules",
    "echo lost > /report.md",
    "mkdir /out",
    "echo lost > /tmp/r && cp /tmp/r /report.md",
    "echo lost > /tmp/r && mv /tmp/r /report.md",
    "echo x > 'a\\b'",
  ]) {
    expect(await shell.exec(script), script).toMatchObject({
      stdout: "",
      exitCode: expect.toSatisfy((code) => code > 0),
    });
  }
  expect(await shell.exec("cp /mnt/handbook/rules /tmp/r && cat /tmp/r && mv a /mnt/drop/")).toMatchObject({
    stdout: "be kind",
    exitCode: 0,
  });
  expect([await treeOf(files), await textAt(drop, "a"), await textAt(handbook, "rules")]).toEqual([
    {},
    "mine",
    "be kind",
  ]);
  expect((await shell.exec("ls /tmp")).stdout).toBe("");
});

test("a file larger than its memory can be moved", async () => {
  const content = "x".repeat(3_000_000);
  const { files } = await workspaceWith({ big: content });
  expect(await createShell(files, { limits: { memoryBytes: 100_000 } }).exec("mv big moved")).toMatchObject({
    exitCode: 0,
  });
  expect([await files.stat("big"), (await textAt(files, "moved")) === content]).toEqual([null, true]);
});

test("a command fetches what it reads, however large the workspace", async () => {
  const tree = Object.fromEntries(Array.from({ length: 2500 }, (_, n) => [`d${n % 2}/${n}`, `${n}`]));
  const { session, measure } = await workspaceWith(tree);
  const run = (script: string) => measure(() => createShell(session().files).exec(script));
  expect(await run("echo hello")).toMatchObject({ requests: 0 });
  const one = await run("cat d1/999");
  expect(one.result.stdout).toBe("999");
  expect(one.requests).toBeLessThanOrEqual(7);
  expect((await run("find . -type f | wc -l")).result.stdout).toBe("2500\n");
});

test("the file system serves a Bash of the host's own", async () => {
  const { files } = await workspaceWith({ names: "b\na\n" });
  const fs = createFileSystem(files);
  await new Bash({ fs, cwd: "/" }).exec("sort names > sorted");
  expect(await files.stat("sorted")).toBeNull();
  await fs.save();
  expect(await textAt(files, "sorted")).toBe("a\nb\n");
});

test("grep -r over 300 files takes 20 requests on a cold instance", async () => {
  const text = (n: number) => (n % 100 ? "hay\n" : "needle\n").padEnd(4096, "text\n");
  const tree = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`d${n % 10}/${n}.txt`, text(n)]));
  const { session, measure } = await workspaceWith(tree);
  const { result, requests } = await measure(() => createShell(session().files).exec("grep -rl needle . | sort"));
  expect(result.stdout).toBe("d0/0.txt\nd0/100.txt\nd0/200.txt\n");
  expect(requests).toBeLessThanOrEqual(20);
});

test("a script that chmod has made executable runs in a later command", async () => {
  const { files } = await workspaceWith({ "run.sh": "echo ran\n" });
  const shell = createShell(files);
  expect((await shell.exec("./run.sh")).stderr).toMatch(/Permission denied/);
  await shell.exec("chmod +x run.sh");
  expect(await files.stat("run.sh")).toMatchObject({ executable: true });
  expect((await shell.exec("./run.sh")).stdout).toBe("ran\n");
});

test("a move keeps a file's content type", async () => {
  const { files } = await workspaceWith({});
  await files.write("photo", "x", { contentType: "image/png" });
  await createShell(files).exec("mv photo picture");
  expect(await files.stat("picture")).toMatchObject({ contentType: "image/png" });
});

test("an undo takes back all that a command changed on a tracked workspace", async () => {
  const { files } = await workspaceWith({ a: "1", "d/b": "2", "d/c": "3", big: "x".repeat(1_100_000) });
  await files.createDirectory("empty");
  const before = await treeOf(files);
  const script = "sed -i s/1/one/ a; mv d/b moved; rm -r d; echo file > d; rmdir empty; mkdir -p n/m; mv big n/";
  expect(await createShell(files.track("turn")).exec(script)).toMatchObject({ exitCode: 0 });
  expect(Object.keys(await treeOf(files))).toEqual(["a", "d", "moved", "n", "n/big", "n/m"]);
  expect(await files.undo("turn")).toMatchObject({ conflicts: [] });
  expect(await treeOf(files)).toEqual(before);
});

test("an undo puts back the executable bits that a command changed", async () => {
  const { files } = await workspaceWith({ removed: "1", moved: "2", plain: "3" });
  await createShell(files).exec("chmod +x removed moved");
  await createShell(files.track("turn")).exec("rm removed; mv moved away; chmod +x plain");
  await files.undo("turn");
  const listed = await createShell(files).exec(
    'for each in *; do [ -x "$each" ] && echo "$each*" || echo "$each"; done',
  );
  expect(listed.stdout).toBe("moved*\nplain\nremoved*\n");
});
