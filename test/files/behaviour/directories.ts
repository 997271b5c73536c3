import { expect, test } from "vitest";
import type { Site } from "../../support/ways.ts";
import { freshSession, namesIn, refused, textAt, writeAll } from "../workspaces.ts";

export function directoryBehaviour(site: Site) {
  test("an empty directory differs from a missing one, and goes only when it is empty", async () => {
    const { files } = freshSession(site);
    expect(await files.list()).toMatchObject({ entries: [] });
    await files.createDirectory("out/img");
    expect((await files.list())?.entries).toEqual([{ name: "out", type: "directory" }]);
    expect(await files.list("out/img")).toMatchObject({ entries: [] });
    expect(await files.list("out/none")).toBeNull();
    const deletes = [];
    for (const path of ["", "none", "out", "out/img", "out", "out"]) deletes.push(await files.deleteDirectory(path));
    expect(deletes).toEqual([false, false, false, true, true, false]);
  });

  test("removeDirectory says why it cannot", async () => {
    const { files } = freshSession(site);
    await files.write("d/a", "x");
    const codes = { "": "invalid_path", none: "not_found", d: "not_empty", "d/a": "not_a_directory" };
    for (const [path, code] of Object.entries(codes)) {
      await expect(files.removeDirectory(path)).rejects.toMatchObject(refused(code));
      if (path !== "d")
        await expect(files.removeDirectory(path, { recursive: true })).rejects.toMatchObject(refused(code));
    }
    expect(await textAt(files, "d/a")).toBe("x");
  });

  test("a recursive delete takes the directory and spares its namesakes", async () => {
    const { files } = freshSession(site);
    await writeAll(files, { "d/a": "x", "d/e/f": "x", "d.txt": "x", "d2/a": "x" });
    await files.createDirectory("d/empty");
    expect(await files.removeDirectory("d", { recursive: true })).toEqual({});
    expect(await namesIn(files)).toEqual(["d.txt", "d2/", "d2/a"]);
  });

  test("a file and a directory cannot share a name, and the first stays intact", async () => {
    const { files } = freshSession(site);
    await writeAll(files, { plan: "file", "notes/a.md": "inner" });
    await expect(files.write("plan/x/a.md", "x")).rejects.toMatchObject(refused("not_a_directory", /"plan"/));
    await expect(files.createDirectory("plan")).rejects.toMatchObject(refused("not_a_directory"));
    await expect(files.write("notes", "x")).rejects.toMatchObject(refused("is_a_directory"));
    await expect(files.edit("notes", [{ append: "x" }])).rejects.toMatchObject(refused("is_a_directory"));
    expect(await namesIn(files)).toEqual(["notes/", "notes/a.md", "plan"]);
    expect(await files.list("plan")).toBeNull();
  });

  test("pages of any size add up to the whole listing, with each directory once", async () => {
    const { files } = freshSession(site);
    await writeAll(files, { "t/a-b": "", "t/a/b/c": "", "t/a/d": "", "t/a0": "", "t/\ufffd": "", "t/😀": "" });
    await files.createDirectory("t/a/e");
    for (const limit of [1, 2, 1000]) {
      expect(await namesIn(files, "t", { limit })).toEqual(["a-b", "a/", "a0", "\ufffd", "😀"]);
      const deep = ["a-b", "a/", "a/b/", "a/b/c", "a/d", "a/e/", "a0", "\ufffd", "😀"];
      expect(await namesIn(files, "t", { limit, recursive: true })).toEqual(deep);
    }
    expect(await files.list("t", { limit: 5 })).not.toHaveProperty("cursor");
  });

  test("*.ts and **/*.ts both match at any depth, unless the listing is kept to one level", async () => {
    const { files } = freshSession(site);
    await writeAll(files, { "a.ts": "", "a.tsx": "", "src/x/y.ts": "" });
    for (const glob of ["*.ts", "**/*.ts"])
      expect(await namesIn(files, "", { glob, limit: 1 })).toEqual(["a.ts", "src/x/y.ts"]);
    expect(await namesIn(files, "", { glob: "*.ts", recursive: false })).toEqual(["a.ts"]);
    expect(await namesIn(files, "src", { glob: "x/*" })).toEqual(["x/y.ts"]);
  });

  test("a listing's version changes with any replica's write, and only then", async () => {
    const { files, again } = freshSession(site);
    await files.write("a", "1");
    const { version } = (await files.list()) ?? {};
    expect((await again().list())?.version).toBe(version);
    await again().write("a", "2");
    expect((await files.list())?.version).not.toBe(version);
  });

  test("a made-up cursor leads nowhere outside the directory", async () => {
    const { files } = freshSession(site);
    await writeAll(files, { "d/a": "x", e: "x" });
    // MinIO refuses some of these, which is as good.
    for (const after of ["../", "../../", "/", "//a", "\u0001", "é".repeat(500)]) {
      const cursor = Buffer.from(JSON.stringify({ after })).toString("base64url");
      const names = await files.list("d", { cursor, recursive: true }).then(
        (page) => page?.entries.map(({ name }) => name),
        () => [],
      );
      expect([[], ["a"]]).toContainEqual(names);
    }
  });

  test("a bad cursor or limit is refused", async () => {
    const { files } = freshSession(site);
    for (const cursor of ["x", "bnVsbA", btoa('{"after":7}')]) {
      await expect(files.list("", { cursor })).rejects.toMatchObject(refused("invalid_cursor"));
      await expect(files.search({ pattern: "x", cursor })).rejects.toMatchObject(refused("invalid_cursor"));
    }
    await expect(files.list("", { limit: 0 })).rejects.toMatchObject(refused("invalid_request", /limit/));
  });
}
