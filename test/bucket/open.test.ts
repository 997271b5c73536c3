import { describe, expect, it } from "vitest";
import {
  type Bucket,
  BucketFault,
  CREATE,
  type FaultKind,
  OVERWRITE,
  type WriteMode,
} from "../../src/bucket/bucket.ts";
import { createCache } from "../../src/bucket/cache.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { openBucket } from "../../src/bucket/open.ts";
import { namesIn, streamed, textAt } from "../../src/bucket/suite/bodies.ts";
import { READ_MS } from "../../src/bucket/time-limit.ts";
import { counted } from "../../src/bucket/wrappers/counted.ts";
import { type Call, intercept } from "../../src/bucket/wrappers/intercept.ts";
import { toBytes } from "../../src/contract/bytes.ts";
import { TRUST_MS } from "../../src/layout/times.ts";
import { type Clock, systemClock } from "../../src/wire/clock.ts";
import { meter } from "../support/meter.ts";
import { throttled } from "../support/throttled.ts";

const body = toBytes("x");

/** Pauses pass at once. A time-out, which is a sleep with a signal, passes only on `expire`. */
function steppedClock() {
  let now = 0;
  const timeouts: (() => void)[] = [];
  const sleep: Clock["sleep"] = (milliseconds, signal) =>
    new Promise((wake) => {
      if (signal) return void timeouts.push(wake);
      const end = now + milliseconds;
      setImmediate(() => {
        now = Math.max(now, end);
        wake();
      });
    });
  return { ...systemClock, now: () => now, sleep, expire: () => timeouts.splice(0).map((wake) => wake()) };
}

/** An instance: each call of the result is one request's bucket. */
function instance(store: Bucket, clock: Clock = steppedClock(), defer = (_: Promise<unknown>) => {}) {
  const cache = createCache(clock);
  return () => openBucket(store, { clock, cache, defer });
}

async function usedStore() {
  const store = memoryBucket();
  await instance(store)().put("a", body, CREATE);
  return store;
}

/** `store`, failing the first `times` calls that `matches` picks. */
function failing(store: Bucket, kind: FaultKind, times: number, matches = (call: Call) => call.keys[0] === "a") {
  const seen: Call[] = [];
  const bucket = intercept(store, async (call, send) => {
    if (matches(call) && seen.push(call) <= times) throw new BucketFault(kind, "Down.");
    return send();
  });
  return { bucket, seen };
}

const rewriting = (store: Bucket, change: (mode: WriteMode) => WriteMode): Bucket => ({
  ...store,
  put: async (key, content, mode, attributes) => store.put(key, content, change(mode), attributes),
});

