import fc from "fast-check";
import { expect, it } from "vitest";
import { OVERWRITE } from "../../src/bucket/bucket.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { namesIn } from "../../src/bucket/suite/bodies.ts";

const byBytes = (a: string, b: string) => Buffer.compare(Buffer.from(a), Buffer.from(b));

it("lists thousands of keys, through deletes, as sorting their UTF-8 bytes would", async () => {
  const key = fc.string({ unit: fc.constantFrom("a", "/", "0", ".", "é", "～", "😀"), minLength: 1, maxLength: 7 });
  const all = [...new Set(fc.sample(key, { seed: 1, numRuns: 12_000 }))];
  const bucket = memoryBucket();
  for (const name of all) await bucket.put(name, new Uint8Array(), OVERWRITE);
  const goes = (name: string) => /^[0a]/.test(name) || name.endsWith(".");
  await bucket.delete(all.filter(goes));
  const left = all.filter((name) => !goes(name)).sort(byBytes);
  expect(left.length).toBeGreaterThan(2000);
  expect(await namesIn(bucket)).toEqual(left);

  const folders = new Set(left.flatMap((name) => /^é[^/]*\//.exec(name) ?? []));
  const files = left.filter((name) => /^é[^/]*$/.test(name));
  expect(await namesIn(bucket, { prefix: "é", shallow: true, limit: 7 })).toEqual([...files, ...folders]);
});
