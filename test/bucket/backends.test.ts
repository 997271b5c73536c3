import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { type Bucket, OVERWRITE } from "../../src/bucket/bucket.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { probe } from "../../src/bucket/probe/probe.ts";
import { bucketSuite, type Quirks } from "../../src/bucket/suite/index.ts";
import { withPrefix } from "../../src/bucket/wrappers/prefix.ts";
import { BACKENDS } from "../support/backends.ts";
import { FOUND } from "./found.ts";
import { perform, steps } from "./steps.ts";

const QUIRKS: Record<string, Quirks> = {
  minio: { updateCreates: true, keyHidesFolder: true },
  r2: { unknownUploadFaults: true },
};

describe.each(BACKENDS)("the $name bucket", ({ name, open }) => {
  let opened: Awaited<ReturnType<typeof open>>;
  beforeAll(async () => {
    opened = await open();
  });
  afterAll(() => opened.close());

  for (const check of bucketSuite) it(check.name, () => check.run(opened.bucket, QUIRKS[name]));

  it("has the abilities that it is known to have", async () => {
    expect(await probe(opened.bucket)).toEqual({ safe: true, abilities: FOUND[name] });
  });

  if (name !== "memory") {
    it("answers any sequence of calls as the memory bucket does", async () => {
      const property = fc.asyncProperty(steps, async (sequence) => {
        const [actual, model] = [withPrefix(opened.bucket, `${crypto.randomUUID()}/`), memoryBucket()];
        for (const step of sequence) expect(await perform(actual, step)).toEqual(await perform(model, step));
      });
      await fc.assert(property, { seed: 7, numRuns: 8 });
    });
  }
});

it.each<[string, string, (sound: Bucket) => Partial<Bucket>]>([
  ["ignores conditions", "passes the probe", (sound) => ({ put: (key, body) => sound.put(key, body, OVERWRITE) })],
  [
    "checks a condition and writes in two steps",
    "lets exactly one",
    (sound) => ({
      async put(key, body, mode) {
        const holds = (await sound.head(key))?.etag === (mode.kind === "update" ? mode.etag : undefined);
        return holds ? sound.put(key, body, OVERWRITE) : null;
      },
    }),
  ],
  ["drops attributes", "gives back", (sound) => ({ put: (key, body, mode) => sound.put(key, body, mode) })],
  ["ignores ranges", "serves a range", (sound) => ({ get: (key) => sound.get(key) })],
  ["ignores a limit", "starts a listing", (sound) => ({ list: (asked) => sound.list({ ...asked, limit: 1000 }) })],
  ["deletes only 1,000 keys", "deletes more", (sound) => ({ delete: (keys) => sound.delete(keys.slice(0, 1000)) })],
  [
    "takes * for any ETag in a delete",
    "deletes on a condition",
    (sound) => ({
      deleteIf: (key, etag) => (etag === "*" ? sound.delete([key]).then(() => true) : sound.deleteIf(key, etag)),
    }),
  ],
  [
    "decodes a copy's source",
    "copies, if it can, any name",
    (sound) => ({ copy: (from, ...rest) => sound.copy(from.replace("%20", " "), ...rest) }),
  ],
  ["keeps an aborted upload", "refuses parts", () => ({ abortUpload: async () => {} })],
])("the suite fails a backend that %s", async (_, checkName, fault) => {
  const sound = memoryBucket();
  const check = bucketSuite.find(({ name }) => name.startsWith(checkName));
  await expect(check?.run({ ...sound, ...fault(sound) })).rejects.toMatchObject({ name: "AssertionError" });
});
