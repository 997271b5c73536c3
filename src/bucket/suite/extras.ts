import { deepStrictEqual as equal, ok } from "node:assert";
import { toBytes } from "../../contract/bytes.ts";
import { NO_ABILITIES } from "../abilities.ts";
import { type Abilities, attempt, type Bucket, CREATE, OVERWRITE, replacing } from "../bucket.ts";
import { probe } from "../probe/probe.ts";
import { digest, MiB, noise, putText, textAt } from "./bodies.ts";
import { type Checks, hasFields } from "./check.ts";

/** A check of an optional call. It holds a backend only to what the probe sees, since Haversack uses no more. */
const given =
  (ability: keyof Abilities, check: (bucket: Required<Bucket>, can: Abilities) => Promise<void>): Checks[string] =>
  async (bucket) => {
    const probed = await probe(bucket);
    const can = probed.safe ? probed.abilities : NO_ABILITIES;
    if (can[ability]) await check(bucket as Required<Bucket>, can);
  };

const etagAt = async (bucket: Bucket, key: string, text: string): Promise<string> =>
  (await putText(bucket, key, text))?.etag ?? "";

export const extraChecks: Checks = {
  "deletes on a condition, if it can, and never takes a racing write": given("conditionalDelete", async (bucket) => {
    await putText(bucket, "a", "kept");
    for (const etag of ["*", "", "0"]) equal([etag, await bucket.deleteIf("a", etag)], [etag, false]);
    equal(await textAt(bucket, "a"), "kept");
    await bucket.deleteIf("missing", "0");
    for (let round = 0; round < 10; round++) {
      const etag = await etagAt(bucket, "a", `old ${round}`);
      await Promise.all([putText(bucket, "a", "new"), bucket.deleteIf("a", etag)]);
      equal(await textAt(bucket, "a"), "new");
    }
  }),

  "copies, if it can, any name and size with its attributes": given("copy", async (bucket) => {
    const attributes = { contentType: "text/markdown", metadata: { "write-id": "w 1" } };
    for (const [from, bytes] of [
      ["é 50%+?#&=(1)/a%20b", noise(MiB)],
      ["empty", noise(0)],
    ] as const) {
      await bucket.put(from, bytes, CREATE, attributes);
      const copied = await bucket.copy(from, `${from}.copy`, OVERWRITE);
      const object = await bucket.get(`${from}.copy`);
      hasFields(object, { ...attributes, etag: copied?.etag });
      equal(await object?.bytes().then(digest), digest(bytes));
    }
    equal([await bucket.copy("missing", "b", OVERWRITE), await bucket.head("b")], [null, null]);
  }),

  "copies, if it can, only the source that was named": given("copyIfSource", async (bucket) => {
    const [old, current] = [await etagAt(bucket, "a", "one"), await etagAt(bucket, "a", "two")];
    for (const sourceEtag of [old, "*", ""]) equal(await bucket.copy("a", "b", OVERWRITE, { sourceEtag }), null);
    equal(await bucket.head("b"), null);
    ok(await bucket.copy("a", "b", OVERWRITE, { sourceEtag: current }));
    equal(await textAt(bucket, "b"), "two");
  }),

  "lets one of many racing copies win, if it can": given("copyIfTarget", async (bucket, can) => {
    const sources = [..."abcd"];
    await Promise.all(sources.map((key) => putText(bucket, key, key)));
    const ends = await Promise.all(sources.map((key) => attempt(bucket.copy(key, "target", CREATE))));
    equal(
      sources.filter((_, number) => ends[number]?.outcome === "won"),
      [await textAt(bucket, "target")],
    );
    if (can.updateNeedsKey) equal(await bucket.copy("a", "missing", replacing("0".repeat(32))), null);
  }),

  "completes an upload on a condition, if it can": given("conditionalCompletion", async (bucket) => {
    const upload = await bucket.startUpload("a");
    const parts = [await bucket.putPart("a", upload, 1, toBytes("uploaded"))];
    const etag = await etagAt(bucket, "a", "written meanwhile");
    equal(
      [await bucket.completeUploadIf("a", upload, parts, CREATE), await textAt(bucket, "a")],
      [null, "written meanwhile"],
    );
    ok(await bucket.completeUploadIf("a", upload, parts, replacing(etag)));
    equal(await textAt(bucket, "a"), "uploaded");
  }),
};
