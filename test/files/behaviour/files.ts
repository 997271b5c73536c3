import { expect, test } from "vitest";
import { OVERWRITE } from "../../../src/bucket/bucket.ts";
import { toBytes } from "../../../src/contract/bytes.ts";
import type { Site } from "../../support/ways.ts";
import { freshSession, inPieces, namesIn, patterned, refused, textAt } from "../workspaces.ts";

export function fileBehaviour(site: Site) {
  test("a file comes back byte for byte from a fresh replica, however it was given", async () => {
    const { files, again } = freshSession(site);
    const bytes = patterned(1000);
    for (const [path, content] of Object.entries({ bytes, blob: new Blob([bytes]), stream: inPieces(bytes, 7) })) {
      const written = await files.write(path, content);
      expect(written).toEqual({ path, size: 1000, version: expect.any(String) });
      const file = await again().read(path);
      expect(file).toMatchObject({ ...written, ...(await files.stat(path)) });
      expect(await file?.bytes()).toEqual(bytes);
    }
    await files.write("empty", "");
    expect(await textAt(again(), "empty")).toBe("");
  });

  test("the same path in a session, its notes, another session and shared workspaces is five files", async () => {
    const { caller } = freshSession(site);
    const places = () => {
      const user = site.replica().user(caller);
      const [a, b] = [user.session("s"), user.session("t")];
      return [a.files, a.notes, b.files, user.workspace("user", "s"), user.workspace("tenant", "s")];
    };
    await Promise.all(places().map((files, index) => files.write("a.md", `${index}`)));
    expect(await Promise.all(places().map((files) => textAt(files, "a.md")))).toEqual(["0", "1", "2", "3", "4"]);
    const colleague = site.replica().user({ ...caller, user: "v" });
    expect(await textAt(colleague.workspace("tenant", "s"), "a.md")).toBe("4");
    expect(await colleague.workspace("user", "s").read("a.md")).toBeNull();
  });

  test("names with awkward characters stay apart and are listed as written", async () => {
    const { files } = freshSession(site);
    const names = [" a", "%2e%2e", "100%", "A", "a b+c", "a#b?c=d&e", "a%2Fb", 'q"<x>', "é", "日本語", "😀"];
    await Promise.all(names.map((name) => files.write(name, name)));
    expect(await namesIn(files)).toEqual(names);
    expect(await Promise.all(names.map((name) => textAt(files, name)))).toEqual(names);
  });

  test("names of dots are files like any other", async () => {
    const { files } = freshSession(site);
    for (const name of [".a", "..a", "...", ". a"]) {
      await files.writeMany([{ path: `d/${name}`, content: "x" }]);
      await files.move(`d/${name}`, name);
      expect(await files.delete(name)).toBe(true);
    }
    expect(await namesIn(files)).toEqual([]);
  });

  test("every spelling of a path names one file", async () => {
    const { files } = freshSession(site);
    expect((await files.write("/docs\\.//cafe\u0301.md", "x")).path).toBe("docs/café.md");
    expect(await textAt(files, "./docs/café.md")).toBe("x");
  });

  test("a bad path is refused with its cause", async () => {
    const { files } = freshSession(site);
    const causes = { "../x": /"\.\."/, "C:\\x": /drive/, "a\nb": /control/, "a/": /slash/, "": /no file/ };
    for (const [path, cause] of Object.entries(causes)) {
      await expect(files.write(path, "x")).rejects.toMatchObject(refused("invalid_path", cause));
      await expect(files.read(path)).rejects.toMatchObject(refused("invalid_path", cause));
    }
  });

  test("content that would not come back as it was given is refused", async () => {
    const { files } = freshSession(site);
    for (const content of ["half of \ud83d", undefined, new ArrayBuffer(1)] as string[]) {
      await expect(files.write("a", content)).rejects.toMatchObject(refused("invalid_request"));
      await expect(files.writeMany([{ path: "a", content }])).rejects.toMatchObject(refused("invalid_request"));
    }
    expect(await files.stat("a")).toBeNull();
  });

  test("the type is the one given, or else the extension's", async () => {
    const { files } = freshSession(site);
    const types = {
      "a.MD": "text/markdown",
      "a.ts": "text/plain",
      "a.png": "image/png",
      png: "application/octet-stream",
    };
    for (const [path, contentType] of Object.entries(types)) {
      await files.write(path, "x");
      expect(await files.stat(path)).toMatchObject({ contentType });
    }
    await files.write("b.md", "x", { contentType: "text/x-own; v=1" });
    expect(await files.read("b.md")).toMatchObject({ contentType: "text/x-own; v=1" });
    await expect(files.write("c", "x", { contentType: "a/b\r\nX: y" })).rejects.toMatchObject(
      refused("invalid_request"),
    );
  });

  test("a condition that is false changes nothing", async () => {
    const { files } = freshSession(site);
    const first = await files.write("a", "1", { ifAbsent: true });
    await expect(files.write("a", "x", { ifAbsent: true })).rejects.toMatchObject(
      refused("precondition_failed", /exists/),
    );
    const second = await files.write("a", "2", { ifVersion: first.version });
    await expect(files.write("a", "x", { ifVersion: first.version })).rejects.toMatchObject({
      code: "precondition_failed",
      fields: { version: second.version },
    });
    await expect(files.read("a", { ifVersion: first.version })).rejects.toMatchObject(refused("precondition_failed"));
    await expect(files.write("b", "x", { ifVersion: first.version })).rejects.toMatchObject(
      refused("precondition_failed"),
    );
    expect([await textAt(files, "a"), await files.stat("b")]).toEqual(["2", null]);
  });

  test("of replicas that race to create a file, one wins", async () => {
    const { files, again } = freshSession(site);
    await files.createDirectory("d");
    const race = await Promise.allSettled([0, 1, 2, 3].map((n) => again().write("a", `${n}`, { ifAbsent: true })));
    const outcomes = race.map((each) => (each.status === "fulfilled" ? "won" : each.reason.code));
    expect(outcomes.toSorted()).toEqual([...Array(3).fill("precondition_failed"), "won"]);
    expect(await textAt(files, "a")).toBe(`${outcomes.indexOf("won")}`);
  });

  test("a range gives its bytes and the whole size", async () => {
    const { files } = freshSession(site);
    await files.write("a", "0123456789");
    for (const [range, text, offset] of [
      [{ offset: 2, length: 3 }, "234", 2],
      [{ offset: 0 }, "0123456789", 0],
      [{ offset: 8, length: 50 }, "89", 8],
      [{ suffix: 4 }, "6789", 6],
    ] as const) {
      const file = await files.read("a", { range });
      expect(file).toMatchObject({ size: 10, range: { offset, length: text.length } });
      expect(await file?.text()).toBe(text);
    }
    await expect(files.read("a", { range: { offset: 10 } })).rejects.toMatchObject(refused("range_not_satisfiable"));
    await expect(files.read("a", { range: { offset: -1 } })).rejects.toMatchObject(refused("invalid_request"));
  });

  test("delete takes files only", async () => {
    const { files } = freshSession(site);
    await files.write("d/a", "x");
    expect([await files.delete("d"), await files.delete("d/a"), await files.delete("d/a")]).toEqual([
      false,
      true,
      false,
    ]);
    expect([await files.read("d/a"), await files.stat("d/a"), await files.readLines("d/a")]).toEqual([
      null,
      null,
      null,
    ]);
  });

  test("reads, refused writes and deletes of nothing do not create the session", async () => {
    const { files, session, prefix } = freshSession(site);
    await Promise.allSettled([
      files.list(),
      files.search({ pattern: "x" }),
      files.delete("a"),
      files.deleteDirectory("a"),
      files.removeDirectory("a", { recursive: true }),
      files.createDirectory(""),
      files.write("a", "x", { ifVersion: "1" }),
      files.write("a", inPieces(patterned(5)), { size: 6 }),
      files.edit("a", [{ oldText: "a", newText: "b" }]),
      files.move("a", "b"),
      files.writeMany([]),
    ]);
    expect((await site.bucket.list({ prefix })).objects).toEqual([]);
    await files.write("a", "x");
    expect(await session.info()).toMatchObject({ id: "s" });
  });

  test("a file that another tool put there is listed, read and searched, and a bad name is reported", async () => {
    const { files, prefix } = freshSession(site);
    for (const name of ["in/a.txt", "in/b\u007f.txt"])
      await site.bucket.put(`${prefix}files/${name}`, toBytes("hello"), OVERWRITE);
    expect((await files.list("in"))?.entries.map(({ invalid }) => invalid)).toEqual([
      undefined,
      expect.stringMatching(/control/),
    ]);
    expect(await textAt(files, "in/a.txt")).toBe("hello");
    expect(await files.search({ pattern: "hello" })).toMatchObject({
      results: [{ path: "in/a.txt" }],
      skipped: [{ path: "in/b\u007f.txt", reason: expect.stringMatching(/control/) }],
    });
    await expect(files.move("in", "out")).rejects.toMatchObject(refused("invalid_path", /control/));
    await files.removeDirectory("in", { recursive: true });
    expect(await namesIn(files)).toEqual([]);
  });
}
