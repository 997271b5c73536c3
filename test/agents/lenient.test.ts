import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { desk } from "./desk.ts";
import { PDF } from "./media.ts";
import { localStore, remoteStore, STORES } from "./stores.ts";

const utf16 = (text, order = "le") => {
  const bytes = Buffer.from(`\ufeff${text}`, "utf16le");
  return order === "le" ? bytes : bytes.swap16();
};

describe.each(STORES)("the tools %s", (_, storeOn) => {
  async function holding(contents) {
    const made = desk(storeOn());
    await made.files.writeMany(Object.entries(contents).map(([path, content]) => ({ path, content })));
    const names = async () =>
      (await made.files.list("", { recursive: true })).entries
        .filter(({ type }) => type === "file")
        .map(({ name }) => name);
    const grep = (regex_pattern, more = {}) => made.ok("file_access_grep", { regex_pattern, ...more });
    return { ...made, names, grep };
  }

  describe("say nothing only when there is nothing", () => {
    it("in a source file with a NUL", async () => {
      const { grep, ok, fails } = await holding({ "a.ts": 'const end = "\0";\nconst word = 1;\n' });
      // The second search is served from the pack.
      for (const _ of [1, 2]) expect(await grep("word")).toContain("a.ts:2\tconst word = 1;");
      expect(await ok("file_access_read_lines", { file_name: "a.ts", start_line: 2 })).toBe("2\tconst word = 1;");
      expect(await fails("file_access_replace", { file_name: "a.ts", old_string: "1", new_string: "2" })).toContain(
        "NUL",
      );
    });

    it.each([
      ["app/[lang]/*.tsx", "app/[lang]/page.tsx"],
      ["**/[[...slug]]/*", "app/[[...slug]]/page.tsx"],
      ["app/[user-id]/**", "app/[user-id]/page.tsx"],
      ["{{name}}/*.{py,md}", "{{name}}/a.py"],
      ["v[0-9].md", "v1.md"],
      ["app/\\[lang\\]/*", "app/[lang]/page.tsx"],
      ["~/app/*.ts", "app/a.ts"],
    ])("for the glob %s", async (glob_pattern, path) => {
      const { ok, grep } = await holding({ [path]: "word", "app/other/page.tsx": "word" });
      expect(await ok("file_access_ls", { glob_pattern })).toBe(`${path} (4 bytes)`);
      expect((await grep("word", { glob_pattern })).split("\n").slice(1)).toEqual([`${path}:1\tword`]);
    });

    it.each([
      [{ glob_pattern: "*.jpg" }],
      [{ glob_pattern: "src/*.JPG" }],
      [{ glob_pattern: "src/deep/*.JPG", directory: "src" }],
      [{ glob_pattern: "*.png,*.JPG" }],
      [{ glob_pattern: "src\\deep\\*.JPG" }],
      [{ glob_pattern: "photo" }],
    ])("when %j matches no name", async (input) => {
      const { ok, grep } = await holding({ "src/deep/Photo.JPG": "word" });
      const close = 'These come close: "src/deep/Photo.JPG".';
      expect(await ok("file_access_ls", input)).toContain(close);
      expect(await grep("word", input)).toMatch(new RegExp(`^No file matches.*nothing was searched.*${close}$`));
    });

    it("when the pattern was probably misread, or binary files were passed over", async () => {
      const { grep, files } = await holding({ "a.md": "f(x)\nb" });
      expect(await grep("word")).toBe("No matches.");
      expect(await grep("f(x)")).toContain("put a backslash");
      expect(await grep("\\)\\nb")).toContain("one by one");
      expect(await grep("word\\|b")).toContain("a|b");
      await files.write("b.pdf", PDF);
      for (const directory of ["", "b.pdf"])
        expect(await grep("word", { directory })).toMatch(/PDFs.*are not searched/);
    });

    it("in text whose accents, spaces or quotes only look the same", async () => {
      const { grep } = await holding({ "a.md": "Köln".normalize("NFD"), "b.md": "Köln", "c.md": "it’s\u00a05 km" });
      expect((await grep("^KÖ+LN$")).match(/^.\.md:1/gm)).toEqual(["a.md:1", "b.md:1"]);
      expect(await grep("it's \\d{1,2}[ ö]km")).toMatch(/^No exact matches.*c\.md:1\tit’s\u00a05 km$/s);
      expect(await grep("it's 6")).toBe("No matches.");
    });

    it("and say why an edit of such text fails", async () => {
      const { fails } = await holding({ "a.md": "Köln is 5\u00a0km away".normalize("NFD") });
      const replace = (old_string) => fails("file_access_replace", { file_name: "a.md", old_string, new_string: "" });
      for (const text of ["Köln", "5 km"]) expect(await replace(text)).toContain("which may look the same");
      expect(await replace("6 km")).not.toContain("look the same");
    });

    it("and show the match in a long line", async () => {
      const { grep } = await holding({ "a.js": `word\n${"x".repeat(5000)}word${"y".repeat(5000)}` });
      expect((await grep("w.rd")).split("\n")[2]).toMatch(/^a\.js:2\t…x{100}wordy+… \[from column 4900 of 10004/);
    });

    it("and tell a file from a directory", async () => {
      const { fails } = await holding({ "d/a.md": "" });
      expect(await fails("file_access_read", { file_name: "d" })).toContain('"d" is a directory');
      expect(await fails("file_access_delete", { file_name: "d" })).toContain('"d" is a directory');
      expect(await fails("file_access_ls", { directory: "d/a.md" })).toContain("is a file");
    });
  });

  describe("take a name that looks the same", () => {
    it.each([
      ["Screenshot at 9.41\u202fAM.txt", "Screenshot at 9.41 AM.txt"],
      ["Bob’s\u00a0files/plan – final.md", "Bob's files/plan - final.md"],
      ["\u200ereport.md ", "report.md"],
    ])("%j for %j", async (path, file_name) => {
      const { ok, names, stored } = await holding({ [path]: "one" });
      await ok("file_access_replace", { file_name, old_string: "one", new_string: "two" });
      await ok("file_access_replace_lines", { file_name, edits: [{ line_number: 1, new_line: "three" }] });
      expect(await ok("file_access_read", { file_name })).toBe("three");
      expect(await ok("file_access_grep", { regex_pattern: "three", directory: file_name })).toContain(path);
      expect(await stored(path)).toBe("three");
      expect(await ok("file_access_delete", { file_name })).toBe(`Deleted ${path}.`);
      expect(await names()).toEqual([]);
    });

    it("and write no twin of it", async () => {
      const { ok, fails, names } = await holding({ "Bob’s/a\u202fb.md": "" });
      expect(await fails("file_access_write", { file_name: "Bob's/a b.md", content: "" })).toContain("already_exists");
      await ok("file_access_write", { file_name: "Bob's/a b.md", content: "", overwrite: true });
      await ok("file_access_write", { file_name: "Bob's/new/c.md", content: "" });
      expect(await names()).toEqual(["Bob’s/a\u202fb.md", "Bob’s/new/c.md"]);
    });

    it("but only name those that differ in case, or are several", async () => {
      const { fails, names } = await holding({ "Docs/README.md": "", "a\u00a0b": "", "a\u202fb": "" });
      expect(await fails("file_access_delete", { file_name: "docs/readme.md" })).toContain('mean "Docs/README.md"?');
      expect(await fails("file_access_delete", { file_name: "a b" })).toContain('"a\\u00a0b" or "a\\u202fb"');
      expect(await names()).toHaveLength(3);
    });
  });

  it.each(["~/n/a b.md", "$HOME/n/a b.md", `$\{PWD}/n/a b.md`, "%USERPROFILE%\\n\\a b.md", '"n/a b.md"', "n/a\\ b.md"])(
    "take the path %s as a shell would",
    async (file_name) => {
      const { ok, names } = await holding({ "x.md": "" });
      await ok("file_access_write", { file_name, content: "" });
      expect(await names()).toEqual(["n/a b.md", "x.md"]);
    },
  );

  it("refuse a path that is elsewhere, and still reach a name that only looks like one", async () => {
    const { ok, fails } = await holding({ "~/a.md": "kept", "~$book.txt": "lock", "$id/a.ts": "route" });
    for (const file_name of ["~bob/a.md", "file:///a.md", "https://example.test/a.md", "~"]) {
      expect(await fails("file_access_write", { file_name, content: "" })).toContain("invalid_path");
    }
    expect(await ok("file_access_ls")).toBe("$id/\n./~/\n~$book.txt (4 bytes)");
    const read = (file_name) => ok("file_access_read", { file_name });
    expect(await Promise.all(["./~/a.md", "~$book.txt", "$id/a.ts"].map(read))).toEqual(["kept", "lock", "route"]);
  });

  it("take arguments as text where they have one reading, and no others", async () => {
    const { ok, fails, stored } = await holding({ 2027: "a\nb\n" });
    const file_name = 2027;
    expect(await ok("file_access_read_lines", { file_name, start_line: "2", end_line: "" })).toBe("2\tb");
    await ok("file_access_replace_lines", { file_name, edits: '[{"line_number":"1","new_line":"[1]"}]' });
    await ok("file_access_replace_lines", { file_name, edits: { line_number: 2, new_line: "true" } });
    expect(await ok("file_access_read", '{"file_name":"2027"}')).toBe("[1]\ntrue\n");
    expect(await fails("file_access_write", { file_name, content: "", overwrite: "False" })).toContain(
      "already_exists",
    );
    for (const [tool, input] of [
      ["file_access_write", { content: "", overwrite: "no" }],
      ["file_access_write", { content: 2, overwrite: true }],
      ["file_access_read_lines", { start_line: "1-2" }],
      ["file_access_read_lines", { start_line: "1.000" }],
      ["file_access_replace_lines", { edits: "[{" }],
    ]) {
      expect(await fails(tool, { file_name, ...input })).toContain("invalid_request");
    }
    await ok("file_access_write", { file_name, content: "new", overwrite: "true" });
    expect(await stored("2027")).toBe("new");
  });

  it.each(["le", "be"])("read, search and edit UTF-16 %s, and keep it so", async (order) => {
    const { ok, grep, files } = await holding({ "a.csv": utf16("naïve\r\n🎒 word\r\n", order) });
    const file_name = "a.csv";
    expect(await ok("file_access_read", { file_name })).toBe("naïve\r\n🎒 word\r\n");
    expect(await ok("file_access_read_lines", { file_name, start_line: 1 })).toBe("1\tnaïve\n2\t🎒 word");
    expect(await grep("^NAÏVE$")).toBe('a.csv (first match: "naïve")\na.csv:1\tnaïve');
    await ok("file_access_replace", { file_name, old_string: "word", new_string: "a\nb" });
    await ok("file_access_replace_lines", { file_name, edits: [{ line_number: 1, new_line: "é" }] });
    expect(Buffer.from(await (await files.read(file_name)).bytes())).toEqual(utf16("é\r\n🎒 a\r\nb\r\n", order));
    await expect(files.readLines(file_name)).rejects.toMatchObject({ code: "not_text" });
  });

  it("name the encoding as the cause where they cannot tell it", async () => {
    const { fails, grep } = await holding({ a: Buffer.from("café", "latin1"), b: Buffer.from("word", "utf16le") });
    for (const [file_name, cause] of Object.entries({ a: "Windows-1252", b: "UTF-16 without" })) {
      expect(await fails("file_access_read", { file_name })).toContain(cause);
      expect(await fails("file_access_read_lines", { file_name, start_line: 1 })).toContain(cause);
      expect(await fails("file_access_replace", { file_name, old_string: "c", new_string: "" })).toContain(cause);
      expect(await grep("x")).toMatch(new RegExp(`^${file_name} was not searched: .*${cause}`, "m"));
    }
  });

  it("store an Office file under its own type", async () => {
    const { files } = await holding({ "book.XLSX": "" });
    const { contentType } = await files.stat("book.XLSX");
    expect(contentType).toBe("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet");
  });
});

it("a read from any offset of UTF-16 gives the rest, from the next whole character", () => {
  const piece = fc.string({ unit: fc.constantFrom("a", "я", "語", "🎒"), minLength: 1 });
  const property = fc.asyncProperty(piece, fc.constantFrom("le", "be"), fc.nat(), async (part, order, at) => {
    const { files, parts } = desk(localStore());
    const text = part.repeat(Math.ceil(25_000 / part.length));
    await files.write("a", utf16(text, order));
    const offset = 2 + (at % 100);
    const rest = text.slice(Math.ceil(offset / 2) - 1).replace(/^[\udc00-\udfff]/, "");
    expect((await parts("file_access_read", { file_name: "a", offset })).join("")).toBe(rest);
  });
  return fc.assert(property, { seed: 16, numRuns: 30 });
});

it("a token that may only write still writes a name with a space", async () => {
  const { ok } = desk(remoteStore(memoryBucket(), ({ tenant, user }) => ({ tenant, user, scopes: ["write"] })));
  expect(await ok("file_access_write", { file_name: "a b.md", content: "" })).toContain("Wrote a b.md");
});
