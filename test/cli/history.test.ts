import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { PATIENTLY, useServedFolder } from "./run.ts";

const here = useServedFolder();
const { run, write, at } = here;
const logOf = (session: string) => here.user.session(session).history().raw;
const stored = async (session: string) => (await logOf(session).read()).entries;

const ENTRIES = ['{"z":1.0,"2":0}', '{"text":"é"}', '{"text":"é"}'];
const JSONL = `${ENTRIES.join("\n")}\n`;

test("a folder is imported to one session a file, however the files were saved", async () => {
  write({
    "saved/clean.jsonl": JSONL,
    "saved/windows.JSONL": `\ufeff${ENTRIES.join("\r\n\r\n")}`,
    "saved/._clean.jsonl": "\0\x05",
    "saved/README.md": "No history",
  });
  expect(await run("import saved")).toMatchObject({ code: 0, stderr: "" });
  for (const session of ["clean", "windows"]) expect((await run(`history ${session}`)).stdout).toBe(JSONL);
  expect((await run("sessions --json")).json()).toHaveLength(2);
});

test("an import adds nothing when it is repeated, even after more appends than a head remembers", async () => {
  write({ "again.jsonl": JSONL });
  await run("import again.jsonl");
  for (let turn = 0; turn < 130; turn++) await logOf("again").append([`${turn}`]);
  expect((await run("import again.jsonl --json")).json()).toMatchObject([{ entries: 3, added: 0 }]);
  expect(await stored("again")).toHaveLength(133);
});

test("imports that run at once store the file once", async () => {
  write({ "race.jsonl": JSONL });
  const results = await Promise.all([1, 2, 3].map(() => run("import race.jsonl --json")));
  expect(results.map((result) => result.json()[0].added).sort()).toEqual([0, 0, 3]);
  expect(await stored("race")).toEqual(ENTRIES);
});

test("a file that has grown adds its new entries, but does not bring back what was removed", async () => {
  await logOf("grown").append(ENTRIES.slice(0, 2));
  write({ "grown.jsonl": JSONL });
  expect((await run("import grown.jsonl")).stdout).toBe("grown\t1 entry added, 2 there already\n");
  const { entries, version } = await logOf("grown").read();
  expect(entries).toEqual(ENTRIES);
  await logOf("grown").splice({ from: 1, ifVersion: version });
  expect(await run("import grown.jsonl")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("bring them back"),
  });
  expect(await stored("grown")).toEqual(ENTRIES.slice(0, 1));
});

test("another conversation is added only with --append, and then only once", async () => {
  const earlier = [ENTRIES[0], '"other"'];
  await logOf("other").append(earlier);
  write({ "part.jsonl": JSONL });
  const refused = await run("import part.jsonl --session other");
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/part\.jsonl.+at entry 2/) });
  for (const _ of [1, 2]) expect((await run("import part.jsonl --session other --append")).code).toBe(0);
  expect(await stored("other")).toEqual([...earlier, ...ENTRIES]);
});

test("a torn file is named with its line and cause, makes no session, and does not hold up the others", async () => {
  const long = `"${"x".repeat(100_000)}"\n`.repeat(100);
  write({ "torn/cut.jsonl": `${long}\n{"role":"us`, "torn/nan.jsonl": '1\n{"a":NaN}\n', "torn/whole.jsonl": long });
  const { code, stderr } = await run("import torn");
  expect(code).toBe(1);
  expect(stderr).toMatch(/Line 102 of torn\/cut\.jsonl is not valid JSON: Unterminated string/);
  expect(stderr).toMatch(/Line 2 of torn\/nan\.jsonl is not valid JSON: .*NaN/);
  for (const session of ["cut", "nan"]) expect(await here.user.session(session).info()).toBeNull();
  expect((await logOf("whole").stat())?.count).toBe(100);
});

test.each([0, 2])("a transcript saved as a JSON array, indented by %i, is refused as that", async (indent) => {
  write({ "array.json": JSON.stringify([{ role: "user" }, { role: "assistant" }], null, indent) });
  expect(await run("import array.json")).toMatchObject({ code: 1, stderr: expect.stringContaining("a JSON array") });
});

test("progress shows on a terminal's stderr, and is wiped at the end", async () => {
  write({ "slow.jsonl": "[1]\n".repeat(2) });
  const { stdout, stderr } = await run("import slow.jsonl", { terminal: true });
  expect(stdout).toBe("slow\t2 entries added\n");
  expect(stderr).toContain("0 of 1 file");
  expect(stderr.endsWith("\r\x1b[K")).toBe(true);
});

test("history --follow prints the window, then each new entry, and tells of a rewind", async () => {
  const log = logOf("live");
  await log.append(["1", "2"]);
  const follower = here.start(["history", "live", "--last", "1", "--follow"]);
  await expect.poll(follower.stdout, PATIENTLY).toBe("2\n");
  const { version } = await log.append(["3.0"]);
  await expect.poll(follower.stdout, PATIENTLY).toBe("2\n3.0\n");
  await log.splice({ from: 1, ifVersion: version });
  await expect.poll(follower.stderr, PATIENTLY).toContain("now has 1 entry");
  expect((await follower.stop("SIGINT")).code).toBe(130);
});

test("export saves an archive, or the history as import takes it, under a name that stays in the folder", async () => {
  await logOf("../up").append(ENTRIES);
  const [{ file }] = (await run("export ../up --json")).json();
  expect(file).toBe("%2E.%2Fup.zip");
  expect(readFileSync(at(file), "utf8")).toMatch(/^PK/);
  expect(readFileSync(at(file), "utf8")).toContain(JSONL);
  await run("export ../up up.jsonl");
  expect(readFileSync(at("up.jsonl"), "utf8")).toBe(JSONL);
  expect((await run("export nobody nobody.jsonl")).code).toBe(1);
});
