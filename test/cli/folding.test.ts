import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { useServedFolder } from "./run.ts";

const here = useServedFolder();
const { run, at, write } = here;
const folding = { env: { NODE_OPTIONS: `--import=${new URL("folding-disk.ts", import.meta.url)}` } };
const text = (path: string) => readFileSync(at(path), "utf8");

/** Each file holds its own name. */
async function store(session: string, names: string[]) {
  for (const name of names) await here.user.session(session).files.write(name, name);
}

test("get names both of two files that the disk takes for one, and replaces neither, however often it runs", async () => {
  await store("twins", ["A.txt", "a.txt", "other.txt"]);
  const kept = new Set();
  for (let round = 0; round < 2; round++) {
    const { code, stderr } = await run("get twins", folding);
    expect(code).toBe(1);
    for (const name of ["twins/A.txt", "twins/a.txt"]) expect(stderr).toContain(name);
    const names = readdirSync(at("twins"));
    expect(names.map((name) => text(`twins/${name}`))).toEqual(names);
    expect(names).toEqual([expect.stringMatching(/^a\.txt$/i), "other.txt"]);
    kept.add(names[0]);
  }
  expect(kept.size).toBe(1);
});

test("a disk that keeps them apart gets both", async () => {
  await store("apart", ["A.txt", "a.txt"]);
  write({ "apart/case": "" });
  const folds = existsSync(at("apart/CASE"));
  expect((await run("get apart")).code).toBe(folds ? 1 : 0);
  expect(readdirSync(at("apart"))).toHaveLength(folds ? 2 : 3);
});

test("get does not merge two directories, nor replace a local file of another name", async () => {
  await store("folders", ["Docs/x", "docs/y", "notes.md"]);
  write({ "folders/NOTES.md": "mine" });
  const { code, stderr } = await run("get folders", folding);
  expect(code).toBe(1);
  for (const name of ["Docs", "docs", "notes.md", "NOTES.md"]) expect(stderr).toContain(`folders/${name}`);
  expect((await run("get folders notes.md folders/", folding)).code).toBe(1);
  expect(readdirSync(at("folders"), { recursive: true })).toHaveLength(3);
  expect(text("folders/NOTES.md")).toBe("mine");
});

test("another Unicode form of a name is that name", async () => {
  await store("forms", ["é.txt"]);
  write({ ["forms/é.txt".normalize("NFD")]: "old" });
  expect((await run("get forms", folding)).code).toBe(0);
  expect(readdirSync(at("forms")).map((name) => text(`forms/${name}`))).toEqual(["é.txt"]);
});

test("sessions whose ids differ in case share neither an archive nor a folder", async () => {
  await Promise.all([store("Trip", ["a"]), store("trip", ["b"])]);
  for (const command of ["export", "get"]) {
    expect((await run(`${command} Trip`, folding)).code).toBe(0);
    expect(await run(`${command} trip`, folding)).toMatchObject({ code: 1, stderr: expect.stringContaining("Trip") });
  }
  expect(readdirSync(at("Trip"))).toEqual(["a"]);
});
