import { applyPatch } from "diff";
import { expect, test } from "vitest";
import type { Workspace } from "../../../src/contract/files.ts";
import type { Site } from "../../support/ways.ts";
import { redoAll, undoAll } from "../undo-all.ts";
import {
  freshSession,
  inPieces,
  keysHolding,
  MiB,
  namesIn,
  patterned,
  sameBytes,
  textAt,
  writeAll,
} from "../workspaces.ts";

export async function treeOf(files: Workspace) {
  const names = await namesIn(files);
  const read = async (name: string) => [name, name.endsWith("/") ? "" : await textAt(files, name)];
  return Object.fromEntries(await Promise.all(names.map(read)));
}

const kindsOf = async (files: Workspace, label: string) =>
  (await files.changes(label)).changes.map(({ path, kind }) => `${kind} ${path}`);

export function versionBehaviour(site: Site) {
  test("every kind of change is listed, undone and redone", async () => {
    const { files, again } = freshSession(site);
    const names = ["written", "edited", "deleted", "moved", "copied", "batch", "tree/a", "tree/b/c", "dir/x", "same"];
    await writeAll(files, Object.fromEntries(names.map((name) => [name, `${name}\n`])));
    await files.createDirectory("empty");
    const before = await treeOf(files);
    const turn = files.track("turn");
    await Promise.all([
      turn.write("written", "new\n"),
      turn.write("same", "same\n"),
      turn.edit("edited", [{ append: "more\n" }]),
      turn.delete("deleted"),
      turn.move("moved", "there"),
      turn.copy("copied", "copy"),
      turn.writeMany(["batch", "batch2"].map((path) => ({ path, content: "b" }))),
      turn.removeDirectory("tree", { recursive: true }),
      turn.move("dir", "folder"),
      turn.createDirectory("made"),
      turn.deleteDirectory("empty"),
      turn.write("scratch", "x").then(() => turn.delete("scratch")),
    ]);
    const after = await treeOf(files);
    const changed = await kindsOf(again(), "turn");
    expect(changed).toEqual([
      ...["modified batch", "added batch2", "added copy", "deleted deleted", "deleted dir/x", "modified edited"],
      ...["deleted empty/", "added folder/x", "added made/", "deleted moved", "added there", "deleted tree/a"],
      ...["deleted tree/b/c", "modified written"],
    ]);
    const whole = { restored: changed.map((line) => line.split(" ")[1]), conflicts: [] };
    expect(await again().undo("turn")).toEqual(whole);
    expect(await treeOf(files)).toEqual(before);
    expect(await again().undo("turn")).toEqual({ restored: [], conflicts: [] });
    expect(await again().redo("turn")).toEqual(whole);
    expect(await treeOf(files)).toEqual(after);
    expect(await kindsOf(files, "turn")).toEqual(changed);
  });

  test("a diff shows what the label did, whatever came later", async () => {
    const { files } = freshSession(site);
    const old = "\ufeffone\r\ntwo\r\nthree";
    await writeAll(files, { "a.txt": old, "gone.txt": "bye\n", "a.bin": new Uint8Array([0, 1]) });
    const turn = files.track("ü/1 ?");
    await turn.edit("a.txt", [{ oldText: "two", newText: "2" }]);
    await turn.edit("a.txt", [{ append: "!" }]);
    await Promise.all([turn.write("new.txt", "hi\n"), turn.delete("gone.txt"), turn.write("a.bin", "text")]);
    const edited = await (await files.read("a.txt"))?.bytes();
    await files.write("a.txt", "later");
    const [binary, text, ...rest] = (await files.changes("ü/1 ?")).changes;
    expect(binary).toEqual({ path: "a.bin", kind: "modified" });
    expect(applyPatch(old, text?.diff ?? "")).toBe(Buffer.from(edited ?? []).toString());
    expect(rest).toEqual([
      { path: "gone.txt", kind: "deleted", diff: "--- a/gone.txt\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-bye\n" },
      { path: "new.txt", kind: "added", diff: "--- /dev/null\n+++ b/new.txt\n@@ -0,0 +1,1 @@\n+hi\n" },
    ]);
    const first = await files.changes("ü/1 ?", { limit: 3, diff: false });
    const second = await files.changes("ü/1 ?", { cursor: first.cursor, diff: false });
    expect([first.changes.length, second.changes.length, second.cursor]).toEqual([3, 1, undefined]);
    expect(JSON.stringify(first)).not.toContain("diff");
  });

  test("an undo leaves and names what changed since; a forced one keeps that, and can be undone", async () => {
    const { files } = freshSession(site);
    await writeAll(files, { a: "0", b: "0", c: "0", d: "0" });
    const turn = files.track("t");
    await Promise.all([writeAll(turn, { a: "1", b: "1", d: "1" }), turn.delete("c")]);
    await writeAll(files, { a: "mine", "c/inner": "mine", d: "between" });
    await turn.edit("d", [{ append: "+" }]);
    expect(await files.undo("t")).toEqual({ restored: ["b"], conflicts: ["a", "c", "d"] });
    const left = await treeOf(files);
    expect(left).toEqual({ a: "mine", b: "0", "c/": "", "c/inner": "mine", d: "between+" });
    expect(await files.track("u").undo("t", { force: true })).toEqual({ restored: ["a", "d"], conflicts: ["c"] });
    expect(await treeOf(files)).toMatchObject({ a: "0", d: "0" });
    expect(await files.undo("u")).toEqual({ restored: ["a", "d"], conflicts: [] });
    expect(await treeOf(files)).toEqual(left);
  });

  test("labels go back and forth, and one is used again", async () => {
    const { files } = freshSession(site);
    await files.write("x", "0");
    await files.track("a").write("x", "1");
    await files.track("b").delete("x");
    await files.track("b").write("x/y", "2");
    const clean = { conflicts: [] };
    for (const last of ["2", "2+"]) {
      expect([await undoAll(files, ["a", "b"]), await undoAll(files, ["a", "b"])]).toMatchObject([clean, clean]);
      expect(await treeOf(files)).toEqual({ x: "0" });
      expect([await redoAll(files, ["a", "b"]), await redoAll(files, ["a", "b"])]).toMatchObject([clean, clean]);
      expect(await treeOf(files)).toEqual({ "x/": "", "x/y": last });
      await files.track("b").edit("x/y", [{ append: "+" }]);
    }
  });

  test("earlier versions are listed newest first, read and linked, and come back with their type", async () => {
    const { files, again } = freshSession(site);
    await files.write("a", "first", { contentType: "text/csv" });
    await files.track("one").write("a", "");
    await files.track("two").write("a", "third");
    await files.track("three").delete("a");
    const { versions } = await again().versions("a");
    expect(versions.map(({ label, size }) => `${label} ${size}`)).toEqual(["three 5", "two 0", "one 5"]);
    const texts = versions.map(async ({ version }) => (await files.read("a", { version }))?.text());
    expect(await Promise.all(texts)).toEqual(["third", "", "first"]);
    const page = await files.versions("a", { limit: 2 });
    expect(await files.versions("a", { cursor: page.cursor })).toEqual({ versions: versions.slice(2) });

    const version = versions[2]?.version;
    const tail = await files.read("a", { version, range: { suffix: 2 } });
    expect([tail?.size, tail?.contentType, await tail?.text()]).toEqual([5, "text/csv", "st"]);
    expect(await (await fetch((await files.link("a", { version })).url)).text()).toBe("first");
    expect(await files.read("b", { version })).toBeNull();
    await undoAll(files, ["one", "two", "three"]);
    expect(await files.stat("a")).toMatchObject({ contentType: "text/csv", size: 5 });
  });

  test("the executable bit is undone and redone with deletes, moves and changes of its own", async () => {
    const { files } = freshSession(site);
    await writeAll(files, { deleted: "1", moved: "2", set: "3", edited: "4" });
    for (const path of ["deleted", "moved", "edited"]) await files.setExecutable(path, true);
    const turn = files.track("t");
    await Promise.all([
      turn.delete("deleted"),
      turn.move("moved", "there"),
      turn.setExecutable("set", true),
      turn.write("edited", "5"),
    ]);
    const executables = async () =>
      (await files.list("", { modes: true }))?.entries.flatMap(({ name, executable }) => (executable ? name : []));
    expect(await kindsOf(files, "t")).toEqual([
      "deleted deleted",
      "modified edited",
      "deleted moved",
      "modified set",
      "added there",
    ]);
    expect((await files.undo("t")).restored).toHaveLength(5);
    expect(await executables()).toEqual(["deleted", "edited", "moved"]);
    await files.redo("t");
    expect(await executables()).toEqual(["edited", "set", "there"]);
  });

  test("a fork has the versions, and at a position the files of that moment", async () => {
    const { files, session, caller } = freshSession(site);
    await writeAll(files, { a: "0", "run.sh": "run", was: "file" });
    await files.setExecutable("run.sh", true);
    await files.track("one").write("a", inPieces(patterned(2 * MiB)), { size: 2 * MiB });
    await files.track("one").write("a", "1", { contentType: "text/csv" });
    await files.track("one").write("streamed", inPieces(new Uint8Array(2 * MiB)), { size: 2 * MiB });
    const later = files.track("label of two");
    await Promise.all([later.write("a", "later"), later.delete("run.sh"), later.delete("was")]);
    await later.write("was/new", "later");
    await files.track("three").write("a", "later still");
    await files.write("upload", "the user's");
    await session
      .history()
      .append([{ id: "one" }, { id: "two", haversack: { files: ["label of two"] } }, { id: "three" }]);
    const user = site.replica().user(caller);
    await Promise.all([user.fork("s", "whole"), user.fork("s", "early", { at: 1 })]);
    await session.delete();

    const [whole, early] = ["whole", "early"].map((id) => user.session(id).files);
    expect(await keysHolding(site.bucket, "later", `tenants/${caller.tenant}/users/u/sessions/early/`)).toEqual([]);
    expect(await undoAll(whole, ["label of two", "three"])).toMatchObject({ conflicts: [] });
    for (const fork of [whole, early]) {
      expect(await namesIn(fork)).toEqual(["a", "run.sh", "streamed", "upload", "was"]);
      expect(await fork.stat("a")).toMatchObject({ contentType: "text/csv" });
      expect(await fork.stat("run.sh")).toMatchObject({ executable: true });
      expect(await fork.undo("one")).toEqual({ restored: ["a", "streamed"], conflicts: [] });
      expect(await treeOf(fork)).toEqual({ a: "0", "run.sh": "run", upload: "the user's", was: "file" });
    }
  });

  test("large files are kept and brought back", async () => {
    const { files } = freshSession(site);
    const [first, second] = [patterned(9 * MiB), patterned(9 * MiB + 7).subarray(4)];
    await files.write("big", first);
    await files.track("a").write("big", inPieces(second));
    await files.track("b").write("big", inPieces(first.subarray(0, 2 * MiB)), { size: 2 * MiB });
    expect(await files.changes("a")).toEqual({ changes: [{ path: "big", kind: "modified" }] });
    for (const [label, content] of [
      ["b", second],
      ["a", first],
    ] as const) {
      expect(await files.undo(label)).toEqual({ restored: ["big"], conflicts: [] });
      expect(sameBytes(await (await files.read("big"))?.bytes(), content)).toBe(true);
    }
  });

  test("a delete that is not tracked takes the versions, even of a file that has gone", async () => {
    const { files, prefix } = freshSession(site);
    const paths = ["here", "gone", "moved", "d/e/here", "d/gone", "all/gone", "kept"];
    await writeAll(files, Object.fromEntries(paths.map((path) => [path, path === "kept" ? "spared" : "secret"])));
    const turn = files.track("t");
    await Promise.all(paths.map((path) => (path.endsWith("gone") ? turn.delete(path) : turn.write(path, "new"))));
    expect(await keysHolding(site.bucket, "secret", `${prefix}versions/`)).toHaveLength(6);
    expect([await files.delete("here"), await files.delete("gone")]).toEqual([true, false]);
    await files.move("moved", "there");
    await files.removeDirectory("d", { recursive: true });
    await expect(files.removeDirectory("all", { recursive: true })).rejects.toMatchObject({ code: "not_found" });
    expect(await keysHolding(site.bucket, "secret", prefix)).toEqual([]);
    expect(await files.versions("here")).toEqual({ versions: [] });
    expect(await files.undo("t", { force: true })).toEqual({
      restored: ["kept"],
      conflicts: paths.slice(0, -1).sort(),
    });
  });

  test("a label is erased with its undos, and a session with its versions", async () => {
    const { files, session, prefix } = freshSession(site);
    await files.track("t").write("a", "secret");
    await files.track("other").write("b", "spared");
    await files.undo("t");
    await files.eraseVersions("t");
    expect(await keysHolding(site.bucket, "secret", prefix)).toEqual([]);
    expect([await kindsOf(files, "t"), await kindsOf(files, "other")]).toEqual([[], ["added b"]]);
    await session.delete();
    expect(await keysHolding(site.bucket, "spared", prefix)).toEqual([]);
  });

  test("a shared workspace has versions, and a handle knows whether it changed anything", async () => {
    const files = site.replica().user(freshSession(site).caller).workspace("user", "w");
    const turn = files.track("t");
    await Promise.all([turn.read("a"), turn.list(), turn.readMany(["a"]), turn.link("a"), turn.changes("t")]);
    expect(turn.mayHaveChanged()).toBe(false);
    await turn.track("inner").write("a", "x");
    const other = files.track("t");
    await other.write("b", "x");
    expect(other.mayHaveChanged()).toBe(true);
    await expect(other.write("a", "y", { ifAbsent: true })).rejects.toMatchObject({ code: "precondition_failed" });
    expect([await kindsOf(files, "t"), await kindsOf(files, "inner")]).toEqual([["added b"], ["added a"]]);
    expect(await files.undo("unknown")).toEqual({ restored: [], conflicts: [] });
    expect(() => files.track("")).toThrow(/label/);
  });
}
