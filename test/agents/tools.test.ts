import { describe, expect, it } from "vitest";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { desk } from "./desk.ts";
import { FORMATS } from "./formats.ts";
import { remoteStore, STORES } from "./stores.ts";

describe.each(STORES)("file tools %s", (_, storeOn) => {
  it("write, edit, find and delete a file", async () => {
    const { ok } = desk(storeOn());
    const file_name = "out/plan.md";
    await ok("file_access_write", { file_name, content: "one\r\ntwo\r\nthree\r\n" });
    await ok("file_access_replace", { file_name, old_string: "two", new_string: "$& 2" });
    const edits = [
      { line_number: 1, new_line: "", expected_line: null },
      { line_number: 3, new_line: "Three\r\n", expected_line: "three" },
    ];
    await ok("file_access_replace_lines", { file_name, edits });
    expect(await ok("file_access_read", { file_name })).toBe("$& 2\r\nThree\r\n");
    expect(await ok("file_access_read_lines", { file_name, start_line: 2, end_line: 2 })).toBe("2\tThree");
    expect(await ok("file_access_grep", { regex_pattern: "^th", directory: "out" })).toContain("out/plan.md:2\tThree");
    await ok("file_access_delete", { file_name });
    expect(await ok("file_access_ls")).toBe("The directory is empty.");
  });

  it("list directories first, and globs at any depth, by paths that the other tools take", async () => {
    const { ok, files } = desk(storeOn());
    await files.writeMany(["a.md", "z/b.md", "z/c.txt"].map((path) => ({ path, content: "x" })));
    expect(await ok("file_access_ls", { directory: null })).toBe("z/\na.md (1 bytes)");
    expect(await ok("file_access_ls", { glob_pattern: "*.md" })).toBe("a.md (1 bytes)\nz/b.md (1 bytes)");
    expect(await ok("file_access_ls", { directory: "/z/", glob_pattern: "*.txt" })).toBe("z/c.txt (1 bytes)");
  });

  it.each([
    ["file_access_write", { file_name: "a.md", content: "new" }, /already exists.*Set overwrite/],
    ["file_access_write", { file_name: "a.md", content: "new", overwite: true }, /"overwite".*Correct the arguments/s],
    ["file_access_write", { file_name: "../s2/files/a.md", content: "" }, /invalid_path.*relative path/],
    ["file_access_write", { file_name: "a.md/b", content: "" }, /not_a_directory.*another path/],
    ["file_access_read", {}, /file_name.*Correct the arguments/s],
    ["file_access_read", { file_name: "b.md" }, /no file "b.md".*List what is there/],
    ["file_access_read", { file_name: "logo.png" }, /not_text.*download/],
    ["file_access_read", { file_name: "a.md", offset: 99 }, /range_not_satisfiable/],
    ["file_access_delete", { file_name: "b.md" }, /not_found/],
    ["file_access_ls", { directory: "nowhere" }, /no directory "nowhere"/],
    ["file_access_ls", { cursor: "made up" }, /without a cursor/],
    ["file_access_grep", { regex_pattern: "(?=a)" }, /invalid_pattern.*RE2/],
    ["file_access_replace", { file_name: "a.md", old_string: "", new_string: "y" }, /old_string/],
    ["file_access_replace", { file_name: "a.md", old_string: "x", new_string: "y" }, /replace_all/],
    ["file_access_replace", { file_name: "a.md", old_string: "z", new_string: "y" }, /Read the file again/],
    ["file_download_link", { file_name: "b.md" }, /not_found/],
  ])("answer %s %j with what to do, and change nothing", async (tool, input, advice) => {
    const { fails, files } = desk(storeOn());
    await files.writeMany([
      { path: "a.md", content: "x x" },
      { path: "logo.png", content: new Uint8Array([0x89, 0xff]) },
    ]);
    const text = await fails(tool, input);
    expect(text).toMatch(advice);
    expect(text).not.toMatch(/tenants\/|acme/);
    expect(await (await files.read("a.md")).text()).toBe("x x");
  });

  it("refuse deeply nested arguments like any other bad ones", async () => {
    const directory = JSON.parse("[".repeat(20_000) + "]".repeat(20_000));
    expect(await desk(storeOn()).fails("file_access_ls", { directory })).toContain("expected string");
  });

  it("read an empty file, and one with a BOM as the clean one", async () => {
    const { ok, files } = desk(storeOn());
    await Promise.all([files.write("empty", ""), files.write("bom", "\uFEFFhi")]);
    expect(await ok("file_access_read", { file_name: "empty" })).toBe("[Empty.]");
    expect(await ok("file_access_read", { file_name: "bom" })).toBe("hi");
  });

  it("reach every character of a 40,000-character line", async () => {
    const { parts, files } = desk(storeOn());
    const line = `a${"é🎒b".repeat(10_000)}`;
    await files.write("long", line);
    expect((await parts("file_access_read", { file_name: "long" })).join("")).toBe(line);
    const numbered = await parts("file_access_read_lines", { file_name: "long", start_line: 1 });
    expect(numbered.map((part) => part.replace("1\t", "")).join("")).toBe(line);
  });

  it("give every line, match and name once when there are too many for one result", async () => {
    const { parts, files } = desk(storeOn());
    const lines = Array.from({ length: 3000 }, (_, index) => `row ${index}`);
    const names = Array.from({ length: 150 }, (_, index) => `many/${String(index).padStart(200, "0")}`);
    await files.writeMany([
      { path: "rows", content: lines.join("\n") },
      ...names.map((path) => ({ path, content: "" })),
    ]);
    const rows = async (tool, input) => (await parts(tool, input)).flatMap((part) => part.split("\n"));
    const numbered = lines.map((line, index) => `${index + 1}\t${line}`);
    expect(await rows("file_access_read_lines", { file_name: "rows", start_line: 1 })).toEqual(numbered);
    const matches = (await rows("file_access_grep", { regex_pattern: "row" })).filter((row) => row.startsWith("rows:"));
    expect(matches).toEqual(numbered.map((row) => `rows:${row}`));
    expect(await rows("file_access_ls", { directory: "many" })).toEqual(names.map((name) => `${name} (0 bytes)`));
  });
});

