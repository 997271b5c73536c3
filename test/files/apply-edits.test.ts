import fc from "fast-check";
import { expect, test } from "vitest";
import { toBytes } from "../../src/contract/bytes.ts";
import type { Edit } from "../../src/contract/files.ts";
import { DEFAULT_LIMITS } from "../../src/contract/limits.ts";
import { checkEdits, editBytes } from "../../src/files/writes/apply-edits.ts";
import { refused } from "./workspaces.ts";

function edited(text: string, ...edits: Edit[]) {
  checkEdits(edits);
  return Buffer.from(editBytes(toBytes(text), edits, DEFAULT_LIMITS, "a.txt").content).toString();
}

test.each<[string, string, Edit[], string]>([
  ["LF in an edit matches CRLF", "a\r\nb\r\nc\n", [{ oldText: "a\nb", newText: "x\ny" }], "x\r\ny\r\nc\n"],
  ["CRLF in an edit matches LF", "a\nb\n", [{ oldText: "a\r\nb", newText: "x\r\ny" }], "x\ny\n"],
  ["new lines take the local line end", "a\r\nb\n", [{ oldText: "b", newText: "1\n2" }], "a\r\n1\n2\n"],
  ["an unended line takes the last line end", "a\r\nb", [{ oldText: "b", newText: "1\n2" }], "a\r\n1\r\n2"],
  ["a leading newline takes its CR along", "a\r\nb", [{ oldText: "\nb", newText: "" }], "a"],
  ["CRLF can be replaced on purpose", "a\r\nb\r\n", [{ oldText: "\r\n", newText: "\n", replaceAll: true }], "a\nb\n"],
  ["a replacement is literal", "a.b", [{ oldText: ".", newText: "$&$1" }], "a$&$1b"],
  [
    "a text edit sees the one before",
    "a",
    [
      { oldText: "a", newText: "b" },
      { oldText: "b", newText: "c" },
    ],
    "c",
  ],
  [
    "lines are numbered as before",
    "1\n2\n3\n",
    [
      { line: 1, newText: "" },
      { line: 3, newText: "x\ny" },
    ],
    "2\nx\ny\n",
  ],
  ["a new line may bring its own end", "1\r\n2\r\n", [{ line: 1, newText: "x\n", expectedText: "1\n" }], "x\r\n2\r\n"],
  ["a line can be emptied", "1\n2\n", [{ line: 1, newText: "\n" }], "\n2\n"],
  ["a BOM stays, and is no part of line 1", "\ufeff1\n", [{ line: 1, newText: "x", expectedText: "1" }], "\ufeffx\n"],
  ["an edit sees what was appended", "a", [{ append: "b" }, { oldText: "ab", newText: "c" }, { append: "d" }], "cd"],
  ["a last line stays unended", "1\n2", [{ line: 2, newText: "x" }], "1\nx"],
])("%s", (_, before, edits, after) => expect(edited(before, ...edits)).toBe(after));

test.each<[string, object[], string]>([
  ["matches that overlap", [{ oldText: "aa", newText: "b" }], "ambiguous_match"],
  [
    "one line twice",
    [
      { line: 1, newText: "x" },
      { line: 1, newText: "y" },
    ],
    "invalid_request",
  ],
  ["half of an emoji", [{ oldText: "\ud83d", newText: "" }], "invalid_request"],
  ["no newText", [{ oldText: "aaa" }], "invalid_request"],
  ["two kinds in one", [{ oldText: "aaa", newText: "", append: "x" }], "invalid_request"],
  ["no edits", [], "invalid_request"],
])("%s is refused", (_, edits, code) => {
  expect(() => edited("aaa😀", ...(edits as Edit[]))).toThrow(expect.objectContaining(refused(code)));
});

test("replaceAll equals the language's own, on LF and on CRLF files", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b", "\n", "😀"), maxLength: 6 });
  const crlf = (lines: string) => lines.replaceAll("\n", "\r\n");
  const property = fc.property(text, text.filter(Boolean), text, text, (before, oldText, after, newText) => {
    const file = `\n${before}${oldText}${after}`;
    const edit = { oldText, newText, replaceAll: true };
    expect(edited(file, edit)).toBe(file.replaceAll(oldText, newText));
    expect(edited(crlf(file), edit)).toBe(crlf(file.replaceAll(oldText, newText)));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

const overWork = expect.objectContaining({ fields: { limit: "editWork", max: DEFAULT_LIMITS.editWork } });

test("edits times size is bounded, whether the size was there, grows, or lies in replacements", () => {
  const swap = (index: number) => ({ oldText: "ab"[index % 2] as string, newText: "ba"[index % 2] as string });
  const swaps = Array.from({ length: 1000 }, (_, index) => swap(index));
  expect(edited(`a${"x".repeat(200_000)}`, ...swaps)).toHaveLength(200_001);
  expect(() => edited(`a${"x".repeat(300_000)}`, ...swaps)).toThrow(overWork);
  expect(() => edited("a", { append: "x".repeat(8_000_000) }, ...swaps.slice(0, 100))).toThrow(overWork);
  expect(() => edited("a".repeat(32_768), ...swaps.map((edit) => ({ ...edit, replaceAll: true })))).toThrow(overWork);
});

test("line edits and appends go through the file once, however many they are", () => {
  const edits = Array.from({ length: 500 }, (_, index) => [{ line: index + 1, newText: "y" }, { append: "z" }]).flat();
  expect(edited("x\n".repeat(1_000_000), ...edits)).toBe("y\n".repeat(500) + "x\n".repeat(999_500) + "z".repeat(500));
});

test("a long text that nearly matches everywhere is searched for in one pass", () => {
  const oldText = `ab${"a".repeat(1_000_000)}`;
  expect(edited(`${"a".repeat(8_000_000)}${oldText}`, { oldText, newText: "!" })).toBe(`${"a".repeat(8_000_000)}!`);
});

test("a character is text wherever it lies, and a stray byte is not", () => {
  const edit = (content: Uint8Array) => editBytes(content, [{ append: "" }], DEFAULT_LIMITS, "a.txt").content;
  for (const lead of ["", "a", "aa", "aaa"]) {
    const content = toBytes(lead + "😀".repeat(40_000));
    expect(edit(content)).toBe(content);
    expect(() => edit(content.with(100_000, 0xff))).toThrow(expect.objectContaining(refused("not_text")));
  }
});
