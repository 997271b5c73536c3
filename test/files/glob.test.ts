import { expect, test } from "vitest";
import { DEFAULT_LIMITS } from "../../src/contract/limits.ts";
import { compileGlob } from "../../src/files/search/glob.ts";
import { refused } from "./workspaces.ts";

const PATHS = [".env", "[id].ts", "a.ts", "a.tsx", "src/", "src/b.js", "src/x/", "src/x/y.ts", "é😀"];

test.each([
  ["*.ts", ["[id].ts", "a.ts", "src/x/y.ts"]],
  ["/?.ts", ["a.ts"]],
  ["./src/*", ["src/b.js", "src/x/"]],
  ["src/**", ["src/b.js", "src/x/", "src/x/y.ts"]],
  ["src/**/*.{js,ts}", ["src/b.js", "src/x/y.ts"]],
  ["{src/x/**,*.{tsx,env}}", [".env", "a.tsx", "src/x/y.ts"]],
  ["[a-b].*", ["a.ts", "a.tsx", "src/b.js"]],
  ["[!a].*", ["src/b.js", "src/x/y.ts"]],
  ["\\[id\\].ts", ["[id].ts"]],
  ["/s**s", []],
  ["*/", ["src/", "src/x/"]],
  ["e\u0301?", ["é😀"]],
  ["(a|b).ts", []],
])("%s", (glob, expected) => expect(PATHS.filter(compileGlob(glob, DEFAULT_LIMITS))).toEqual(expected));

test("an unclosed brace is refused", () => {
  expect(() => compileGlob("*.{ts", DEFAULT_LIMITS)).toThrow(
    expect.objectContaining(refused("invalid_pattern", /unclosed/)),
  );
});