describe("retrying", () => {
  it.each<[string, (bucket: Bucket) => Promise<unknown>]>([
    ["a read", (bucket) => bucket.get("a")],
    ["a list", (bucket) => bucket.list({ prefix: "a" })],
    ["a delete", (bucket) => bucket.delete(["a"])],
    ["an overwrite", (bucket) => bucket.put("a", body, OVERWRITE)],
  ])("repeats %s until it works", async (_, call) => {
    const { bucket, seen } = failing(await usedStore(), "unsure", 3);
    await call(instance(bucket)());
    expect(seen).toHaveLength(4);
  });

  it.each<[string, FaultKind, (bucket: Bucket) => Promise<unknown>]>([
    ["a conditional write", "unsure", (bucket) => bucket.put("a", body, CREATE)],
    ["a throttled conditional write", "throttled", (bucket) => bucket.put("a", body, CREATE)],
    ["a stream", "throttled", (bucket) => bucket.put("a", streamed(body), OVERWRITE)],
    ["a completion that may have landed", "unsure", (bucket) => bucket.completeUpload("a", "u", [])],
    ["a conditional delete that may have landed", "unsure", (bucket) => bucket.deleteIf("a", "e")],
    ["a copy that may have landed", "unsure", (bucket) => bucket.copy("b", "a", OVERWRITE)],
    ["a conditional completion", "unsure", (bucket) => bucket.completeUploadIf("a", "u", [], CREATE)],
    ["a call that was refused", "refused", (bucket) => bucket.get("a")],
  ])("never repeats %s", async (_, kind, call) => {
    const { bucket, seen } = failing(await usedStore(), kind, 1);
    await expect(call(instance(bucket)())).rejects.toMatchObject({ kind });
    expect(seen).toHaveLength(1);
  });

  it("reports an outage as unavailable within four seconds, and an unsent write as having had no effect", async () => {
    const clock = steppedClock();
    const open = instance(failing(memoryBucket(), "unsure", Infinity, () => true).bucket, clock);
    await expect(open().get("a")).rejects.toMatchObject({ code: "unavailable", status: 503 });
    expect(clock.now()).toBeLessThan(4000);
    await expect(open().put("a", body, CREATE)).rejects.toMatchObject({ code: "unavailable", kind: "refused" });
  });

  it("repeats a read that timed out, once", async () => {
    const clock = steppedClock();
    let slowReads = 0;
    const store = intercept(await usedStore(), async ({ keys }, send) => {
      if (keys[0] !== "a" || slowReads-- <= 0) return send();
      await clock.sleep(READ_MS);
      throw new BucketFault("unsure", "No answer.");
    });
    slowReads = 1;
    expect(await textAt(instance(store, clock)(), "a")).toBe("x");
    slowReads = 2;
    await expect(instance(store, clock)().get("a")).rejects.toMatchObject({ code: "unavailable" });
  });

  it.each<[FaultKind, object]>([
    ["refused", { repeatable: false }],
    ["unsure", {}],
  ])("tells the caller of a first write whether a %s check is worth repeating", async (kind, fields) => {
    const open = instance(failing(memoryBucket(), kind, Infinity, () => true).bucket);
    expect(
      await open()
        .put("a", body, CREATE)
        .catch((error) => error.fields),
    ).toEqual(fields);
  });

  it("fetches a body that broke off once more, but never another version of it", async () => {
    const store = await usedStore();
    let breaks = 0;
    const get: Bucket["get"] = async (key) => {
      const object = await store.get(key);
      return object && key === "a" && breaks-- > 0
        ? { ...object, bytes: () => Promise.reject(new Error("reset")) }
        : object;
    };
    const bucket = instance({ ...store, get })();
    breaks = 1;
    expect(await textAt(bucket, "a")).toBe("x");
    breaks = 2;
    await expect(textAt(bucket, "a")).rejects.toBeInstanceOf(BucketFault);
    breaks = 1;
    const object = await bucket.get("a");
    await store.put("a", toBytes("y"), OVERWRITE);
    await expect(object?.bytes()).rejects.toBeInstanceOf(BucketFault);
  });
});

describe("the format file", () => {
  it("is not touched until the bucket is used, nor written by reading", async () => {
    const { bucket, tally } = counted(memoryBucket());
    const opened = instance(bucket)();
    expect(tally.requests).toBe(0);
    await Promise.all([opened.get("a"), opened.list({ prefix: "" }), opened.head("a")]);
    expect(tally.byKind).toEqual({ get: 2, head: 1, list: 1, put: 0, delete: 0 });
  });

  it("is written once when many instances begin together, on a store that throttles keys", async () => {
    const clock = steppedClock();
    const { bucket } = throttled(memoryBucket(), clock);
    const keys = [..."01234567"];
    await Promise.all(keys.map((key) => instance(bucket, clock)().put(key, body, CREATE)));
    expect(await namesIn(bucket)).toEqual([...keys, "haversack.json"]);
    expect(JSON.parse((await textAt(bucket, "haversack.json")) ?? "")).toMatchObject({
      format: 2,
      probes: [{ safe: true }],
    });
  });

  it.each([
    ['{"format":3}', "states format 3"],
    ["<html>", "states no format"],
    ["null", "states no format"],
  ])("refuses reads and writes when it holds %s", async (text, cause) => {
    const store = await usedStore();
    await store.put("haversack.json", toBytes(text), OVERWRITE);
    const open = instance(store);
    const refusal = { code: "unsupported_format", message: expect.stringContaining(cause) };
    await expect(open().get("a")).rejects.toMatchObject(refusal);
    await expect(open().put("b", body, CREATE)).rejects.toMatchObject(refusal);
    await expect(open().delete(["a"])).rejects.toMatchObject(refusal);
    expect(await namesIn(store)).toEqual(["a", "haversack.json"]);
    expect(await textAt(store, "haversack.json")).toBe(text);
  });

  it("adds no round trip to a cold read, or to the write that follows it", async () => {
    const { bucket, waitUntil, measure } = meter(await usedStore());
    const open = instance(bucket, steppedClock(), waitUntil);
    expect(await measure(() => open().get("a"))).toMatchObject({ roundTrips: 1, requests: 2 });
    expect(await measure(() => open().put("b", body, CREATE))).toMatchObject({ roundTrips: 1, requests: 1 });
  });

  it("adds no round trip to a warm write as it ages, and still notices a new format", async () => {
    const [store, clock] = [await usedStore(), steppedClock()];
    const { bucket, waitUntil, measure } = meter(store);
    const open = instance(bucket, clock, waitUntil);
    const writeAfter = (milliseconds: number) =>
      clock.sleep(milliseconds).then(() => measure(() => open().put("a", body, OVERWRITE)));
    await open().get("a");
    for (const idle of [0.49, 0.99, 0.99, 0.3, 0.3, 0.99])
      expect((await writeAfter(idle * TRUST_MS)).roundTrips).toBe(1);
    await store.put("haversack.json", toBytes('{"format":3}'), OVERWRITE);
    await writeAfter(TRUST_MS / 2);
    await expect(writeAfter(0)).rejects.toMatchObject({ code: "unsupported_format" });
  });

  it("does not strand a call behind a check whose request was cancelled", async () => {
    const clock = steppedClock();
    let calls = 0;
    const firstHangs = intercept(await usedStore(), (_, send) => (calls++ === 0 ? new Promise(() => {}) : send()));
    const bucket = instance(firstHangs, clock)();
    bucket.head("a");
    const second = textAt(bucket, "a");
    clock.expire();
    expect(await second).toBe("x");
  });
});

