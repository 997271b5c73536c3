import fc from "fast-check";
import { expect, test } from "vitest";
import type { Edit } from "../../src/contract/files.ts";
import { applyEdits, checkEdits } from "../../src/files/writes/apply-edits.ts";
import { refused } from "./workspaces.ts";

function edited(text: string, ...edits: Edit[]) {
  checkEdits(edits);
  return applyEdits(text, edits, () => {}).text;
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
