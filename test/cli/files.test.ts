import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { inert } from "../../src/cli/output.ts";
import { PART_BYTES } from "../../src/wire/upload.ts";
import { listen } from "../support/serve.ts";
import { useServedFolder } from "./run.ts";

const here = useServedFolder();
const { run, at, write } = here;
const filesOf = (session: string) => here.user.session(session).files;
const namesIn = async (session: string) =>
  (await filesOf(session).list("", { recursive: true }))?.entries.map(({ name }) => name);

test("a folder comes back from put and get as it was, with a file in parts and an empty directory", async () => {
  const large = randomBytes(PART_BYTES + 5);
  write({ "tree/a b#%.txt": "one\r\n", "tree/deep/é/large.bin": large, "tree/nothing": "" });
  mkdirSync(at("tree/empty"));
  expect(await run("put round tree")).toMatchObject({ code: 0, stderr: "" });
  expect(await run("get round tree copy")).toMatchObject({ code: 0, stderr: "" });
  const listed = (folder: string) => readdirSync(at(folder), { recursive: true }).sort();
  expect(listed("copy")).toEqual(listed("tree"));
  expect(readFileSync(at("copy/deep/é/large.bin")).equals(large)).toBe(true);
  expect(readFileSync(at("copy/a b#%.txt"), "utf8")).toBe("one\r\n");
});

test("put takes standard input, and cat gives a pipe the same bytes", async () => {
  const input = Buffer.from([0xff, 0x1b, 0x5b, 0, 13, 10]);
  expect((await run("put piped - raw.bin --json", { input })).json()).toMatchObject([{ path: "raw.bin", size: 6 }]);
  expect((await run("cat piped raw.bin")).bytes()).toEqual(input);
  expect((await run("cat piped raw.bin --json")).json()).toMatchObject([{ base64: input.toString("base64") }]);
});

test("put leaves out links and the folder that holds the secret, and refuses two names for one path", async () => {
  write({ "mixed/a/b": "first", "mixed/a\\b": "second", "mixed/data/secret": "hidden" });
  symlinkSync(at(".haversack/secret"), at("mixed/link"));
  const token = (await run("token")).stdout.trim();
  const { code, stderr } = await run(`put mixed mixed / --data mixed/data --url ${here.url} --token ${token}`);
  expect(code).toBe(1);
  for (const part of ["Left out mixed/link", "Left out mixed/data", "at the same path"]) expect(stderr).toContain(part);
  expect(await namesIn("mixed")).toEqual(["a", "a/b"]);
});

test("put stores a file inside a directory that exists, and --no-clobber keeps what is there", async () => {
  write({ "note.txt": "new" });
  await filesOf("kept").write("out/note.txt", "old");
  expect((await run("put kept note.txt out --no-clobber")).code).toBe(1);
  expect(await (await filesOf("kept").read("out/note.txt"))?.text()).toBe("old");
});

test("ls, grep and rm work on what is stored, and their exit codes tell a miss from a failure", async () => {
  await filesOf("s").writeMany([
    { path: "a.txt", content: "one\nTwo\n" },
    { path: "out/b.csv", content: "two" },
  ]);
  expect((await run("ls s")).stdout).toMatch(/^ +8 B {2}\S+Z {2}a\.txt\n +out\/\n$/);
  expect((await run("ls s --glob *.csv --json")).json()).toMatchObject([{ name: "out/b.csv", size: 3 }]);
  expect((await run("grep s -i two")).stdout).toBe("a.txt:2:Two\nout/b.csv:1:two\n");
  expect(await run("grep s TWO")).toMatchObject({ code: 1, stdout: "", stderr: "" });
  expect(await run("grep s (")).toMatchObject({ code: 2, stderr: expect.stringContaining("pattern") });
  const removal = await run("rm s out nope a.txt --json");
  expect(removal).toMatchObject({ code: 1, stdout: '{"path":"a.txt"}\n' });
  expect(removal.stderr).toContain('"code":"not_empty"');
  expect(removal.stderr).toContain('"code":"not_found"');
  expect((await run("rm s")).code).toBe(2);
  expect((await run("rm s -r out")).code).toBe(0);
  expect(await namesIn("s")).toEqual([]);
  expect((await run("rm s --session")).code).toBe(0);
  expect(await run("ls s")).toMatchObject({ code: 1, stderr: 'haversack: There is no session "s".\n' });
});

