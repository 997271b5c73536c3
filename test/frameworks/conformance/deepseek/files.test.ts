import { setSandboxMode } from "@deepseek-ai/dsh-sandbox-policy";
import { describe, expect, it, vi } from "vitest";
import { memoryBucket } from "../../../../src/bucket/memory/memory.ts";
import { createStore } from "../../../../src/store.ts";
import { ORIGIN, service } from "../../../support/service.ts";
import { remoteStore } from "../../../support/ways.ts";
import { replica } from "./replica.ts";

const write = (file_path, content) => ["write", { file_path, content }];
const read = (file_path) => ["read", { file_path }];
const edit = (file_path, old_string, new_string) => ["edit", { file_path, old_string, new_string }];

describe.each([
  ["in process", (bucket) => createStore({ bucket })],
  ["over HTTP", (bucket) => remoteStore({ url: ORIGIN, fetch: service({ store: bucket }).fetch })],
])("DeepSeek Harness's file tools, %s", (_, storeOn) => {
  async function open(options?) {
    const bucket = memoryBucket();
    const first = await replica(storeOn(bucket), options);
    const filesOf = (id) => first.user.session(id).files;
    const textOf = async (id, path) => (await filesOf(id).read(path))?.text();
    return { ...first, filesOf, textOf, another: () => replica(storeOn(bucket)) };
  }

  it("keeps the same path apart in two sessions that run at once", async () => {
    const { start, textOf } = await open();
    await Promise.all(
      ["a", "b"].map(async (id) => {
        const calls = [write("docs/plan.md", `plan ${id}\n`), edit("/work/app/docs/plan.md", "plan", "$& idea")];
        expect((await (await start(id)).turn(...calls, read("docs/../docs/plan.md")))[2]).toContain(`$& idea ${id}`);
        expect(await textOf(id, "docs/plan.md")).toBe(`$& idea ${id}\n`);
      }),
    );
  });

  it("refuses to replace what was not read, or has changed since", async () => {
    const { start, filesOf, textOf } = await open();
    const { turn } = await start("a");
    await filesOf("a").write("x.txt", "one\r\ntwo\r\ntwo\r\n");
    expect(await turn(write("x.txt", "lost"))).toEqual(["FS_NOT_OBSERVED"]);
    const told = await turn(
      read("x.txt"),
      edit("x.txt", "two", "2"),
      edit("x.txt", "six", "6"),
      edit("x.txt", "one\ntwo", "1\n2"),
    );
    expect(told.slice(1, 3)).toEqual(["FS_AMBIGUOUS_EDIT", "FS_EDIT_NOT_FOUND"]);
    expect(await textOf("a", "x.txt")).toBe("1\r\n2\r\ntwo\r\n");
    await filesOf("a").write("x.txt", "theirs");
    expect(await turn(write("x.txt", "lost"), edit("x.txt", "theirs", "lost"))).toEqual(
      Array(2).fill("FS_STALE_VERSION"),
    );
    expect(await textOf("a", "x.txt")).toBe("theirs");
  });

  it("names what is missing, not text, not a file or outside the session's directory", async () => {
    const { start, filesOf } = await open();
    await filesOf("a").write("d/bin", Uint8Array.of(1, 0, 255));
    await filesOf("a").write("x", "inside");
    const calls = [
      read("no"),
      read("d/bin"),
      read("d"),
      write("d", ""),
      write("x/y", ""),
      read("/x"),
      write("../app2/x", ""),
    ];
    const codes = "NOT_FOUND NOT_TEXT NOT_REGULAR_FILE NOT_REGULAR_FILE NOT_DIRECTORY NOT_FOUND PERMISSION_DENIED";
    expect(await (await start("a")).turn(...calls)).toEqual(codes.split(" ").map((code) => `FS_${code}`));
  });

  it("serves a cold session outside a turn on another replica, and fails without a session", async () => {
    const { start, filesOf, another } = await open();
    await (await start("a")).turn(write("docs/a.md", "![](../img/dot.png)"));
    await (await start("b")).turn();
    await filesOf("a").write("img/dot.png", Uint8Array.of(137, 0, 1));
    const { fs } = (await another()).ctx;
    const image = await fs.withSession("a", () => fs.resolve("../img/dot.png", { cwd: "/work/app/docs" }));
    // The target keeps its session, even as a copy and inside another's.
    expect([...(await fs.withSession("b", () => fs.readBytes({ ...image }, undefined, 3)))]).toEqual([137, 0, 1]);
    await expect(fs.readBytes(image, undefined, 2)).rejects.toMatchObject({ code: "FS_TOO_LARGE" });
    await expect(fs.stat(image, AbortSignal.abort())).rejects.toMatchObject({ code: "FS_ABORTED" });
    const [root, other] = await Promise.all(["a", "b"].map((id) => fs.withSession(id, () => fs.resolve("."))));
    expect([fs.contains(root, image), fs.contains(image, root), fs.contains(other, image)]).toEqual([
      true,
      false,
      false,
    ]);
    const [docs, img] = await fs.listDir(root);
    expect(docs).toMatchObject({ name: "docs", type: "directory" });
    expect(await fs.listDir(img.target)).toMatchObject([{ name: "dot.png", size: 3, target: image }]);
    expect(fs.fileUrl(image)).toBe("file:///work/app/img/dot.png");
    await expect(fs.resolve("docs/a.md")).rejects.toMatchObject({ cause: { code: "missing_session" } });
    await expect(fs.withSession("typo", () => fs.resolve("docs/a.md"))).rejects.toThrow(/typo.*not found/);
  });

  it("lands every unguarded edit from two replicas", async () => {
    const { ctx, start, textOf, another } = await open();
    await (await start("a")).turn(write("x", "a b c d"));
    const systems = [ctx.fs, (await another()).ctx.fs];
    const editing = [..."abcd"].map(async (oldString, index) => {
      const fs = systems[index % 2];
      const target = await fs.withSession("a", () => fs.resolve("x"));
      return fs.editText(target, { oldString, newString: oldString.toUpperCase(), replaceAll: false });
    });
    expect((await Promise.all(editing)).map(({ after }) => after)).toContain("A B C D");
    expect(await textOf("a", "x")).toBe("A B C D");
  });

  it("gives an agent its own files inside another's request, a subagent its parent's, and opens each once", async () => {
    const files = vi.fn((run) => run.session().files);
    const { ctx, start, textOf } = await open({ files });
    await ctx.fs.withSession("b", async () => (await start("a")).turn(write("x", "parent's"), read("x")));
    const child = await start("child", { origin: "subagent", parentSession: "a" });
    expect((await child.turn(read("x"), write("y", "child's")))[0]).toContain("parent's");
    expect([await textOf("a", "y"), await textOf("b", "x")]).toEqual(["child's", undefined]);
    expect(files).toHaveBeenCalledTimes(1);
  });

  it("obeys a session's read-only mode", async () => {
    const { start, textOf } = await open({ sandbox: "workspace-write" });
    const { session, turn } = await start("a");
    await turn(write("x", "kept"));
    setSandboxMode(session, "read-only");
    expect(await turn(write("x", "lost"), edit("x", "kept", "lost"))).toEqual(Array(2).fill("FS_SANDBOX_DENIED"));
    expect(await textOf("a", "x")).toBe("kept");
  });

  it.each([write("x", "1"), read("x")])(
    "does not bring back a session deleted after its agent's %s",
    async (...call) => {
      const { ctx, user, start } = await open();
      const { turn } = await start("a");
      await turn(call);
      await user.session("a").delete();
      await expect(turn(write("y", "2"))).rejects.toMatchObject({ code: "session_deleted" });
      expect(await user.session("a").info()).toBeNull();
      expect(await ctx.sessionPersistence.list()).toEqual([]);
    },
  );

  it("searches the session's files, and says what it left out", async () => {
    const { start, filesOf } = await open();
    await filesOf("b").write("other.ts", "TODO");
    await filesOf("a").write("src/a.ts", "one\nTODO two\ntodo");
    await filesOf("a").write("src/b.md", "TODO");
    await filesOf("a").write("long.txt", "row\n".repeat(251));
    const told = await (await start("a")).turn(
      ["glob", { pattern: "*.ts" }],
      ["glob", { pattern: "*.md", path: "/work/app/src" }],
      ["grep", { pattern: "TO+DO", include: "*.ts" }],
      ["grep", { pattern: "TODO", path: "src/b.md" }],
      ["grep", { pattern: "absent" }],
      ["grep", { pattern: "TODO", path: "/work" }],
      ["glob", { pattern: "*", path: "nowhere" }],
      ["grep", { pattern: "row" }],
    );
    expect(told.pop()).toMatch(/Line 250: row\n\n\(Only the first 250/);
    const found = ["src/a.ts", "src/b.md", "src/a.ts\nLine 2: TODO two", "src/b.md\nLine 1: TODO", "No line matches."];
    expect(told).toEqual([...found, "FS_NOT_FOUND", "FS_NOT_FOUND"]);
  });
});
