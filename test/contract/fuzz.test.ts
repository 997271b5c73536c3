import fc from "fast-check";
import { RE2JS } from "re2js";
import { expect, test } from "vitest";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { toBytes, toText } from "../../src/contract/bytes.ts";
import { HaversackError } from "../../src/contract/errors.ts";
import { parseId } from "../../src/contract/ids.ts";
import { DEFAULT_LIMITS } from "../../src/contract/limits.ts";
import { parsePath } from "../../src/contract/paths.ts";
import { compileGlob } from "../../src/files/search/glob.ts";
import { compilePattern } from "../../src/files/search/pattern.ts";
import { estimateSize } from "../../src/files/search/program.ts";
import { logOfKey, parseCatalogKey, parseChunkKey, parseKey, uploadOfKey } from "../../src/layout/keys.ts";
import { idOfSegment, segmentOf } from "../../src/layout/segment.ts";
import { checksum } from "../../src/log/format/digest.ts";
import { idOf } from "../../src/log/format/entry-ids.ts";
import { decodeHead } from "../../src/log/format/manifest.ts";
import { parseVersion } from "../../src/log/format/version.ts";
import { createStore } from "../../src/store.ts";
import { fromBundle, toBundle } from "../../src/wire/bundle.ts";
import { cursorsOf } from "../../src/wire/cursor.ts";
import { checkJson } from "../../src/wire/json-check.ts";
import { membersOf, stringsIn, withoutSpace } from "../../src/wire/json-parts.ts";
import { checkBodyJson, readJsonl } from "../../src/wire/jsonl.ts";
import { literalFinder } from "../../src/wire/literal.ts";
import { numbered } from "../support/sessions.ts";

const RUNS = { seed: 1, numRuns: 3000 };

const REFUSED = Symbol("refused");

/** The parser's value. Anything but a `HaversackError` fails the test. */
function outcome<T>(parse: () => T, refusal: abstract new (...given: never[]) => Error = HaversackError) {
  try {
    return parse();
  } catch (error) {
    if (error instanceof refusal) return REFUSED;
    throw error;
  }
}

const madeOf = (units: readonly string[], maxLength = 12) =>
  fc.string({ unit: fc.constantFrom(...units), maxLength, size: "max" });

/** Good input with up to three short stretches replaced by `units`. */
const mangled = (good: fc.Arbitrary<string>, units: readonly string[]) =>
  fc
    .tuple(good, fc.array(fc.tuple(fc.noBias(fc.nat()), fc.nat(3), madeOf(units, 2)), { maxLength: 3 }))
    .map(([whole, changes]) =>
      changes.reduce((text, [place, length, insert]) => {
        const at = place % (text.length + 1);
        return text.slice(0, at) + insert + text.slice(at + length);
      }, whole),
    );

const JSON_UNITS = [...'{}[],:"\\ \n\r\t01-+.eEu/\u0000\u00a0\ufeffé', "true", "null", "\\u00e9", "\\ud83d", '"a":'];
const jsonValue = fc.jsonValue({ stringUnit: fc.constantFrom(...'a é😀"\\,:[]{}\n'), maxDepth: 3 });
const goodJson = fc.tuple(jsonValue, fc.nat(2)).map(([value, indent]) => JSON.stringify(value, null, indent));
const anyJson = fc.oneof(mangled(goodJson, JSON_UNITS), madeOf(JSON_UNITS, 5));

test("the JSON check agrees with JSON.parse", () => {
  const property = fc.property(anyJson, (json) => {
    const refuses = (parse: () => unknown) => outcome(parse, SyntaxError) === REFUSED;
    expect(refuses(() => checkJson(json, 100))).toBe(refuses(() => JSON.parse(json)));
  });
  fc.assert(property, { ...RUNS, numRuns: 20_000 });
});