describe("the probe", () => {
  const reject = (): never => {
    throw new BucketFault("refused", "501 NotImplemented");
  };

  it.each<[string, (mode: WriteMode) => WriteMode]>([
    ["ignores If-None-Match", (mode) => (mode.kind === "create" ? OVERWRITE : mode)],
    ["ignores If-Match", (mode) => (mode.kind === "update" ? OVERWRITE : mode)],
    ["failed an If-Match write", (mode) => (mode.kind === "update" ? CREATE : mode)],
    ["rejects conditional writes (501", (mode) => (mode.kind === "overwrite" ? mode : reject())],
  ])("refuses writes to a store that %s, and keeps the verdict", async (reason, change) => {
    const { bucket, tally, reset } = counted(rewriting(memoryBucket(), change));
    const refusal = { code: "unsafe_bucket", message: expect.stringContaining(reason) };
    await expect(instance(bucket)().put("a", body, OVERWRITE)).rejects.toMatchObject(refusal);
    reset();
    await expect(instance(bucket)().put("a", body, OVERWRITE)).rejects.toMatchObject(refusal);
    expect(tally.requests).toBe(1);
    expect(await namesIn(instance(bucket)())).toEqual(["haversack.json"]);
  });

  it("does not trust a verdict that was copied from another store", async () => {
    const copy = { ...rewriting(await usedStore(), () => OVERWRITE), identity: "elsewhere/" };
    await expect(instance(copy)().put("b", body, CREATE)).rejects.toMatchObject({ code: "unsafe_bucket" });
    expect(await textAt(instance(copy)(), "a")).toBe("x");
  });

  it("starts again when the answer to a trial is lost", async () => {
    const { bucket } = failing(memoryBucket(), "unsure", 1, (call) => call.mode?.kind === "update");
    expect(await instance(bucket)().put("a", body, CREATE)).not.toBeNull();
    expect(await namesIn(bucket)).toEqual(["a", "haversack.json"]);
  });

  it("is not repeated for an R2 binding that another isolate numbers differently", async () => {
    const { bucket, tally, reset } = counted(memoryBucket());
    await instance({ ...bucket, identity: "r2:1/" })().put("a", body, CREATE);
    reset();
    await instance({ ...bucket, identity: "r2:2/" })().put("b", body, CREATE);
    expect(tally.byKind.put).toBe(1);
  });

  it("lets a store in once it has been upgraded", async () => {
    const clock = steppedClock();
    let upgraded = false;
    const open = instance(
      rewriting(memoryBucket(), (mode) => (upgraded ? mode : OVERWRITE)),
      clock,
    );
    await expect(open().put("a", body, CREATE)).rejects.toMatchObject({ code: "unsafe_bucket" });
    upgraded = true;
    await clock.sleep(2 * TRUST_MS);
    expect(await open().put("a", body, CREATE)).not.toBeNull();
  });

  it.each<[string, FaultKind, (call: Call) => boolean]>([
    ["an outage", "unsure", (call) => call.mode?.kind === "update"],
    ["a key that may not write", "refused", (call) => call.writes],
  ])("reaches no verdict from %s", async (_, kind, matches) => {
    const store = memoryBucket();
    const bucket = instance(failing(store, kind, Infinity, matches).bucket)();
    await expect(bucket.put("a", body, CREATE)).rejects.toMatchObject({ code: "unavailable" });
    expect(await namesIn(store)).toEqual([]);
  });
});
