import { describe, expect, test } from "vitest";
import { type Abilities, type Bucket, OVERWRITE } from "../../src/bucket/bucket.ts";
import { counted } from "../../src/bucket/wrappers/counted.ts";
import { toBytes } from "../../src/contract/bytes.ts";
import { cleanUpWorkspace } from "../../src/files/cleanup.ts";
import { PART_BYTES } from "../../src/wire/upload.ts";
import { bucketWith, STORES } from "../support/abilities.ts";
import { changes, deletes, heldUp, once } from "./interference.ts";
import {
  bareWorkspace,
  grepIn,
  inPieces,
  jumpingClock,
  MiB,
  namesIn,
  patterned,
  refused,
  textAt,
  writeAll,
} from "./workspaces.ts";

const MINUTE = 60_000;
const UNKNOWN = refused("outcome_unknown");

function replicasOn(can: Abilities) {
  const clock = jumpingClock();
  const bucket = bucketWith(can, { clock });
  const through = (link: Bucket) => bareWorkspace(link, clock, can);
  const keys = async () => (await bucket.list({ prefix: "" })).objects.map(({ key }) => key);
  return { clock, bucket, through, keys, ...through(bucket) };
}

describe.each(Object.entries(STORES))("on %s", (_, can) => {
  test("a move keeps an edit that lands just before its delete", async () => {
    const { bucket, files, through } = replicasOn(can);
    await files.write("a", "old");
    const racing = once(bucket, changes("files/a"), (send) => files.edit("a", [{ append: "+" }]).then(send));
    await expect(through(racing).files.move("a", "b")).rejects.toMatchObject(refused("precondition_failed", /kept/));
    expect(await textAt(files, "a")).toBe("old+");
  });

  test("opposite moves leave the file", async () => {
    const { bucket, files, through, clock } = replicasOn(can);
    await files.write("a", "only");
    let back: Promise<unknown> | undefined;
    const racing = once(bucket, changes("files/a"), async (send) => {
      back = files.move("b", "a", { overwrite: true });
      await clock.sleep(3000);
      return send();
    });
    await through(racing).files.move("a", "b");
    await back;
    expect([await namesIn(files), await textAt(files, "a")]).toEqual([["a"], "only"]);
  });

  test.each<[string, (files: ReturnType<typeof replicasOn>["files"]) => Promise<unknown>]>([
    ["write", (files) => files.write("d/a", "late")],
    ["streamed write", (files) => files.write("d/a", inPieces(patterned(2 * MiB)), { size: 2 * MiB }).catch(() => {})],
    ["upload", (files) => files.write("d/a", patterned(PART_BYTES + 1))],
    ["batch", (files) => files.writeMany([{ path: "d/a", content: "late" }])],
    ["copy", (files) => files.copy("other", "d/a", { overwrite: true })],
    ["edit", (files) => expect(files.edit("d/a", [{ append: "late" }])).rejects.toMatchObject(UNKNOWN)],
  ])("the late call of a %s spares a newer write", async (name, call) => {
    const { bucket, files, through } = replicasOn(can);
    await writeAll(files, { "d/a": "old", other: "late" });
    const held = heldUp(bucket, (each) => changes("files/d/a")(each) && !/^(startUpload|putPart)$/.test(each.method));
    await call(through(held.bucket).files);
    await files.write("d/a", "newer");
    if (name === "upload") await expect(held.land()).rejects.toMatchObject(refused("not_found"));
    else await held.land();
    expect(await textAt(files, "d/a")).toBe("newer");
  });

  test.each<[string, (files: ReturnType<typeof replicasOn>["files"]) => Promise<unknown>]>([
    ["delete", (files) => files.delete("d/a")],
    ["move", (files) => files.move("d/a", "b")],
    ["recursive delete", (files) => files.removeDirectory("d", { recursive: true })],
  ])("the late DELETE of a %s spares a newer write", async (_, call) => {
    const { bucket, files, through, clock } = replicasOn(can);
    await files.write("d/a", "old");
    const held = heldUp(bucket, deletes("files/d/a"));
    await call(through(held.bucket).files);
    expect(await files.stat("d/a")).toBeNull();
    await Promise.all([files.write("d/a", "newer"), clock.sleep(10_000).then(held.land)]);
    expect(await textAt(files, "d/a")).toBe("newer");
  });

  test("a marker's late DELETE spares the directory that is made again", async () => {
    const { bucket, files, through, clock } = replicasOn(can);
    await files.createDirectory("d");
    const held = heldUp(bucket, deletes("files/d/"));
    await through(held.bucket).files.removeDirectory("d");
    const [made] = await Promise.allSettled([files.createDirectory("d"), clock.sleep(10_000).then(held.land)]);
    expect(await files.list("d")).toEqual(made.status === "fulfilled" ? expect.anything() : null);
    await clock.sleep(2 * MINUTE);
    await files.createDirectory("d");
    expect(await files.list("d")).toMatchObject({ entries: [] });
  });

  test("an edit that would let a late write land twice is held back, for as long as that one can land", async () => {
    const { bucket, files, through, clock } = replicasOn(can);
    await files.write("a", "x = 10");
    const held = heldUp(bucket, changes("files/a"));
    await through(held.bucket).files.write("a", "x = 100");
    const undo = () => files.edit("a", [{ oldText: "100", newText: "10" }]);
    await expect(undo()).rejects.toMatchObject(refused("contended", /no answer/));
    await files.edit("a", [{ oldText: "100", newText: "20" }]);
    await files.write("a", "x = 100");
    expect(await held.land()).toBeNull();
    await clock.sleep(4 * MINUTE);
    await undo();
    expect(await textAt(files, "a")).toBe("x = 10");
  });

  test("a late PUT does not bring back a deleted file", async () => {
    const { bucket, files, through } = replicasOn(can);
    const held = heldUp(bucket, changes("files/a"));
    await through(held.bucket).files.write("a", "secret");
    await files.delete("a");
    await held.land();
    expect(await files.stat("a")).toBeNull();
  });

  test("an edit does not bring back a file that is deleted between its read and its write", async () => {
    const { bucket, files, through } = replicasOn(can);
    await files.write("a", "old");
    const racing = once(bucket, changes("files/a"), (send) => files.delete("a").then(send));
    const edit = through(racing).files.edit("a", [{ oldText: "old", newText: "new" }]);
    await expect(edit).rejects.toMatchObject(refused("not_found"));
    expect(await files.stat("a")).toBeNull();
  });

  test("a file that the instance remembers is not written over the directory that took its place", async () => {
    const { bucket, files, through } = replicasOn(can);
    await files.write("a", "old");
    await through(bucket).files.delete("a");
    await through(bucket).files.write("a/b", "inner");
    await expect(files.write("a", "new")).rejects.toMatchObject(refused("is_a_directory"));
  });

  test("an upload that is completed as its path is being moved is kept", async () => {
    const { bucket, files, through } = replicasOn(can);
    await files.write("a", "old");
    const upload = await files.uploads.start("a");
    const part = await files.uploads.putPart("a", upload, 1, "new", 3);
    const completing = ({ method }: { method: string }) => method.startsWith("completeUpload");
    const racing = once(bucket, completing, (send) => files.move("a", "b").then(send));
    await through(racing).files.uploads.complete("a", upload, [part]);
    expect([await textAt(files, "a"), await textAt(files, "b")]).toEqual(["new", "old"]);
  });

  test("changes without faults leave nothing but files, and the last move's mark until the sweep", async () => {
    const { files, settle, keys, scope, clock } = replicasOn(can);
    await writeAll(files, { a: "1", "d/b": "2" });
    await files.createDirectory("d/e");
    await files.edit("a", [{ append: "1" }]);
    await files.write("large", patterned(PART_BYTES + 1));
    await files.delete("large");
    await files.move("d", "f");
    await files.move("a", "c");
    await files.removeDirectory("f", { recursive: true });
    await settle();
    expect(await keys()).toEqual(["files/c", expect.stringMatching(/^notices\/moved\./)]);
    await clock.sleep(11 * MINUTE);
    await cleanUpWorkspace(scope, { dryRun: false });
    expect(await keys()).toEqual(["files/c"]);
  });
});