test("the parts of JSON are those that JSON.parse builds", () => {
  const inside = (value: unknown) => (typeof value === "object" && value ? Object.entries(value) : []);
  const all = (value: unknown): unknown[] => [value, ...inside(value).flatMap(([, inner]) => all(inner))];
  const property = fc.property(goodJson, (json) => {
    const value = JSON.parse(json);
    expect([...membersOf(json)].map(({ key, text }) => [String(key), JSON.parse(text)])).toEqual(inside(value));
    expect([...stringsIn(json)]).toEqual(all(value).filter((each) => typeof each === "string"));
    expect(withoutSpace(json)).toBe(JSON.stringify(value));
    expect(checkJson(json, 100).values).toBe(all(value).length);
  });
  fc.assert(property, RUNS);
  const ids = ['{"id":"a","\\u0069d":"b"}', '{"x":{"id":1},"id" : 1e2 }', '{"id":[1]}', '{"x":"\\\\","id":-0}', '"id"'];
  expect(ids.map((line) => idOf(line, "id"))).toEqual(["b", "100", undefined, "0", undefined]);
});

test("JSONL gives what JSON.parse makes of its lines, or names the first bad one", async () => {
  const property = fc.asyncProperty(fc.array(anyJson, { maxLength: 3 }), async (texts) => {
    const bytes = toBytes(texts.join("\n"));
    const lines = Buffer.from(bytes).toString().split("\n");
    const values = lines.map((line) =>
      line.trim() ? [outcome(() => JSON.parse(line.replace(/^\ufeff/, "")), SyntaxError)] : [],
    );
    const reading = Array.fromAsync(readJsonl(bytes, DEFAULT_LIMITS));
    const line = values.findIndex(([value]) => value === REFUSED) + 1;
    if (line) await expect(reading).rejects.toMatchObject({ code: "invalid_entry", fields: { line } });
    else expect((await reading).flat().map((entry) => JSON.parse(entry))).toEqual(values.flat());
  });
  await fc.assert(property, RUNS);
});

test("a bundle gives each byte to one file, or is refused", () => {
  const file = fc.record({ content: madeOf([..."a\n"], 4).map(toBytes) });
  const good = fc.array(fc.option(file), { maxLength: 4 }).map((files) => toText(toBundle(files)));
  const property = fc.property(mangled(good, [...JSON_UNITS, "4294967296", "429496729"]), (text) => {
    const files = outcome(() => fromBundle(toBytes(text), (index) => checkBodyJson(index, DEFAULT_LIMITS)));
    if (files === REFUSED) return;
    const joined = Buffer.concat(files.flatMap((each) => each?.content ?? []));
    expect(joined.toString()).toBe(text.slice(text.indexOf("\n") + 1));
  });
  fc.assert(property, { ...RUNS, examples: [['[{"content":4294967297}]\na'], ['[{"content":2},{"content":-1}]\na']] });
});

const REGEX_UNITS = [
  ..."ab.*+?|()[]^$\\-:,{}",
  "(?:",
  "(?i)",
  "(?P<n>",
  "{9}",
  "{0,30}",
  "{20,}",
  "\\Q",
  "\\E",
  "\\pL",
  "[:alpha:]",
  "\\x{41}",
];

test("a glob or a pattern compiles or is refused", () => {
  const property = fc.property(madeOf([...REGEX_UNITS, ..."/!\n😀\ud83d", "**"]), (text) => {
    expect([true, false, REFUSED]).toContain(outcome(() => compileGlob(text, DEFAULT_LIMITS)("a/b")));
    expect([true, false, REFUSED]).toContain(
      outcome(() => compilePattern({ pattern: text }, DEFAULT_LIMITS).test("ab")),
    );
  });
  fc.assert(property, RUNS);
});

test("the estimate of a pattern's size is never far below the truth", () => {
  const part = madeOf(REGEX_UNITS, 4);
  const property = fc.property(part, part, part, (before, inside, after) => {
    const source = `${before}(abababab${inside}abababab)${after}{30}`;
    const size = outcome(() => RE2JS.compile(source).programSize(), Error);
    if (size !== REFUSED) expect(size).toBeLessThanOrEqual(2 * estimateSize(source) + 4);
  });
  fc.assert(property, { ...RUNS, numRuns: 10_000 });
});

