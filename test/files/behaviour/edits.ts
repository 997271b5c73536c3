import { expect, test } from "vitest";
import { toBytes } from "../../../src/contract/bytes.ts";
import type { LineWindowOptions } from "../../../src/contract/files.ts";
import type { Site } from "../../support/ways.ts";
import { freshSession, MiB, refused, textAt, writeAll } from "../workspaces.ts";

export function editBehaviour(site: Site) {
  test("edits of all kinds land together, and keep the BOM, the line ends and the type", async () => {
    const { files } = freshSession(site);
    await files.write("a", "\ufeffa\r\nb\r\nc\nd\n", { contentType: "text/x-own" });
    const edits = [{ oldText: "a\nb", newText: "x\ny" }, { line: 4, newText: "D", expectedText: "d" }, { append: "e" }];
    const { version, replacements } = await files.edit("a", edits);
    const file = await files.read("a");
    expect([replacements, file?.version, file?.contentType]).toEqual([2, version, "text/x-own"]);
    expect(await file?.bytes()).toEqual(toBytes("\ufeffx\r\ny\r\nc\nD\ne"));
  });

  test("when one edit fails, none is applied", async () => {
    const { files } = freshSession(site);
    const { version } = await files.write("a", "one two two\n");
    for (const [edit, code] of [
      [{ oldText: "three", newText: "" }, "no_match"],
      [{ oldText: "two", newText: "" }, "ambiguous_match"],
      [{ oldText: "", newText: "x" }, "invalid_request"],
      [{ line: 2, newText: "x" }, "no_match"],
      [{ line: 1, newText: "x", expectedText: "other" }, "no_match"],
    ] as const) {
      await expect(files.edit("a", [{ oldText: "one", newText: "1" }, edit])).rejects.toMatchObject(
        refused(code, /Edit 2/),
      );
    }
    await expect(files.edit("a", [{ append: "x" }], { ifVersion: "0" })).rejects.toMatchObject(
      refused("precondition_failed"),
    );
    await expect(files.edit("b", [{ line: 1, newText: "x" }])).rejects.toMatchObject(refused("not_found"));
    expect(await files.stat("a")).toMatchObject({ version });
  });

  test("what is not UTF-8 text, or too large, is refused untouched", async () => {
    const { files } = freshSession(site);
    await writeAll(files, {
      latin: Buffer.from("café", "latin1"),
      wide: Buffer.from("\ufeffhi", "utf16le"),
      small: "aaaa",
    });
    await files.write("large", "a".repeat(MiB + 1));
    for (const [path, error] of Object.entries({
      latin: refused("not_text", /UTF-8/),
      wide: refused("not_text", /UTF-8/),
      large: refused("limit_exceeded", /textBytes/),
    })) {
      await expect(files.edit(path, [{ append: "x" }])).rejects.toMatchObject(error);
      await expect(files.readLines(path)).rejects.toMatchObject(error);
    }
    const swell = { oldText: "a", newText: "b".repeat(MiB / 2), replaceAll: true };
    await expect(files.edit("small", [swell])).rejects.toMatchObject(refused("limit_exceeded", /textBytes/));
    expect([(await files.stat("latin"))?.size, await textAt(files, "small")]).toEqual([4, "aaaa"]);
  });

  test("8 replicas edit 8 lines of one file at once, and all 8 are there", async () => {
    const { files, again } = freshSession(site);
    const numbers = [1, 2, 3, 4, 5, 6, 7, 8];
    await files.write("a", numbers.map((n) => `old ${n}\n`).join(""));
    await Promise.all(numbers.map((n) => again().edit("a", [{ oldText: `old ${n}`, newText: `new ${n}` }])));
    expect(await textAt(files, "a")).toBe(numbers.map((n) => `new ${n}\n`).join(""));
  });

  test("appends that race to create a file each land once", async () => {
    const { files, again } = freshSession(site);
    await Promise.all([..."abcd"].map((append) => again().edit("log", [{ append }])));
    expect([...((await textAt(files, "log")) ?? "")].sort()).toEqual([..."abcd"]);
  });

  test("a line window numbers lines as search does", async () => {
    const { files } = freshSession(site);
    const { version } = await files.write("a", "\ufeffone\r\n\ntwo\rstill two\u2028and\nthree");
    expect(await files.readLines("a", { startLine: 3, endLine: 99 })).toEqual({
      version,
      totalLines: 4,
      lines: [
        { line: 3, text: "two\rstill two\u2028and" },
        { line: 4, text: "three" },
      ],
    });
    const { results } = await files.search({ pattern: "^(one|three)$" });
    expect(results[0]?.matches).toEqual([
      { line: 1, text: "one" },
      { line: 4, text: "three" },
    ]);
  });

  test("every character of a 40,000-character line is reachable in pages", async () => {
    const { files } = freshSession(site);
    const long = "abc😀".repeat(8000);
    await files.write("a", `first\n${long}\nlast\n`);
    const lines = ["", "", ""];
    for (let next: LineWindowOptions | undefined = {}; next; ) {
      const window = await files.readLines("a", { ...next, maxCharacters: 9999 });
      for (const { line, text } of window?.lines ?? []) {
        expect(text.isWellFormed() && text.length <= 9999).toBe(true);
        lines[line - 1] += text;
      }
      next = window?.next;
    }
    expect(lines).toEqual(["first", long, "last"]);
  });
}