describe("the claim that a crash leaves", () => {
  async function crashed(path: string) {
    const replicas = replicasOn(STORES.r2);
    await writeAll(replicas.files, { [path]: "secret", kept: "kept" });
    await replicas.through(heldUp(replicas.bucket, deletes(`files/${path}`)).bucket).files.delete(path);
    expect(await replicas.keys()).toContain(`files/${path}`);
    return replicas;
  }

  test("is no file to any call", async () => {
    const { files } = await crashed("d/a");
    const ranged = await files.read("d/a", { range: { offset: 5000 } });
    const reads = [await files.read("d/a"), ranged, await files.stat("d/a"), await files.readLines("d/a")];
    expect([...reads, ...(await files.readMany(["d/a"])), await files.list("d")]).toEqual(Array(6).fill(null));
    expect([await namesIn(files), await grepIn(files, { pattern: "." })]).toEqual([["kept"], ["kept:1:kept"]]);
    expect(await new Response(await files.zip()).text()).not.toMatch(/d\/|deleted/);
    expect(await files.delete("d/a")).toBe(false);
    for (const call of [files.copy("d/a", "b"), files.move("d", "e"), files.edit("d/a", [{ line: 1, newText: "" }])]) {
      await expect(call).rejects.toMatchObject(refused("not_found"));
    }
    await files.write("d", "a file now");
  });

  test.each(["a", "a/below"])("lets %s be written within half a minute", async (path) => {
    const { files, clock, keys } = await crashed("a");
    const began = clock.now();
    await files.write(path, "new", { ifAbsent: true });
    expect(clock.now() - began).toBeLessThan(30_000);
    expect((await keys()).filter((key) => key.startsWith("files/"))).toEqual([`files/${path}`, "files/kept"]);
  });

  test("is swept", async () => {
    const { scope, clock, keys, settle } = await crashed("d/a");
    expect(await cleanUpWorkspace(scope, { dryRun: false })).toMatchObject({ orphans: 0 });
    await clock.sleep(11 * MINUTE);
    for (const dryRun of [true, false]) expect(await cleanUpWorkspace(scope, { dryRun })).toMatchObject({ orphans: 1 });
    await settle();
    expect(await keys()).toEqual(["files/kept"]);
  });

  test("hides no file of its size, however many there are", async () => {
    const { bucket, through } = await crashed("d/150");
    const size = (await bucket.head("files/d/150"))?.size ?? 0;
    const names = Array.from({ length: 250 }, (_, n) => `${n}`).filter((name) => name !== "150");
    for (const name of names) await bucket.put(`files/d/${name}`, toBytes(name.padEnd(size)), OVERWRITE);
    const { bucket: counting, tally } = counted(bucket);
    const { files } = through(counting);
    await files.list("d");
    expect(tally.requests).toBeLessThanOrEqual(101);
    expect(await namesIn(files, "d")).toEqual(names.sort());
  });
});
