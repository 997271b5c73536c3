import fc from "fast-check";
import pLimit from "p-limit";
import { afterAll, beforeAll, beforeEach, describe, expect, it } from "vitest";
import { attempt, type Bucket, CREATE, OVERWRITE, replacing } from "../../src/bucket/bucket.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { probe } from "../../src/bucket/probe.ts";
import { withPrefix } from "../../src/bucket/wrappers/prefix.ts";
import { toBytes, toText } from "../../src/contract/bytes.ts";
import { HaversackError } from "../../src/contract/errors.ts";
import { BACKENDS } from "../support/backends.ts";
import { digest, MiB, namesIn, noise, streamed, textAt } from "./bodies.ts";
import { perform, steps } from "./steps.ts";

describe.each(BACKENDS)("the $name bucket", ({ name, open }) => {
  let opened: Awaited<ReturnType<typeof open>>;
  let bucket: Bucket;
  const fresh = () => withPrefix(opened.bucket, `${crypto.randomUUID()}/`);
  const put = (key: string, text = key) => bucket.put(key, toBytes(text), OVERWRITE);
  const putAll = (keys: string[]) => pLimit(8).map(keys, (key) => put(key));

  beforeAll(async () => {
    opened = await open();
  });
  afterAll(() => opened.close());
  beforeEach(() => {
    bucket = fresh();
  });

  it("gives back an object's bytes, attributes and ETag by every call", async () => {
    const attributes = { contentType: "text/markdown; charset=utf-8", metadata: { "write-id": "w 1" } };
    const stored = await bucket.put("a.md", toBytes("..hello").subarray(2), CREATE, attributes);
    const info = { key: "a.md", size: 5, etag: stored?.etag };
    const object = await bucket.get("a.md");
    expect(info.etag).toMatch(/^[^"]+$/);
    expect({ ...object }).toMatchObject({ ...info, ...attributes });
    expect(await new Response(object?.stream()).text()).toBe("hello");
    expect(await bucket.head("a.md")).toMatchObject({ ...info, ...attributes });
    expect((await bucket.list({ prefix: "" })).objects).toMatchObject([info]);
    expect(object?.modifiedAt).toBeGreaterThan(Date.now() - 600_000);
  });

  it("answers null for a missing key, and deletes it without complaint", async () => {
    const reads = [
      bucket.get("no"),
      bucket.get("no", { offset: 3 }),
      bucket.head("no"),
      bucket.getIfChanged("no", "1"),
    ];
    expect(await Promise.all(reads)).toEqual([null, null, null, null]);
    await bucket.delete(["no"]);
    await bucket.delete([]);
  });

  it("reads an object again only if it has changed", async () => {
    const etag = (await put("a", "one"))?.etag ?? "";
    expect(await bucket.getIfChanged("a", etag)).toBe("unchanged");
    await put("a", "two");
    const changed = await bucket.getIfChanged("a", etag);
    expect(typeof changed === "object" && changed && toText(await changed.bytes())).toBe("two");
  });

  it.each(["*", "", 'x", "y', "é\n"])("takes the ETag %j as one that does not match", async (etag) => {
    await put("a", "one");
    expect(await bucket.put("a", toBytes("two"), { kind: "update", etag })).toBeNull();
    const read = await bucket.getIfChanged("a", etag);
    expect(typeof read === "object" && read && toText(await read.bytes())).toBe("one");
  });

  it(name === "minio" ? "creates a missing key on an update" : "does not update a missing key", async () => {
    await bucket.put("a", toBytes("new"), replacing("0".repeat(32)));
    expect(await textAt(bucket, "a")).toBe(name === "minio" ? "new" : null);
  });

  it("lets exactly one of many racing writes win, round after round", async () => {
    let etag: string | undefined;
    for (let round = 0; round < 10; round++) {
      const texts = Array.from({ length: 8 }, (_, writer) => `${round} ${writer}`);
      const ends = await Promise.all(texts.map((text) => attempt(bucket.put("a", toBytes(text), replacing(etag)))));
      const winners = texts.filter((_, writer) => ends[writer].outcome === "won");
      expect(winners).toEqual([await textAt(bucket, "a")]);
      etag = (await bucket.head("a"))?.etag;
    }
  });

  it("passes the probe, which leaves nothing behind", async () => {
    expect(await probe(bucket)).toEqual({ safe: true });
    expect(await namesIn(bucket)).toEqual([]);
  });

  it.each([0, 1000, 3 * MiB + 1])("streams %i bytes in and out, and keeps to its condition", async (size) => {
    const bytes = noise(size);
    expect(await bucket.put("a", streamed(bytes), CREATE)).not.toBeNull();
    // A store that answers before it has read the body may close the connection on it, which is unsure.
    expect((await attempt(bucket.put("a", streamed(noise(size, "other")), CREATE))).outcome).toMatch(/lost|unsure/);
    await (await bucket.get("a"))?.stream().cancel();
    expect(digest(await new Response((await bucket.get("a"))?.stream()).arrayBuffer())).toBe(digest(bytes));
    expect(digest((await (await bucket.get("a"))?.bytes()) ?? bytes.subarray(1))).toBe(digest(bytes));
  });

  it.each([10, MiB])("stores nothing of a stream of %i bytes that is short, long or fails at its end", async (size) => {
    await put("a", "before");
    const failure = new HaversackError("limit_exceeded", "Too much.");
    const invalid = { code: "invalid_request" };
    await expect(bucket.put("a", streamed(noise(size - 1), size), OVERWRITE)).rejects.toMatchObject(invalid);
    await expect(bucket.put("a", streamed(noise(size + 1), size), OVERWRITE)).rejects.toMatchObject(invalid);
    await expect(bucket.put("a", streamed(noise(size), size, failure), OVERWRITE)).rejects.toBe(failure);
    const reset = streamed(noise(size / 2), size, new Error("reset"));
    await expect(bucket.put("a", reset, OVERWRITE)).rejects.toMatchObject(invalid);
    expect(await textAt(bucket, "a")).toBe("before");
  });

  it("keeps awkward keys apart, and lists them in the order of their UTF-8 bytes", async () => {
    const keys = [
      " a ",
      "%2F",
      "&amp;<'\">",
      "007",
      "A",
      "a b",
      "a+b",
      "a?b#c",
      "con.",
      "x".repeat(255),
      "é",
      "～",
      "😀",
    ];
    await putAll(keys);
    expect(await namesIn(bucket, { prefix: "", limit: 3 })).toEqual(keys);
    expect(await Promise.all(keys.map((key) => textAt(bucket, key)))).toEqual(keys);
    await bucket.delete(keys);
    expect(await namesIn(bucket)).toEqual([]);
  });

  it("lists a marker inside its own prefix, and as a prefix from above", async () => {
    for (const key of ["out/", "out/img/", "out/z"]) await put(key, "");
    expect(await namesIn(bucket, { prefix: "", shallow: true })).toEqual(["out/"]);
    expect(await namesIn(bucket, { prefix: "out/", shallow: true, limit: 1 })).toEqual(["out/", "out/z", "out/img/"]);
    await bucket.delete(["out/"]);
    expect(await namesIn(bucket)).toEqual(["out/img/", "out/z"]);
  });

  it("holds a beside a/b, and deletes either alone", async () => {
    for (const key of ["a", "a/b"]) await put(key);
    expect([await textAt(bucket, "a"), await textAt(bucket, "a/b")]).toEqual(["a", "a/b"]);
    expect(await namesIn(bucket)).toEqual(name === "minio" ? ["a"] : ["a", "a/b"]);
    await bucket.delete(["a"]);
    expect(await namesIn(bucket)).toEqual(["a/b"]);
  });

  it("deletes more keys than one request takes", async () => {
    const keys = Array.from({ length: 2001 }, (_, n) => `k${n}`);
    await putAll(["k0", "k999", "k1000", "k2000", "kept"]);
    await bucket.delete(keys);
    expect(await namesIn(bucket)).toEqual(["kept"]);
  });

  it("joins parts that came in any order, and shows nothing before then", async () => {
    const bytes = noise(5 * MiB + 7);
    const upload = await bucket.startUpload("big", { contentType: "video/mp4", metadata: { a: "b" } });
    const second = await bucket.putPart("big", upload, 2, bytes.subarray(5 * MiB));
    const first = await bucket.putPart("big", upload, 1, streamed(bytes.subarray(0, 5 * MiB)));
    expect(await namesIn(bucket)).toEqual([]);
    const { etag } = await bucket.completeUpload("big", upload, [second, first]);
    const object = await bucket.get("big");
    expect(object).toMatchObject({ etag, size: bytes.length, contentType: "video/mp4", metadata: { a: "b" } });
    expect(digest(await new Response(object?.stream()).arrayBuffer())).toBe(digest(bytes));
  });

  it("refuses parts that do not make a file, and an upload that was aborted", async () => {
    const upload = await bucket.startUpload("big");
    const parts = [await bucket.putPart("big", upload, 1, noise(3)), await bucket.putPart("big", upload, 2, noise(3))];
    for (const wrong of [parts, [{ number: 1, etag: "0".repeat(32) }], [{ ...parts[0], number: 3 }], []]) {
      await expect(bucket.completeUpload("big", upload, wrong)).rejects.toMatchObject({ code: "invalid_request" });
    }
    await bucket.abortUpload("big", upload);
    await bucket.abortUpload("big", upload);
    await expect(bucket.putPart("big", upload, 1, noise(3))).rejects.toMatchObject({ code: "not_found" });
    await expect(bucket.completeUpload("big", upload, [parts[0]])).rejects.toMatchObject({ code: "not_found" });
    expect(await namesIn(bucket)).toEqual([]);
  });

  it("knows an upload only by its own key and id", async () => {
    const upload = await bucket.startUpload("a");
    const part = await bucket.putPart("a", upload, 1, noise(3));
    for (const [key, id] of [
      ["b", upload],
      ["a", "made-up"],
    ]) {
      await expect(bucket.putPart(key, id, 1, noise(3))).rejects.toMatchObject({ code: "not_found" });
      // The binding answers this with its code for an internal error.
      const code = name === "r2" ? "unavailable" : "not_found";
      await expect(bucket.completeUpload(key, id, [part])).rejects.toMatchObject({ code });
    }
    await bucket.completeUpload("a", upload, [part]);
    expect(await namesIn(bucket)).toEqual(["a"]);
  });

  if (name !== "memory") {
    it("answers any sequence of calls as the memory bucket does", async () => {
      const property = fc.asyncProperty(steps, async (sequence) => {
        const [actual, model] = [fresh(), memoryBucket()];
        for (const step of sequence) expect(await perform(actual, step)).toEqual(await perform(model, step));
      });
      await fc.assert(property, { seed: 7, numRuns: 8 });
    });
  }
});
