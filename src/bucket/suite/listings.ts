import { deepStrictEqual as equal } from "node:assert";
import { namesIn, putText, textAt } from "./bodies.ts";
import type { Checks } from "./check.ts";

export const listingChecks: Checks = {
  async "keeps awkward keys apart, and lists them in the order of their UTF-8 bytes"(bucket) {
    const keys = ` a |%2F|&amp;<'">|007|A|a b|a+b|a?b#c|con.|${"x".repeat(255)}|é|～|😀`.split("|");
    await Promise.all(keys.toReversed().map((key) => putText(bucket, key)));
    equal(await namesIn(bucket, { prefix: "", limit: 3 }), keys);
    equal(await Promise.all(keys.map((key) => textAt(bucket, key))), keys);
    await bucket.delete(keys);
    equal(await namesIn(bucket), []);
  },

  async "lists a marker inside its own prefix, and as a prefix from above"(bucket) {
    for (const key of ["out/", "out/img/", "out/z"]) await putText(bucket, key, "");
    equal(await namesIn(bucket, { prefix: "", shallow: true }), ["out/"]);
    equal(await namesIn(bucket, { prefix: "out/", shallow: true, limit: 1 }), ["out/", "out/z", "out/img/"]);
    await bucket.delete(["out/"]);
    equal(await namesIn(bucket), ["out/img/", "out/z"]);
  },

  async "starts a listing after a key or a prefix, and keeps to its limit"(bucket) {
    for (const key of ["a", "d/a", "d/b", "e"]) await putText(bucket, key);
    equal(await namesIn(bucket, { prefix: "", after: "d/a" }), ["d/b", "e"]);
    equal(await namesIn(bucket, { prefix: "", after: "d/", shallow: true }), ["e"]);
    equal(await namesIn(bucket, { prefix: "d/", after: "a" }), ["d/a", "d/b"]);
    equal((await bucket.list({ prefix: "", limit: 1 })).objects.slice(1), []);
  },

  async "holds a beside a/b, and deletes either alone"(bucket, { keyHidesFolder }) {
    for (const key of ["a", "a/b"]) await putText(bucket, key);
    equal([await textAt(bucket, "a"), await textAt(bucket, "a/b")], ["a", "a/b"]);
    equal(await namesIn(bucket), keyHidesFolder ? ["a"] : ["a", "a/b"]);
    await bucket.delete(["a"]);
    equal(await namesIn(bucket), ["a/b"]);
  },

  async "deletes more keys than one request takes"(bucket) {
    for (const key of ["k0", "k999", "k1000", "k2000", "kept"]) await putText(bucket, key);
    await bucket.delete(Array.from({ length: 2001 }, (_, n) => `k${n}`));
    equal(await namesIn(bucket), ["kept"]);
  },
};
