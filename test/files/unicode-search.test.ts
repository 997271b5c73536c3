import fc from "fast-check";
import { expect, test } from "vitest";
import { DEFAULT_LIMITS } from "../../src/contract/limits.ts";
import { compileGlob } from "../../src/files/search/glob.ts";
import { compilePattern } from "../../src/files/search/pattern.ts";

function firstMatch(pattern, line) {
  const compiled = compilePattern({ pattern }, DEFAULT_LIMITS);
  return compiled.test(line) ? line.slice(...compiled.locate(line)) : null;
}

test.each([
  [String.raw`^\w+ 12`, "Größe 12", "Größe 12"],
  [String.raw`[\w.-]+@`, "an: zoë.k@x", "zoë.k@"],
  [String.raw`[^\W\d]+`, "12東京3", "東京"],
  [String.raw`\d+\s\S`, "٤٢\u00a0€", "٤٢\u00a0€"],
  [String.raw`\büber\b`, "😀 darüber, ÜBER", "ÜBER"],
  [String.raw`\bGr\b`, "Größe", null],
  [String.raw`\b(?P<n>\Qé.\E|\x41\pL{2})\b`, "é, éaöü aüö", "aüö"],
  [String.raw`\\w`, String.raw`é\w`, String.raw`\w`],
  [String.raw`\Q\w\E`, "é", null],
])("%s in %s", (pattern, line, match) => expect(firstMatch(pattern, line)).toBe(match));

test("classes and boundaries agree with the same written in lookarounds", () => {
  const W = String.raw`[\p{L}\p{M}\p{N}\p{Pc}]`;
  const b = `(?:(?<=${W})(?!${W})|(?<!${W})(?=${W}))`;
  const atoms = { "\\w": W, "\\W": `(?:(?!${W}).)`, "\\d": "\\p{Nd}", "[^\\S]": "\\s", "\\S": "\\S", é: "é", ".": "." };
  const repeated = fc
    .tuple(fc.constantFrom(...Object.entries(atoms)), fc.constantFrom("", "+", "?", "{2}"))
    .map(([pair, count]) => pair.map((each) => each + count));
  const piece = fc.oneof(repeated, fc.constantFrom(["\\b", b], ["\\B", `(?!${b})`], ["$", "$"]));
  const line = fc.string({ unit: fc.constantFrom(..."aÉ東_٤1 \u3000-€𝒜\u0378"), minLength: 1, maxLength: 8 });
  const property = fc.property(fc.array(piece, { minLength: 1, maxLength: 4 }), line, (pieces, text) => {
    const [ours, theirs] = [0, 1].map((side) => pieces.map((each) => each[side]).join(""));
    // The prefix keeps the engine from trying a match between the halves of a surrogate pair.
    expect(firstMatch(ours, text)).toBe(new RegExp(`^.*?(${theirs})`, "iu").exec(text)?.[1] ?? null);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

const PATHS = ["NOTES.MD", "[a", "a{b,c}", "docs/a.md", "docs/old/Ä.md", "x/a1"];

test.each([
  ["*.md", ["NOTES.MD", "docs/a.md", "docs/old/Ä.md"]],
  ["docs/*.md", ["docs/a.md", "docs/old/Ä.md"]],
  ["*ä.md", ["docs/old/Ä.md"]],
  ["a1", []],
  ["x?a[!2-9]", ["x/a1"]],
  ["[a", ["[a"]],
  ["[][]a", ["[a"]],
  ["a{b,c}", ["a{b,c}"]],
  ["[z-a]*", []],
])("fnmatch %s", (glob, paths) => expect(PATHS.filter(compileGlob(glob, DEFAULT_LIMITS, "fnmatch"))).toEqual(paths));
