import { expect, it } from "vitest";
import { OVERWRITE } from "../../src/bucket/bucket.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { noise, streamed } from "../../src/bucket/suite/bodies.ts";
import { counted } from "../../src/bucket/wrappers/counted.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { meter } from "../support/meter.ts";
import { slow } from "../support/slow.ts";

const keys = (count: number) => Array.from({ length: count }, (_, n) => `k${n}`);

it("counts requests, bytes and the longest chain of calls", async () => {
  const { bucket, tally } = counted(memoryBucket());
  await Promise.all([bucket.put("a", noise(10), OVERWRITE), bucket.put("b", streamed(noise(5)), OVERWRITE)]);
  await Promise.all([
    bucket.get("a").then(() => bucket.get("a", { suffix: 3 })),
    bucket.head("a"),
    bucket.list({ prefix: "" }),
  ]);
  await bucket.delete([]);
  await bucket.delete(keys(1001));
  const byKind = { put: 2, get: 2, head: 1, list: 1, delete: 2 };
  expect(tally).toEqual({ requests: 8, byKind, roundTrips: 4, bytesUp: 15, bytesDown: 13 });
});

it("leaves out a call that began before a reset", async () => {
  const { bucket, tally, reset } = counted(memoryBucket());
  await bucket.put("a", noise(10), OVERWRITE);
  const read = bucket.get("a");
  reset();
  await read;
  expect(tally).toMatchObject({ requests: 0, roundTrips: 0, bytesUp: 0, bytesDown: 0 });
});

it("measures in waves of six, without the work that was left for after the answer", async () => {
  const { bucket, waitUntil, measure } = meter();
  const cost = await measure(async () => {
    await Promise.all(keys(13).map((key) => bucket.head(key)));
    waitUntil(bucket.put("later", noise(1), OVERWRITE));
  });
  expect(cost).toMatchObject({ requests: 13, roundTrips: 3, bytesUp: 0 });
  expect(await bucket.head("later")).not.toBeNull();
});

it("holds a slow bucket to six calls at once", async () => {
  let [open, most] = [0, 0];
  const watched = intercept(memoryBucket(), async (_, send) => {
    most = Math.max(most, ++open);
    await new Promise(setImmediate);
    return send().finally(() => open--);
  });
  const bucket = slow(watched, { latency: 0, clock: { sleep: async () => {} } });
  await Promise.all(keys(20).map((key) => bucket.head(key)));
  expect(most).toBe(6);
});
