import { expect, test } from "vitest";
import { OVERWRITE } from "../../../src/bucket/bucket.ts";
import { toBytes } from "../../../src/contract/bytes.ts";
import type { Site } from "../../support/ways.ts";
import { freshSession, grepIn, keysHolding, MiB, refused, writeAll } from "../workspaces.ts";

export function searchBehaviour(site: Site) {
  test("a match comes with its line, its context and a snippet", async () => {
    const { files } = freshSession(site);
    const line = `${"a".repeat(60)}Needle${"b".repeat(60)}`;
    await files.write("a.txt", `one\n${line}\nthree\nfour\n`);
    expect(await files.search({ pattern: "ne+dle", context: 1 })).toEqual({
      results: [
        {
          path: "a.txt",
          snippet: line.slice(10, -10),
          matches: [{ line: 2, text: line, before: ["one"], after: ["three"] }],
        },
      ],
    });
  });

  test("case, literal, path and glob narrow a search", async () => {
    const { files } = freshSession(site);
    await writeAll(files, { "a.ts": "École a.c", "src/x/y.ts": "école abc", "src/z.md": "ÉCOLE", "src2/w": "école" });
    const paths = async (query: object) =>
      (await grepIn(files, { pattern: "école", limit: 1, ...query })).map((line) => line.split(":")[0]);
    expect(await paths({})).toEqual(["a.ts", "src/x/y.ts", "src/z.md", "src2/w"]);
    expect(await paths({ recursive: false, path: "src" })).toEqual(["src/z.md"]);
    expect(await paths({ glob: "SRC/*.TS", globSyntax: "fnmatch" })).toEqual(["src/x/y.ts"]);
    expect(await paths({ caseSensitive: true })).toEqual(["src/x/y.ts", "src2/w"]);
    expect(await paths({ pattern: "a.c", literal: true })).toEqual(["a.ts"]);
    expect(await paths({ path: "src" })).toEqual(["src/x/y.ts", "src/z.md"]);
    expect(await paths({ path: "src/z.md" })).toEqual(["src/z.md"]);
    for (const glob of ["*.ts", "**/*.ts"]) expect(await paths({ glob })).toEqual(["a.ts", "src/x/y.ts"]);
    await expect(paths({ path: "none" })).rejects.toMatchObject(refused("not_found"));
  });

  test("binary files are passed over, and files that could not be searched are named", async () => {
    const { files } = freshSession(site);
    const [binary, latin] = ["word\0ÿ", "word é"].map((text) => Buffer.from(text, "latin1"));
    await writeAll(files, { binary, latin, nul: "word\0", text: "word" });
    await files.write("large", "word".repeat(MiB / 4 + 1));
    expect(await files.search({ pattern: "word" })).toMatchObject({
      results: [{ path: "text" }],
      skipped: [
        { path: "large", reason: expect.stringMatching(/textBytes/) },
        { path: "latin", reason: expect.stringMatching(/UTF-8/) },
        { path: "nul", reason: expect.stringMatching(/NUL/) },
      ],
    });
  });

  test("a pattern or a glob that would backtrack for ever is answered", async () => {
    const { files } = freshSession(site);
    await files.write("a".repeat(200), `${"a".repeat(50_000)}b`);
    expect(await files.search({ pattern: "(a+)+$" })).toEqual({ results: [] });
    expect(await files.search({ pattern: "a", glob: `${"*a".repeat(40)}b` })).toEqual({ results: [] });
  });

  test("a bad pattern is refused with its cause", async () => {
    const { files } = freshSession(site);
    for (const [pattern, cause] of Object.entries({
      "": /empty/,
      "(": /missing closing/,
      "a(?=b)": /lookaround/,
      "a\nb": /line/,
    })) {
      await expect(files.search({ pattern })).rejects.toMatchObject(refused("invalid_pattern", cause));
    }
    await expect(files.search({ pattern: "a".repeat(1025) })).rejects.toMatchObject(
      refused("invalid_request", /patternLength/),
    );
  });

  test("a packed workspace never serves stale text, and deleted text leaves the bucket", async () => {
    const { files, again, prefix } = freshSession(site);
    await writeAll(files, Object.fromEntries([..."abcdefghij"].map((name) => [name, `text of ${name}`])));
    await files.search({ pattern: "text" });
    await expect.poll(() => keysHolding(site.bucket, "text of c", prefix), { timeout: 30_000 }).toHaveLength(2);
    await site.bucket.put(`${prefix}files/a`, toBytes("changed by another tool"), OVERWRITE);
    await site.bucket.delete([`${prefix}files/b`]);
    expect(await grepIn(again(), { pattern: "of [abc]|changed" })).toEqual([
      "a:1:changed by another tool",
      "c:1:text of c",
    ]);
    await files.delete("c");
    await expect.poll(() => keysHolding(site.bucket, "text of c", prefix), { timeout: 30_000 }).toEqual([]);
  });
}
