import fc from "fast-check";
import { expect, test } from "vitest";
import { NO_SEPARATOR, separatorsOf, splitAt } from "../../src/console/files/separated.ts";
import { indented, parseSpelled, spellingOf } from "../../src/console/text/json.ts";
import { pathIn } from "../../src/console/text/reference.ts";
import { rowsOf } from "../../src/console/transcript/rows.ts";
import { extended, MAX_ENTRIES, spanOf } from "../../src/console/transcript/span.ts";

const seeded = { seed: 9 };

const spanWith = (entries: unknown[]) =>
  spanOf({ first: 0, count: entries.length, entries: entries.map((entry) => JSON.stringify(entry)) });

test("JSON is laid out as JSON.stringify would, however it was spaced", () => {
  const property = fc.property(fc.jsonValue(), fc.constantFrom(0, 1, "\t"), (value, space) => {
    expect(indented(JSON.stringify(value, null, space))).toBe(JSON.stringify(value, null, 2));
  });
  fc.assert(property, seeded);
});

test("whatever pages arrive, a span is an unbroken, bounded stretch of the log", () => {
  const page = (first: number, length: number) => ({
    first,
    count: 10_000,
    entries: Array.from({ length }, (_, index) => String(first + index)),
  });
  const arrivals = fc.array(fc.tuple(fc.integer({ min: -120, max: 260 }), fc.nat(120)), { maxLength: 15 });
  const property = fc.property(arrivals, (pages) => {
    let span = spanOf(page(5_000, 50));
    for (const [offset, length] of pages) span = extended(span, page(span.first + offset, length));
    expect(span.entries.length).toBeLessThanOrEqual(MAX_ENTRIES);
    expect(span.entries).toEqual(spanOf(page(span.first, span.entries.length)).entries);
  });
  fc.assert(property, seeded);
});

test("an entry of any shape gets a row", () => {
  const parts = fc.array(
    fc.dictionary(fc.constantFrom("type", "source", "image_url", "data", "mediaType"), fc.jsonValue()),
  );
  const entries = fc.oneof(fc.jsonValue(), fc.record({ role: fc.constant("user"), content: parts }));
  fc.assert(
    fc.property(entries, (entry) => rowsOf(spanWith([entry]).entries).length === 1),
    seeded,
  );
});

test("a call id that is used twice gets each its own result, and a result without its call keeps a row", () => {
  const call = (name: string) => ({ type: "function_call", call_id: "c", name });
  const result = (output: string) => ({ type: "function_call_output", call_id: "c", output });
  const { entries } = spanWith([result("0"), call("a"), result("1"), call("b"), result("2"), call("c")]);
  const pairs = rowsOf(entries).map(({ exchanges: [only] }) => [only.call?.name, only.result?.output]);
  expect(pairs).toEqual([
    [undefined, "0"],
    ["a", "1"],
    ["b", "2"],
    ["c", undefined],
  ]);
});

test.for([
  ["chart.png", "", "chart.png"],
  ["./a%20b.png?v=2#top", "50% #1/report.md", "50% #1/a b.png"],
  ["100%.png", "", "100%.png"],
  ["/chart.png", "docs/report.md", "chart.png"],
  ["../../../other/files/chart.png", "docs/report.md", "other/files/chart.png"],
  ["https://example.com/chart.png", "", undefined],
  ["//example.com/chart.png", "", undefined],
  ["/\\example.com/chart.png", "", undefined],
  ["sandbox:/chart.png", "", undefined],
  ["#top", "report.md", undefined],
])("%s in the file %j names the path %j", ([reference, from, path]) => {
  expect(pathIn(reference, from)).toBe(path);
});

test("parsed JSON has the same values, and gives back each part as it was written", () => {
  const property = fc.property(fc.jsonValue(), fc.bigInt(), (value, digits) => {
    const inner = `{ "b": ${digits}, "1": ${JSON.stringify(value, null, 1)} }`;
    const parsed = parseSpelled(`[${inner}]`);
    expect(JSON.stringify(parsed)).toBe(JSON.stringify(JSON.parse(`[${inner}]`)));
    expect([spellingOf(parsed[0]), spellingOf(parsed[0].b)]).toEqual([inner, String(digits)]);
  });
  fc.assert(property, seeded);
});

test.for([
  ["a;b\n1,5;2,5\n", [";"]],
  ["a;b, c\n1;2,5\n", [",", ";"]],
  ["sep=;\na;b, c\n1;2,5\n", [";"]],
  ['"a;b",c\r1,2\n3,4\r\n', [","]],
  ["Report, 2026\n\na;b;c\n1;2;3\n4;5;6\n", [";"]],
  ["Price\n1,50\n2,30\n", [",", NO_SEPARATOR]],
  ["Name\nAnn\n", [NO_SEPARATOR]],
] as const)("the separators that fit %j are %j", ([text, separators]) => {
  expect(separatorsOf(text, "t.csv", false)).toEqual(separators);
});

test("wherever a table is cut, only whole rows are left", () => {
  const rows = fc.array(fc.array(fc.stringMatching(/^x[a1,"\n]*$/), { minLength: 2, maxLength: 2 }), { minLength: 1 });
  const property = fc.property(rows, fc.nat(), (rows, at) => {
    const text = rows.map((row) => `${row.map((cell) => `"${cell.replaceAll('"', '""')}"`)}\r\n`).join("");
    const shown = splitAt(",", text.slice(0, at % text.length), true).rows;
    expect(shown).toEqual(rows.slice(0, shown.length));
  });
  fc.assert(property, seeded);
});
