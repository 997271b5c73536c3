import { describe, expect, it } from "vitest";
import { abilitiesOf, NO_ABILITIES } from "../../src/bucket/abilities.ts";
import { type Bucket, BucketFault, CREATE, OVERWRITE } from "../../src/bucket/bucket.ts";
import { createCache } from "../../src/bucket/cache.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { openBucket } from "../../src/bucket/open.ts";
import { probe } from "../../src/bucket/probe/probe.ts";
import { namesIn, putText, textAt } from "../../src/bucket/suite/bodies.ts";
import { counted } from "../../src/bucket/wrappers/counted.ts";
import { withPrefix } from "../../src/bucket/wrappers/prefix.ts";
import { examine } from "../../src/cli/examine.ts";
import { toBytes } from "../../src/contract/bytes.ts";
import { TRUST_MS } from "../../src/layout/times.ts";
import { systemClock } from "../../src/wire/clock.ts";
import { bucketWith, STORES } from "../support/abilities.ts";

const open = (store: Bucket, clock = systemClock) =>
  openBucket(store, { clock, cache: createCache(clock), defer() {} });
const formatFile = async (store: Bucket) => JSON.parse(await textAt(store, "haversack.json"));

describe("the probe", () => {
  it("finds each combination of abilities, and leaves nothing behind", async () => {
    const names = Object.keys(NO_ABILITIES);
    for (let bits = 0; bits < 2 ** names.length; bits++) {
      const can = Object.fromEntries(names.map((name, bit) => [name, Boolean(bits & (1 << bit))]));
      const store = bucketWith(can);
      const abilities = can.copy ? can : { ...can, copyIfSource: false, copyIfTarget: false };
      expect(await probe(store)).toEqual({ safe: true, abilities });
      expect(await namesIn(store)).toEqual([]);
    }
  });

  it.each<[string, (sound: Bucket) => Bucket["copy"]]>([
    [
      "stores an empty body",
      (sound) => (_, to, mode, options) => sound.put(to, toBytes(""), mode, options?.attributes),
    ],
    ["cannot replace attributes", (sound) => (from, to, mode) => sound.copy(from, to, mode)],
    ["is refused", () => () => Promise.reject(new BucketFault("refused", "501"))],
  ])("does not count a copy that %s", async (_, flawed) => {
    const sound = memoryBucket();
    const abilities = { ...STORES.s3, copy: false, copyIfSource: false, copyIfTarget: false };
    expect(await probe({ ...sound, copy: flawed(sound) })).toEqual({ safe: true, abilities });
  });

  it.each<[string, (sound: Bucket) => Bucket["list"]]>([
    [
      "does not list keys in order",
      (sound) => async (asked) => ({ objects: (await sound.list(asked)).objects.reverse(), prefixes: [] }),
    ],
    [
      "does not list keys in order",
      (sound) => async (asked) => {
        const { objects } = await sound.list(asked);
        const byFolder = ({ key }) => key.replaceAll("/", "\0");
        return { objects: objects.sort((a, b) => (byFolder(a) < byFolder(b) ? -1 : 1)), prefixes: [] };
      },
    ],
    ["ignores StartAfter", (sound) => (asked) => sound.list({ ...asked, after: undefined })],
    ["rejects listings", () => () => Promise.reject(new BucketFault("refused", "400"))],
  ])("refuses a store that %s", async (reason, flawed) => {
    const sound = memoryBucket();
    const refusal = { code: "unsafe_bucket", message: expect.stringContaining(reason) };
    await expect(putText(open({ ...sound, list: flawed(sound) }), "a", "x")).rejects.toMatchObject(refusal);
  });

  it("leaves a first write room in a free Worker's 50 calls", async () => {
    const { bucket, tally } = counted(memoryBucket());
    await putText(open(bucket), "a", "x");
    expect(tally.requests).toBeLessThanOrEqual(35);
  });
});

describe("a store's abilities", () => {
  it("cost a cold instance no call beside its first read, and a warm one none", async () => {
    const { bucket, tally, reset } = counted(bucketWith(STORES.oldMinio));
    await putText(open(bucket), "a", "x");
    reset();
    const folder = withPrefix(open(bucket), "p/");
    expect(await Promise.all([folder.get("a"), abilitiesOf(folder)])).toEqual([null, STORES.oldMinio]);
    expect(await abilitiesOf(folder)).toEqual(STORES.oldMinio);
    expect(tally.requests).toBe(2);
  });

  it("leave out the calls that a wrapper lacks", async () => {
    const store = memoryBucket();
    await putText(open(store), "a", "x");
    const { deleteIf, copy, completeUploadIf, ...plain } = store;
    expect(await abilitiesOf(open(plain))).toEqual(STORES.r2);
  });

  it("are found at the first write to a bucket of format 1, which keeps its number", async () => {
    const store = memoryBucket();
    await putText(open(store), "a", "x");
    const { abilities, ...old } = (await formatFile(store)).probes[0];
    const text = JSON.stringify({ format: 1, probes: [old] });
    await store.put("haversack.json", toBytes(text), OVERWRITE);
    const bucket = open(store);
    expect([await textAt(bucket, "a"), await textAt(store, "haversack.json")]).toEqual(["x", text]);
    await bucket.put("b", toBytes("y"), CREATE);
    expect(await formatFile(store)).toMatchObject({ format: 1, probes: [{ store: old.store, safe: true, abilities }] });
  });

  it("are sought again later if a trial met a fault, which stops no write", async () => {
    const store = memoryBucket();
    const failing = { ...store, deleteIf: () => Promise.reject(new BucketFault("unsure", "500")) };
    expect(await putText(open(failing), "a", "x")).not.toBeNull();
    expect(await abilitiesOf(open(store))).toEqual({ ...STORES.s3, conditionalDelete: false });
    expect(await abilitiesOf(open(store, { ...systemClock, now: () => Date.now() + TRUST_MS }))).toEqual(STORES.s3);
  });

  it("are renewed by doctor", async () => {
    const store = memoryBucket();
    await putText(open({ ...store, copy: undefined }), "a", "x");
    expect((await abilitiesOf(open(store))).copy).toBe(false);
    await examine(store);
    expect(await abilitiesOf(open(store))).toEqual(STORES.s3);
  });
});
