import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseId } from "../../src/contract/ids.ts";
import { parseFilePath, parsePath } from "../../src/contract/paths.ts";
import { idOfSegment, segmentOf } from "../../src/layout/segment.ts";

const segment = (id: string) => segmentOf(parseId(id, "session"));

describe("an id's key segment", () => {
  it.each([
    ["0b0e6a4c-2f3d-4c1e-9a57-6d1f0c9e8b21", "0b0e6a4c-2f3d-4c1e-9a57-6d1f0c9e8b21"],
    ["thread_Ab", "thread_!ab"],
    ["ann@example.com", "ann~40example.com"],
    [".hidden.", "~2ehidden~2e"],
    ["é/", "~c3~a9~2f"],
  ])("of %s is %s", (id, expected) => expect(segment(id)).toBe(expected));

  it("is short lower-case ASCII, and gives the id back unless it is a hash", () => {
    const unit = fc.oneof(fc.constantFrom(..."aA.!~%/ 2eé"), fc.string({ unit: "binary", minLength: 1, maxLength: 1 }));
    const ids = fc.string({ unit, minLength: 1, maxLength: 60, size: "max" }).filter((id) => !/^\.\.?$/.test(id));
    const property = fc.property(ids, (id) => {
      const key = segment(id);
      expect(key).toMatch(/^(?!\.)[a-z0-9_.!~-]{1,100}(?<!\.)$/);
      expect(idOfSegment(key)).toBe(/^~~[0-9a-f]{64}$/.test(key) ? undefined : id);
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

describe("a path", () => {
  it.each([
    ["/out//./a.md", "out/a.md"],
    ["out\\img\\a.png", "out/img/a.png"],
    ["cafe\u0301/", "café"],
    [".", ""],
    ["a:b/..c", "a:b/..c"],
  ])("%s is read as %s", (input, expected) => expect(parsePath(input)).toBe(expected));

  it.each([
    ["a/../b", '".."'],
    ["a\\..\\b", '".."'],
    ["C:\\Users\\a.txt", "drive"],
    ["a\nb", "control character"],
    ["\ud800", "Unicode"],
    ["é".repeat(128), "255 bytes"],
    ["abc/".repeat(128).concat("d"), "512 bytes"],
    ["out/", "ends in a slash"],
    ["/", "names no file"],
  ])("%j is refused for a file", (input, cause) => {
    expect(() => parseFilePath(input)).toThrow(
      expect.objectContaining({ code: "invalid_path", message: expect.stringContaining(cause) }),
    );
  });
});