test("a literal of any length is found where the engine finds it", () => {
  const text = (maxLength: number) => madeOf([..."aaaaAsSſςΣiıİßẞ𐐀𐐨"], maxLength);
  const property = fc.property(text(40), text(3), text(3), fc.boolean(), (start, end, other, caseSensitive) => {
    const literal = `a${start}${end}`;
    const haystack = `a${start}${other}a${start.toLowerCase()}${other}A${start.toUpperCase()}${end}a${start}${other}`;
    const expected = haystack.search(new RegExp(literal, caseSensitive ? "u" : "iu"));
    expect(literalFinder(literal, caseSensitive)(haystack)).toBe(expected);
  });
  fc.assert(property, RUNS);
});

test("a cursor is refused unless it is the one that was given out", () => {
  const cursors = cursorsOf(["call"], { after: "", count: 0 });
  const position = { after: "é/😀", count: 7 };
  const { cursor = "" } = cursors.at(position);
  const property = fc.property(mangled(fc.constant(cursor), [..."Aa0_-=+/. é\ud83d"]), (text) => {
    expect(outcome(() => cursors.parse(text))).toEqual(text === cursor ? position : REFUSED);
  });
  fc.assert(property, RUNS);
});

/** The keys of a real session, and one of its heads. */
async function stored() {
  const bucket = memoryBucket();
  const session = createStore({ bucket }).user({ tenant: "Té", user: "u" }).session("s 1");
  for (const entries of [numbered(50), numbered(2, { bytes: 30 })]) await session.history().append(entries);
  await session.files.uploads.start("a/b.txt");
  const keys = (await bucket.list({ prefix: "" })).objects.map(({ key }) => key);
  const head = await bucket.get(keys.find((key) => key.endsWith("/head.jsonl")) ?? "");
  // Nonces and times differ from run to run, so a failure prints its input.
  return { keys, head: toText(await (head as NonNullable<typeof head>).bytes()) };
}

test("any key, segment, version, id or path is parsed or refused", async () => {
  const { keys } = await stored();
  const tails = keys.flatMap((key) => key.split("/").map((_, index, parts) => parts.slice(index).join("/")));
  const good = fc.constantFrom(...keys, ...tails, "ab12.3.4", "!a~c3~a9");
  const parsers = [
    parseKey,
    logOfKey,
    uploadOfKey,
    parseChunkKey,
    parseCatalogKey,
    idOfSegment,
    parseVersion,
    parsePath,
  ];
  const property = fc.property(mangled(good, [..."/.-~!%09af\n\\\0é\ud83d", "~ff", ".."]), (text) => {
    for (const parse of parsers) for (const each of [text, ...text.split("/")]) outcome(() => parse(each));
    const segment = outcome(() => segmentOf(parseId(text, "session")));
    if (segment !== REFUSED) expect(idOfSegment(segment)).toBe(segment.startsWith("~~") ? undefined : text);
  });
  fc.assert(property, RUNS);
});

test("a changed head is refused; with a checksum to match, it is read or refused", async () => {
  const { head } = await stored();
  const decode = (text: string) => outcome(() => decodeHead({ withinSession: "" } as never, "head", toBytes(text)));
  const resealed = (text: string) =>
    text.replace(
      /^(\{"format":\d,"checksum":")\w{8}",(.*)$/s,
      (_, start, rest) => `${start}${checksum(toBytes(rest))}",${rest}`,
    );
  expect(resealed(head)).toBe(head);
  const property = fc.property(mangled(fc.constant(head), JSON_UNITS), (text) => {
    // The checksum does not cover the format's digit.
    expect(decode(text) === REFUSED).toBe(text.replace(/^\{"format":1,/, head.slice(0, 12)) !== head);
    decode(resealed(text));
  });
  fc.assert(property, RUNS);
});
