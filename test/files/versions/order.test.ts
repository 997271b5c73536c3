import { expect, test } from "vitest";
import { type Bucket, OVERWRITE } from "../../../src/bucket/bucket.ts";
import { intercept } from "../../../src/bucket/wrappers/intercept.ts";
import { toBytes } from "../../../src/contract/bytes.ts";
import { noteKey, parseVersionKey } from "../../../src/layout/version-keys.ts";
import { createStore } from "../../../src/store.ts";
import { deployment, PREFIX } from "../../support/deployment.ts";
import { keysIn } from "../../support/sessions.ts";
import { textAt } from "../workspaces.ts";

/** The file "a", and replicas whose clocks are so many seconds ahead. */
async function skewed() {
  const { memory, clock, session } = await deployment();
  await session().files.write("a", "first");
  const ahead = (seconds: number, bucket: Bucket = memory) =>
    createStore({ bucket, clock: { ...clock, now: () => clock.now() + seconds * 1000 } })
      .user({ tenant: "t", user: "u" })
      .session("s").files;
  return { memory, ahead };
}

test.each([1, 2])("a replica's untracked write hands on the date of the last of its %i tracked ones", async (count) => {
  const { ahead } = await skewed();
  if (count === 2)
    await ahead(0)
      .track("earlier")
      .edit("a", [{ append: " earlier" }]);
  const fast = ahead(20);
  await fast.track("t").edit("a", [{ append: " fast" }]);
  await fast.write("a", "outside");
  await ahead(0).track("t").write("a", "slow");
  expect(await ahead(0).undo("t")).toEqual({ restored: [], conflicts: ["a"] });
  await ahead(0).undo("t", { force: true });
  expect(await textAt(ahead(0), "a")).toBe(count === 2 ? "first earlier" : "first");
});

test("a change follows a tracked delete, though an untracked write made the file anew", async () => {
  const { ahead } = await skewed();
  await ahead(20).track("t").delete("a");
  await ahead(0).write("a", "outside");
  await ahead(0).track("t").write("a", "slow");
  expect(await ahead(0).undo("t")).toEqual({ restored: [], conflicts: ["a"] });
  await ahead(0).undo("t", { force: true });
  expect(await textAt(ahead(0), "a")).toBe("first");
});

test("a label's changes keep their order across a delete that is not tracked", async () => {
  const { ahead } = await skewed();
  await ahead(20).track("t").write("a", "fast");
  await ahead(0).delete("a");
  await ahead(0).track("t").write("a", "slow");
  expect((await ahead(0).changes("t")).changes).toMatchObject([{ path: "a", kind: "modified" }]);
  expect(await ahead(0).undo("t", { force: true })).toEqual({ restored: [], conflicts: ["a"] });
  expect(await textAt(ahead(0), "a")).toBe("slow");
});

test.each([
  ["a write", (files) => files.write("a", "slow")],
  ["an append", (files) => files.edit("a", [{ append: "slow" }])],
  ["a batch", (files) => files.writeMany([{ path: "a", content: "slow" }])],
  ["a copy", (files) => files.copy("other", "a")],
])("an undo goes back to the start, though %s by a slow clock is cut off once it is noted", async (_, create) => {
  const { memory, ahead } = await skewed();
  await ahead(0).write("other", "slow");
  await ahead(20).track("t").delete("a");
  let isNoted = false;
  const dying = intercept(memory, (call, send) => {
    if (isNoted && (call.method === "delete" || call.keys[0].endsWith("/files/a"))) throw new Error("Dead.");
    isNoted ||= call.method === "put" && call.keys[0].includes("/versions/labels/");
    return send();
  });
  await expect(create(ahead(0, dying).track("t"))).rejects.toThrow();
  expect(await ahead(0).undo("t")).toEqual({ restored: ["a"], conflicts: [] });
  expect(await textAt(ahead(0), "a")).toBe("first");
});

test("a note that was dated again counts once, though its first PUT lands late", async () => {
  const { memory, ahead } = await skewed();
  await ahead(20).track("t").delete("a");
  await ahead(0).write("a", "outside");
  const notes: string[] = [];
  const watching = intercept(memory, (call, send) => {
    if (call.method === "put" && call.keys[0].includes("/versions/labels/")) notes.push(call.keys[0]);
    return send();
  });
  await ahead(0, watching).track("t").write("a", "slow");
  expect([notes.length, await memory.head(notes[0])]).toEqual([2, null]);
  await memory.put(notes[0], toBytes("a"), OVERWRITE);

  expect((await ahead(0).changes("t")).changes).toMatchObject([{ path: "a", kind: "modified" }]);
  expect(await ahead(0).undo("t", { force: true })).toEqual({ restored: ["a"], conflicts: [] });
  expect(await textAt(ahead(0), "a")).toBe("first");
});

test.each([-1, 1])("another attempt's note, withdrawn and dated %i µs away, hinders no diff or redo", async (shift) => {
  const { memory, ahead } = await skewed();
  await ahead(0).track("t").write("a", "second");
  await ahead(1).undo("t");
  for (const key of await keysIn(memory, `${PREFIX}versions/labels/`)) {
    const note = parseVersionKey(key.slice(PREFIX.length));
    await memory.put(PREFIX + noteKey({ ...note, time: note.time + shift, nonce: "late" }), toBytes("a"), OVERWRITE);
  }
  expect((await ahead(0).changes("t")).changes[0].diff).toMatch(/-first.*\+second/s);
  expect(await ahead(0).redo("t")).toEqual({ restored: ["a"], conflicts: [] });
  expect(await textAt(ahead(0), "a")).toBe("second");
});

test.each([
  ["a write", "a", (files) => files.write("a", "other")],
  ["an append", "a", (files) => files.edit("a", [{ append: " more" }])],
  ["a batch", "a", (files) => files.writeMany([{ path: "a", content: "other" }])],
  ["a copy", "new", (files) => files.copy("other", "new")],
  ["a move", "new", (files) => files.move("other", "new")],
])("the note of %s that failed gives an undo no right to another label's repeat of it", async (_, path, change) => {
  const { memory, ahead } = await skewed();
  await ahead(0).write("other", "other");
  const before = await textAt(ahead(0), path);
  const dying = intercept(memory, (call, send) => {
    if (
      call.method === "delete" ||
      (/put|copy/.test(call.method) && call.keys.some((key) => key.endsWith(`/files/${path}`)))
    )
      throw new Error("Dead.");
    return send();
  });
  await expect(change(ahead(0, dying).track("failed"))).rejects.toThrow();
  await change(ahead(0).track("repeat"));
  const after = await textAt(ahead(0), path);

  expect(await ahead(0).undo("failed")).toEqual({ restored: [], conflicts: [path] });
  expect(await textAt(ahead(0), path)).toBe(after);
  expect((await ahead(0).undo("repeat")).restored).toContain(path);
  expect(await textAt(ahead(0), path)).toBe(before);
});
