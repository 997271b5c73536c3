import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Site } from "../../support/ways.ts";
import { temporaryFolder } from "../folder.ts";
import { freshSession, MiB, namesIn, patterned, refused, sameBytes, textAt, writeAll } from "../workspaces.ts";
import { raceBehaviour } from "./races.ts";

export function transferBehaviour(site: Site) {
  raceBehaviour(site);

  test("a batch is read back in the order asked, with null for what is missing", async () => {
    const { files } = freshSession(site);
    const bytes = patterned(300);
    const written = await files.writeMany([
      { path: "b/é.txt", content: "text\n" },
      { path: "a", content: bytes, contentType: "image/png" },
    ]);
    const [a, none, b] = await files.readMany(["a", "none", "b/é.txt"]);
    expect(a).toEqual({ ...(await files.stat("a")), ...written[1], content: bytes, contentType: "image/png" });
    expect([none, b]).toMatchObject([null, { ...written[0], contentType: "text/plain" }]);
  });

  test("a batch with one bad file stores none", async () => {
    const { files } = freshSession(site);
    await writeAll(files, { file: "x", "dir/a": "x" });
    for (const [bad, code] of [
      [{ path: "file/a" }, "not_a_directory"],
      [{ path: "dir" }, "is_a_directory"],
      [{ path: "new/a" }, "not_a_directory"],
      [{ path: "./new" }, "invalid_request"],
      [{ path: "../a" }, "invalid_path"],
      [{ path: "file", ifAbsent: true }, "precondition_failed"],
      [{ path: "big", content: patterned(MiB) }, "limit_exceeded"],
    ] as const) {
      const batch = [
        { path: "new", content: "x" },
        { content: "y", ...bad },
      ];
      await expect(files.writeMany(batch)).rejects.toMatchObject(refused(code));
    }
    await expect(files.readMany(Array(201).fill("a"))).rejects.toMatchObject(refused("invalid_request", /batchFiles/));
    expect(await namesIn(files)).toEqual(["dir/", "dir/a", "file"]);
  });

  test("a copied or moved directory keeps its bytes, given types and empty directories", async () => {
    const { files } = freshSession(site);
    const large = patterned(MiB + 5);
    await files.write("a/sub/large", large, { contentType: "image/png" });
    await files.createDirectory("a/empty");
    await files.copy("a", "b");
    await files.move("a", "c/d");
    for (const directory of ["b", "c/d"]) {
      expect(await namesIn(files, directory)).toEqual(["empty/", "sub/", "sub/large"]);
      const file = await files.read(`${directory}/sub/large`);
      expect([file?.contentType, sameBytes(await file?.bytes(), large)]).toEqual(["image/png", true]);
    }
    expect(await files.list("a")).toBeNull();
  });

  test("a renamed file takes the type of its new name", async () => {
    const { files } = freshSession(site);
    await files.write("a.txt", "x");
    await files.move("a.txt", "a.md");
    expect([await files.stat("a.txt"), await files.stat("a.md")]).toMatchObject([
      null,
      { contentType: "text/markdown" },
    ]);
  });

  test("a move replaces nothing unless asked, and never goes into itself", async () => {
    const { files } = freshSession(site);
    await writeAll(files, { "a/x": "new", "b/x": "old", "b/y": "kept" });
    for (const [from, to, code] of [
      ["a", "b", "already_exists"],
      ["a/x", "b/x", "already_exists"],
      ["a/x", "b", "is_a_directory"],
      ["a", "b/x", "not_a_directory"],
      ["a", "a/z", "invalid_request"],
      ["none", "c", "not_found"],
    ] as const) {
      await expect(files.move(from, to)).rejects.toMatchObject(refused(code));
    }
    for (const path of ["a", "a/x"]) {
      await expect(files.move(path, `./${path}`, { overwrite: true })).rejects.toMatchObject(
        refused("invalid_request"),
      );
    }
    await files.move("a", "b", { overwrite: true });
    expect([await namesIn(files), await textAt(files, "b/x")]).toEqual([["b/", "b/x", "b/y"], "new"]);
  });

  test("unzip opens a directory's archive, empty directories and files included", async () => {
    const { files } = freshSession(site);
    const large = patterned(4 * MiB + 1);
    await writeAll(files, { "out/a é.txt": "text", "out/sub/none": "", other: "x" });
    await files.write("out/sub/large", large);
    await files.createDirectory("out/empty");
    const folder = temporaryFolder();
    writeFileSync(join(folder, "out.zip"), new Uint8Array(await new Response(await files.zip("out")).arrayBuffer()));
    execFileSync("unzip", ["-q", "out.zip", "-d", "out"], { cwd: folder, env: { ...process.env, LC_ALL: "C.UTF-8" } });
    const names = readdirSync(join(folder, "out"), { recursive: true }).sort();
    expect(names).toEqual(["a é.txt", "empty", "sub", "sub/large", "sub/none"]);
    expect(sameBytes(readFileSync(join(folder, "out/sub/large")), large)).toBe(true);
    await expect(files.zip("none")).rejects.toMatchObject(refused("not_found"));
  });
}
