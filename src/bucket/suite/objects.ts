import { deepStrictEqual as equal, match, ok, rejects } from "node:assert";
import { toBytes } from "../../contract/bytes.ts";
import { HaversackError } from "../../contract/errors.ts";
import { attempt, CREATE, OVERWRITE, replacing } from "../bucket.ts";
import { probe } from "../probe/probe.ts";
import { digest, MiB, namesIn, noise, putText, streamed, textAt, textOf } from "./bodies.ts";
import { type Checks, hasFields } from "./check.ts";

export const objectChecks: Checks = {
  async "gives back an object's bytes, attributes and ETag by every call"(bucket) {
    const attributes = { contentType: "text/markdown; charset=utf-8", metadata: { "write-id": "w 1" } };
    const stored = await bucket.put("a.md", toBytes("..hello").subarray(2), CREATE, attributes);
    const info = { key: "a.md", size: 5, etag: stored?.etag ?? "" };
    const object = await bucket.get("a.md");
    match(info.etag, /^[^"]+$/);
    for (const found of [object, await bucket.head("a.md")]) hasFields(found, { ...info, ...attributes });
    equal(await new Response(object?.stream()).text(), "hello");
    const { objects } = await bucket.list({ prefix: "" });
    equal(objects.length, 1);
    hasFields(objects[0], info);
    ok(object && object.modifiedAt > Date.now() - 600_000, "modifiedAt is not a recent time in milliseconds");
  },

  async "answers null for a missing key, and deletes it without complaint"(bucket) {
    for (const range of [undefined, { offset: 3 }]) equal(await bucket.get("no", range), null);
    equal([await bucket.head("no"), await bucket.getIfChanged("no", "1")], [null, null]);
    await bucket.delete(["no"]);
    await bucket.delete([]);
  },

  async "serves a range, and refuses one that holds no byte"(bucket) {
    await putText(bucket, "a", "hello");
    for (const range of [{ offset: 2 }, { offset: 2, length: 9 }, { suffix: 3 }]) {
      const object = await bucket.get("a", range);
      equal([object?.size, object?.range, await textOf(object)], [5, { offset: 2, length: 3 }, "llo"]);
    }
    equal(await textOf(await bucket.get("a", { offset: 1, length: 2 })), "el");
    await rejects(bucket.get("a", { offset: 5 }), { code: "range_not_satisfiable", fields: { size: 5 } });
  },

  async "reads an object again only if it has changed"(bucket) {
    const etag = (await putText(bucket, "a", "one"))?.etag ?? "";
    equal(await bucket.getIfChanged("a", etag), "unchanged");
    await putText(bucket, "a", "two");
    equal(await textOf(await bucket.getIfChanged("a", etag)), "two");
  },

  async "takes a wildcard or malformed ETag as one that does not match"(bucket) {
    await putText(bucket, "a", "one");
    for (const etag of ["*", "", 'x", "y', "é\n"]) {
      equal([etag, await bucket.put("a", toBytes("two"), { kind: "update", etag })], [etag, null]);
      equal([etag, await textOf(await bucket.getIfChanged("a", etag))], [etag, "one"]);
    }
  },

  async "does not update a missing key"(bucket, { updateCreates }) {
    await bucket.put("a", toBytes("new"), replacing("0".repeat(32)));
    equal(await textAt(bucket, "a"), updateCreates ? "new" : null);
  },

  async "lets exactly one of many racing writes win, round after round"(bucket) {
    let etag: string | undefined;
    for (let round = 0; round < 10; round++) {
      const texts = Array.from({ length: 8 }, (_, writer) => `${round} ${writer}`);
      const ends = await Promise.all(texts.map((text) => attempt(bucket.put("a", toBytes(text), replacing(etag)))));
      const winners = texts.filter((_, writer) => ends[writer]?.outcome === "won");
      equal(winners, [await textAt(bucket, "a")]);
      etag = (await bucket.head("a"))?.etag;
    }
  },

  async "passes the probe, which leaves nothing behind"(bucket) {
    hasFields(await probe(bucket), { safe: true, reason: undefined, unsettled: undefined });
    equal(await namesIn(bucket), []);
  },

  async "streams bytes in and out, and keeps to its condition"(bucket) {
    for (const size of [0, 1000, 3 * MiB + 1]) {
      const [key, bytes] = [`of-${size}`, noise(size)];
      ok(await bucket.put(key, streamed(bytes), CREATE));
      // A store that answers before it has read the body may close the connection on it, which is unsure.
      match((await attempt(bucket.put(key, streamed(noise(size, "other")), CREATE))).outcome, /lost|unsure/);
      await (await bucket.get(key))?.stream().cancel();
      equal(digest(await new Response((await bucket.get(key))?.stream()).arrayBuffer()), digest(bytes));
      equal(await (await bucket.get(key))?.bytes().then(digest), digest(bytes));
    }
  },

  async "stores nothing of a stream that is short, long or fails at its end"(bucket) {
    await putText(bucket, "a", "before");
    const failure = new HaversackError("limit_exceeded", "Too much.");
    for (const size of [10, MiB]) {
      const put = (length: number, error?: Error): Promise<unknown> =>
        bucket.put("a", streamed(noise(length), size, error), OVERWRITE);
      for (const length of [size - 1, size + 1]) await rejects(put(length), { code: "invalid_request" });
      await rejects(put(size, failure), (error) => error === failure);
      await rejects(put(size / 2, new Error("reset")), { code: "invalid_request" });
      equal(await textAt(bucket, "a"), "before");
    }
  },
};