test("--in reaches a tenant's workspace, and a link to it lasts as long as was asked", async () => {
  await run("put --in tenant handbook - rules.md", { input: "Be kind" });
  const [link] = (await run("link --in tenant handbook rules.md --expires 2d --json")).json();
  expect(await (await fetch(link.url)).text()).toBe("Be kind");
  expect((Date.parse(link.expiresAt) - Date.now()) / 3_600_000).toBeCloseTo(48, 0);
  expect(await run("link handbook rules.md")).toMatchObject({ code: 1, stdout: "" });
});

test("get writes neither through a linked folder nor through a linked file", async () => {
  write({ "outside/victim": "safe" });
  mkdirSync(at("target"));
  symlinkSync(at("outside"), at("target/folder"));
  symlinkSync(at("outside/victim"), at("target/file"));
  await filesOf("links").writeMany(["folder/victim", "folder/new/a", "file"].map((path) => ({ path, content: "x" })));
  expect(await run("get links / target")).toMatchObject({ code: 1, stderr: expect.stringContaining("symbolic link") });
  expect(readdirSync(at("outside"))).toEqual(["victim"]);
  expect(readFileSync(at("outside/victim"), "utf8")).toBe("safe");
  expect(readFileSync(at("target/file"), "utf8")).toBe("x");
});

test("get refuses listed names that climb out, and leaves nothing of a download that broke off", async () => {
  const entries = [
    ...["../escaped", "a\\..\\..\\escaped"].map((name) => ({ name, type: "directory" })),
    ...["../escaped", "cut"].map((name) => ({ name, type: "file" })),
  ];
  const headers = { ETag: '"1"', "Haversack-Size": "100", "Last-Modified": new Date().toUTCString() };
  const service = await listen(({ url }) =>
    url.includes("/directories/") ? Response.json({ entries }) : new Response("short", { headers }),
  );
  onTestFinished(service.stop);
  const { code, stderr } = await run(`get s / climbing --url ${service.url} --token any`);
  expect(code).toBe(1);
  expect(stderr.match(/holds "\.\."/g)).toHaveLength(3);
  expect(stderr).toContain("broke off");
  expect(existsSync(at("escaped"))).toBe(false);
  expect(readdirSync(at("climbing"))).toEqual([]);
});

test("stored names and text cannot drive a terminal", async () => {
  const hostile = "x\x1b]0;title\x07\x9b2J\r\u202ey";
  const session = here.user.session(hostile);
  await session.update({ title: `${hostile}\nforged line` });
  await session.files.write("a\u202etxt.exe", hostile);
  await session.history().append([hostile]);
  const commands = [
    ["sessions", "-n", "1"],
    ["sessions", "-n", "1", "--json"],
    ["ls", hostile],
    ["cat", hostile, "a\u202etxt.exe"],
    ["grep", hostile, "title"],
    ["history", hostile],
    ["history", `${hostile}?`],
  ];
  for (const args of commands) {
    const { stdout, stderr } = await run(args, { terminal: true });
    expect(stdout + stderr).toContain("\\u202e");
    expect((stdout + stderr).trimEnd()).not.toMatch(/(?!\t)[\p{Cc}\u202e]/u);
  }
});

test("JSON keeps its meaning when it is made inert", () => {
  const text = fc.string({ unit: fc.integer({ min: 0, max: 0x2070 }).map((code) => String.fromCharCode(code)) });
  fc.assert(
    fc.property(text, (value) => JSON.parse(inert(JSON.stringify(value))) === value),
    { seed: 7 },
  );
});

test("a reader that goes away ends cat quietly, and does not cut an upload short", async () => {
  await filesOf("pipe").write("large", new Uint8Array(2_000_000));
  const cat = here.start(["cat", "pipe", "large"]);
  await once(cat.child.stdout, "data");
  cat.child.stdout.destroy();
  expect(await cat.ended).toMatchObject({ code: 0, stderr: "" });

  write(Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`many/${index}`, "x"])));
  const put = here.start(["put", "unread", "many", "/"]);
  put.child.stdout.destroy();
  expect(await put.ended).toMatchObject({ code: 0, stderr: "" });
  expect(await namesIn("unread")).toHaveLength(20);
});
