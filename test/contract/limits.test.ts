import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { DEFAULT_LIMITS, limitsWith } from "../../src/contract/limits.ts";
import { compileGlob } from "../../src/files/search/glob.ts";
import { compilePattern } from "../../src/files/search/pattern.ts";
import { createStore } from "../../src/store.ts";
import { service } from "../support/service.ts";

const unset = (...names: string[]) => Object.fromEntries(names.map((name) => [name, undefined]));

const sessionIn = (options: object) =>
  createStore({ bucket: memoryBucket(), ...options })
    .user({ tenant: "t", user: "u" })
    .session("s");

test("an option left undefined is its default, in the library, the app and the client", async () => {
  const limits = unset(...Object.keys(DEFAULT_LIMITS));
  expect(limitsWith(limits)).toEqual(DEFAULT_LIMITS);
  const ofStore = unset("ring", "cache", "clock", "waitUntil", "hold", "callsLeft", "signLink");
  const ofApp = unset(
    "previousSecret",
    "provider",
    "authenticate",
    "url",
    "corsOrigins",
    "ring",
    "rateLimiter",
    "subrequests",
  );
  for (const session of [
    sessionIn({ ...ofStore, limits }),
    service({ ...ofApp, limits })
      .client({}, { limits })
      .session("s"),
  ]) {
    const terms = unset("ifVersion", "ifAbsent", "idempotencyKey", "retryAge");
    await session.history().append([{ id: 1 }], terms);
    await session.history().merge([{ id: 2 }], unset("idField", "replace", "loadedVersion"));
    await session.history().import('{"id":3}', unset("name", "onProgress"));
    expect((await session.history().read(unset("last", "from", "limit"))).count).toBe(3);
    await session.files.write("a", "one", { ...terms, ...unset("size", "contentType") });
    await session.files.edit("a", [{ oldText: "one", newText: "two", ...unset("replaceAll") }], terms);
    const query = unset("literal", "caseSensitive", "path", "glob", "context", "limit", "cursor");
    expect((await session.files.search({ pattern: "two", ...query })).results).toHaveLength(1);
  }
});

test("a limit that is not a number is named", () => {
  expect(() => sessionIn({ limits: { entryBytes: Number(undefined) } })).toThrow(/entryBytes must be a number/);
});

test("a file is no larger than one PUT to R2", () => {
  expect((DEFAULT_LIMITS.fileBytes / 1024 ** 3).toFixed(3)).toBe("4.995");
});

test("the manual names every limit", () => {
  const page = readFileSync(new URL("../../docs/limits.md", import.meta.url), "utf8");
  expect(Object.keys(DEFAULT_LIMITS).filter((name) => !page.includes(`| \`${name}\``))).toEqual([]);
});

test.each([1, 2, 7])("an import is cut to fit %i entries an append", async (appendEntries) => {
  const history = sessionIn({ limits: { appendEntries } }).history();
  const entries = Array.from({ length: 20 }, (_, index) => index);
  await expect(history.append(entries)).rejects.toMatchObject({ fields: { limit: "appendEntries" } });
  await history.import(entries.join("\n"));
  expect((await history.read()).entries).toEqual(entries);
});

test("patterns as large as people write compile, and far larger ones are refused by name", () => {
  const compile = (pattern: string) => compilePattern({ pattern }, DEFAULT_LIMITS);
  for (const pattern of ["^.{0,1000}x.{0,1000}$", "(?:\\d{1,3}\\.){3}\\d{1,3}", `${"word|".repeat(200)}x`]) {
    expect(compile(pattern).cost).toBeLessThanOrEqual(DEFAULT_LIMITS.patternSize);
  }
  expect(() => compile("(?:abcdefgh){1000}")).toThrow(/patternSize/);
  expect(() => compileGlob("*a".repeat(50), limitsWith({ patternSize: 100 }))).toThrow(/patternSize/);
});

test("a glob of many wildcards is refused before it has taken long on many paths", () => {
  const matches = compileGlob("?".repeat(1000), DEFAULT_LIMITS);
  expect(() => Array(1000).fill("a".repeat(500)).filter(matches)).toThrow(/too many wildcards/);
});

test("a search through a pile of combining marks ends", async () => {
  const history = sessionIn({}).history();
  await history.append([`é${"\u0301\u0316".repeat(1_000_000)} needle`]);
  expect((await history.search({ text: "needle" })).matches).toHaveLength(1);
});