describe.each(STORES)("the notebook %s", (_, storeOn) => {
  it("is apart from the files, and keeps a description for each name", async () => {
    const { ok, index } = desk(storeOn());
    await ok("file_memory_write", { file_name: "a.md", content: "alpha", description: "first" });
    await ok("file_memory_write", { file_name: "a.txt", content: "beta", description: "second\n- b.md" });
    await ok("file_memory_write", { file_name: "./a.md", content: "alpha\nomega" });
    await ok("file_memory_replace", { file_name: "a.md", old_string: "omega", new_string: "gamma" });
    expect(await index()).toContain('notes:\n- a.md: "first"\n- a.txt: "second\\n- b.md"');
    expect(await ok("file_memory_grep", { regex_pattern: "gamma|first" })).toMatch(/^a\.md .*\na\.md:2\tgamma$/);
    expect(await ok("file_access_ls")).toBe("The directory is empty.");

    await ok("file_memory_delete", { file_name: "a.md" });
    await ok("file_memory_write", { file_name: "a.md", content: "again" });
    expect(await ok("file_memory_ls", { glob_pattern: "*.md" })).toBe("a.md");
  });

  it("loses no description when 8 replicas write at once", async () => {
    const bucket = memoryBucket();
    const names = [..."abcdefgh"];
    const write = (name) =>
      desk(storeOn(bucket)).ok("file_memory_write", { file_name: name, content: "", description: name });
    await Promise.all(names.map(write));
    expect(await desk(storeOn(bucket)).ok("file_memory_ls")).toBe(names.map((name) => `${name}: "${name}"`).join("\n"));
  });

  it("names the cause when its descriptions were overwritten from outside", async () => {
    const { run, index } = desk(storeOn());
    await run.notes.write(".descriptions.json", "{");
    expect(await index()).toMatch(/descriptions\.json.*Mend or delete it/);
  });

  it("indexes 50 notes and says that there are more", async () => {
    const { run, index } = desk(storeOn());
    await run.notes.writeMany(Array.from({ length: 51 }, (_, n) => ({ path: `n${n}`, content: "" })));
    const text = await index();
    expect(text.match(/^- /gm)).toHaveLength(50);
    expect(text).toContain("There are more");
  });

  it.each(["a/b.md", ".descriptions.json", "/.descriptions.json"])("refuses the name %s", async (file_name) => {
    const { fails } = desk(storeOn());
    expect(await fails("file_memory_write", { file_name, content: "" })).toContain("invalid_request");
    expect(await fails("file_memory_replace", { file_name, old_string: "[", new_string: "" })).toContain(
      "invalid_request",
    );
  });
});

describe.each(STORES)("session tools %s", (_, storeOn) => {
  it("see what another replica wrote for this user, and nothing of another user", async () => {
    const bucket = memoryBucket();
    await desk(storeOn(bucket), { session: "old" }).run.session().history().append(FORMATS.Anthropic);
    await desk(storeOn(bucket), { session: "bobs", user: "bob" }).run.session().history().append(FORMATS.Anthropic);
    const { ok } = desk(storeOn(bucket));
    expect(JSON.parse(await ok("session_list"))).toMatchObject({ sessionId: "old" });
    expect(JSON.parse(await ok("session_search", { query: "COLD" }))).toMatchObject({ sessionId: "old", position: 3 });
    expect(await ok("session_history", { sessionId: "old", lastN: 4 })).toBe(
      [
        "#0 user: Weather?",
        '#1 assistant: [calls weather {"city":"Oslo"}]\n  [calls weather {"city":"Oslo"}]',
        "#2 user: [result] -3\n  [result] -3",
        "#3 assistant: Cold.",
      ].join("\n"),
    );
    expect(await ok("session_history", { sessionId: "bobs" })).toContain("No messages");
  });

  it("reach every message of a long history, and all of a long message", async () => {
    const { run, parts } = desk(storeOn());
    const content = "🎒.".repeat(15_000);
    const messages = Array.from({ length: 45 }, () => ({ role: "user", content }));
    await run.session().history().append(messages);
    const positions = (await parts("session_history")).toReversed().join("\n").match(/^#\d+/gm);
    expect(positions).toEqual(messages.map((_, position) => `#${position}`));
    expect((await parts("session_history", { position: 7 })).join("")).toBe(`user: ${content}`);
  });
});

it("session tools show a bound token its own session alone", async () => {
  const store = remoteStore(memoryBucket(), (caller) => caller);
  for (const session of ["s1", "s2"]) await desk(store, { session }).run.session().history().append(FORMATS["AG-UI"]);
  const { ok, fails } = desk(store);
  expect(JSON.parse(await ok("session_list"))).toMatchObject({ sessionId: "s1" });
  expect(JSON.parse(await ok("session_search", { query: "cold" }))).toMatchObject({ sessionId: "s1" });
  expect(await fails("session_history", { sessionId: "s2" })).toContain("forbidden");
});
