import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, readdir, readFile, rename, rm, symlink, truncate, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, it, onTestFinished } from "vitest";
import { CREATE, OVERWRITE } from "../../src/bucket/bucket.ts";
import { type DiskBucket, diskBucket } from "../../src/bucket/disk/disk.ts";
import { fileNameOf } from "../../src/bucket/disk/file.ts";
import { namesIn, textAt } from "../../src/bucket/suite/bodies.ts";
import { toBytes } from "../../src/contract/bytes.ts";

let parent: string;
let folder: string;
let bucket: DiskBucket;
const put = (key: string) => bucket.put(key, toBytes(key), OVERWRITE);
const fileOf = (key: string) => join(folder, "objects", fileNameOf(key));

beforeEach(async () => {
  parent = await mkdtemp(join(tmpdir(), "haversack-disk-"));
  // Longer than the path of a socket may be.
  folder = join(parent, "data ".repeat(30).trim());
  bucket = diskBucket(folder);
});

afterEach(async () => {
  await bucket.close();
  await rm(parent, { recursive: true });
});

it("keeps objects, their heads and unfinished uploads across a restart", async () => {
  await bucket.put("a", toBytes("one"), CREATE, { contentType: "text/plain", metadata: { id: "1" } });
  await put("gone");
  await bucket.delete(["gone"]);
  const head = await bucket.head("a");
  const upload = await bucket.startUpload("b");
  const part = await bucket.putPart("b", upload, 1, toBytes("two"));
  await bucket.close();
  expect(await bucket.head("a")).toEqual(head);
  await bucket.completeUpload("b", upload, [part]);
  expect([await namesIn(bucket), await textAt(bucket, "b")]).toEqual([["a", "b"], "two"]);
  expect(await readdir(join(folder, "uploads"))).toEqual([]);
});

it("refuses a second process, and recovers whole from one that was killed in the middle of a write", async () => {
  const holder = spawn(process.execPath, [join(import.meta.dirname, "disk-holder.ts"), folder]);
  onTestFinished(() => void holder.kill("SIGKILL"));
  await once(holder.stdout, "data");
  const refusal = { code: "misconfigured", message: expect.stringContaining(`in use by process ${holder.pid}`) };
  await expect(bucket.open()).rejects.toMatchObject(refusal);
  await expect(put("b")).rejects.toMatchObject(refusal);
  expect(await readdir(join(folder, "objects"))).toHaveLength(2);

  holder.kill("SIGKILL");
  await once(holder, "exit");
  expect(await textAt(bucket, "a")).toBe("whole");
  expect(await readdir(join(folder, "objects"))).toEqual([fileNameOf("a")]);
  expect(await readdir(join(folder, "locks"))).toHaveLength(1);
});

it("is one bucket under every name of its folder", async () => {
  await symlink(folder, join(parent, "alias"));
  expect(diskBucket(join(parent, "alias"))).toBe(bucket);
});

it("gives any key a short lower-case name inside the folder", async () => {
  const keys = ["../../out", "/abs", "A", "a", "e\u0301", "x".repeat(1024), "é"];
  for (const key of keys) await put(key);
  expect(await Promise.all(keys.map((key) => textAt(bucket, key)))).toEqual(keys);
  expect(await readdir(join(folder, "objects"))).toEqual(keys.map(() => expect.stringMatching(/^[0-9a-f]{64}$/)));
  expect(await readdir(parent)).toHaveLength(1);
});

it("neither reads nor writes through a link in place of an object", async () => {
  const outside = join(parent, "outside");
  await put("a");
  await rename(fileOf("a"), outside);
  const before = await readFile(outside);
  await symlink(outside, fileOf("a"));
  await expect(bucket.get("a")).rejects.toMatchObject({ code: "damaged" });
  await bucket.put("a", toBytes("new"), OVERWRITE);
  expect([await readFile(outside), await textAt(bucket, "a")]).toEqual([before, "new"]);
});

it.each(["objects", "uploads", "locks"])("refuses a link in place of its %s folder", async (name) => {
  await mkdir(join(parent, "outside"));
  await symlink(join(parent, "outside"), join(folder, name));
  await expect(put("a")).rejects.toMatchObject({ code: "damaged", message: expect.stringContaining(name) });
  expect(await readdir(join(parent, "outside"))).toEqual([]);
});

it("names a file that was cut short, and leaves files that are not its own alone", async () => {
  await put("a");
  await bucket.close();
  await writeFile(join(folder, "objects", ".DS_Store"), "");
  await truncate(fileOf("a"), 20);
  await expect(bucket.open()).rejects.toMatchObject({
    code: "damaged",
    message: expect.stringContaining(fileNameOf("a")),
  });
  await rm(fileOf("a"));
  expect(await namesIn(bucket)).toEqual([]);
  expect(await readdir(join(folder, "objects"))).toEqual([".DS_Store"]);
});

it("says why a path cannot be the data folder", async () => {
  await writeFile(join(parent, "file"), "");
  expect(() => diskBucket(join(parent, "file"))).toThrow(/cannot be the data folder: EEXIST/);
});
