import fc from "fast-check";
import { expect, it } from "vitest";
import { toBytes } from "../../src/contract/bytes.ts";
import { DEFAULT_LIMITS } from "../../src/contract/limits.ts";
import { entriesOfDocument, parseEntry, readJsonl } from "../../src/wire/jsonl.ts";
import { streamFrom } from "../../src/wire/streams.ts";

const values = fc.array(fc.jsonValue({ stringUnit: fc.constantFrom(...'a é😀"\\,[]{}\n') }), { maxLength: 6 });
const compact = (list: unknown[]) => list.map((value) => JSON.stringify(value));

async function linesIn(pieces: Iterable<Uint8Array>, limits = DEFAULT_LIMITS) {
  async function* source() {
    yield* pieces;
  }
  const lines = [];
  for await (const batch of readJsonl(streamFrom(source()), limits)) lines.push(...batch);
  return lines;
}

it("a pretty-printed array gives each element's compact text", () => {
  const property = fc.property(values, (list) => {
    const entries = entriesOfDocument(JSON.stringify(list, null, 2), DEFAULT_LIMITS).map((text) =>
      parseEntry(text, DEFAULT_LIMITS),
    );
    expect(entries).toEqual(compact(list));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it("JSONL reads the same wherever the stream is cut, with any line ends", async () => {
  const property = fc.asyncProperty(
    values,
    fc.constantFrom("\n", "\r\n", "\n\n"),
    fc.integer({ min: 1, max: 9 }),
    async (list, end, size) => {
      const bytes = toBytes(`\ufeff${compact(list).join(end)}`);
      const pieces = Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
        bytes.subarray(index * size, (index + 1) * size),
      );
      expect(await linesIn(pieces)).toEqual(compact(list));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

it("a line that never ends is refused at the limit", async () => {
  function* endless() {
    for (;;) yield toBytes("1111");
  }
  await expect(linesIn(endless(), { ...DEFAULT_LIMITS, entryBytes: 100 })).rejects.toMatchObject({
    code: "limit_exceeded",
  });
});

it("nesting is counted outside strings only", () => {
  const nested = (depth: number) => `${"[".repeat(depth)}"${"[{".repeat(300)}"${"]".repeat(depth)}`;
  expect(parseEntry(nested(256), DEFAULT_LIMITS)).toBe(nested(256));
  expect(() => parseEntry(nested(257), DEFAULT_LIMITS)).toThrow("jsonDepth");
});
