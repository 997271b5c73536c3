import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { bundleWorker } from "../../../scripts/local-worker.ts";
import { createCache } from "../../../src/bucket/cache.ts";
import { memoryBucket } from "../../../src/bucket/memory/memory.ts";
import { counted } from "../../../src/bucket/wrappers/counted.ts";
import { intercept } from "../../../src/bucket/wrappers/intercept.ts";
import { createClient } from "../../../src/client/index.ts";
import { createStore } from "../../../src/store.ts";
import { meter } from "../../support/meter.ts";
import { tokenFor } from "../../support/service.ts";
import { idsOf, numbered } from "../../support/sessions.ts";
import { startWorker } from "../../support/worker.ts";

const logIn = (options: Parameters<typeof createStore>[0], session = "s") =>
  createStore(options).user({ tenant: "t", user: "u" }).session(session).history();

async function take(events: AsyncIterable<object>, count: number) {
  const seen = [];
  for await (const event of events) if (seen.push("entry" in event ? event.entry : event) === count) break;
  return seen;
}

describe("followers of one log", () => {
  /** The requests of one instance's followers, who come one by one while another replica writes. */
  async function costOf(followers: number, ring: number) {
    const store = memoryBucket();
    const { bucket, tally } = counted(store);
    const [writer, log] = [logIn({ bucket: store, ring }), logIn({ bucket, ring })];
    const entries = numbered(8, { bytes: 20_000 });
    await writer.append(entries.slice(0, 4));
    const following = Array.from({ length: followers }, (_, index) =>
      sleep(5 * index).then(() => take(log.follow({ after: "0" }), entries.length)),
    );
    for (const entry of entries.slice(4)) await sleep(600).then(() => writer.append([entry]));
    for (const seen of await Promise.all(following)) expect(idsOf(seen)).toEqual(idsOf(entries));
    return tally.requests;
  }

  test.each([1, 6])("200 cost at most twice what one does, on a ring of %i", async (ring) => {
    const [one, many] = await Promise.all([costOf(1, ring), costOf(200, ring)]);
    expect(many).toBeLessThanOrEqual(2 * one);
  });

  test("a newcomer is never shown a head from before it came", async () => {
    const bucket = memoryBucket();
    const [writer, log] = [logIn({ bucket }), logIn({ bucket })];
    await writer.append(["a"]);
    await take(log.follow({ after: "0" }), 1);
    const { version } = await writer.append(["b"]);
    const next = take(log.follow({ after: version }), 1);
    await sleep(50).then(() => writer.append(["c"]));
    expect(await next).toEqual(["c"]);
  });

  test("a poll that never ends strands nobody else", async () => {
    const store = memoryBucket();
    let hangs = false;
    const log = logIn({ bucket: intercept(store, (_, send) => (hangs ? new Promise(() => {}) : send())) });
    await log.append(["a"]);
    hangs = true;
    void take(log.follow({ after: "0" }), 1);
    await sleep(50);
    hangs = false;
    expect(await take(log.follow({ after: "0" }), 1)).toEqual(["a"]);
  });
});

describe("a warm merge of one entry", () => {
  test.each([
    ["50 MB of short entries", 250_000, 200, undefined],
    ["fifty times the cache", 5_000, 10_000, 1_000_000],
  ])("costs what an append does, in a log of %s", async (_, count, bytes, cacheBytes) => {
    const { bucket, waitUntil, measure } = meter();
    const lines = numbered(count, { bytes }).map((entry) => JSON.stringify(entry));
    await logIn({ bucket }).import(lines.join("\n"));
    const log = logIn({ bucket, waitUntil, cache: createCache(undefined, cacheBytes) });
    const { version } = await log.merge([{ id: "first" }]);
    await log.splice({ ifVersion: version, from: count - 3000 });
    await log.merge([{ id: "second" }]);

    const append = await measure(() => log.append([{ id: "appended" }]));
    for (const id of ["third", "fourth"]) {
      expect((await measure(() => log.merge([{ id }]))).requests).toBe(append.requests);
    }
    const known = await log.merge([{ id: "m7" }, { id: `m${count - 1}` }, { id: "third" }]);
    expect(known.count).toBe(count - 3000 + 4);
  });
});

describe("in workerd", () => {
  async function start() {
    const worker = await startWorker({ script: await bundleWorker("test/http/bounds/vanishing-worker.ts") });
    onTestFinished(worker.stop);
    const token = await tokenFor();
    const ask = (path: string, init?: RequestInit) =>
      fetch(worker.url + path, { ...init, headers: { Authorization: `Bearer ${token}` } });
    return { ask, log: createClient({ url: worker.url, token }).session("s").history() };
  }

  test("followers share a poll, and go on when the one that makes it vanishes", async () => {
    const { ask, log } = await start();
    await log.append(["a"]);
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const streams = Array.from({ length: 200 }, () =>
      log.follow({ after: "0", signal: stop.signal })[Symbol.asyncIterator](),
    );
    const next = async () => new Set(await Promise.all(streams.map(async (each) => (await each.next()).value.entry)));
    expect(await next()).toEqual(new Set(["a"]));

    const tally = async () => (await ask("/tally")).json();
    const before = await tally();
    await sleep(1500);
    const after = await tally();
    // One follower reads two slots every 250 ms.
    expect(after.reads - before.reads).toBeGreaterThan(0);
    expect(after.reads - before.reads).toBeLessThanOrEqual(2 * 2 * Math.ceil((after.now - before.now) / 250));

    await sleep(1000);
    expect((await ask("/v1/sessions/s/history/events?vanish")).status).toBe(499);
    await log.append(["b"]);
    expect(await next()).toEqual(new Set(["b"]));
  });

  test("requests that vanish do not keep their share of the memory", async () => {
    const { ask } = await start();
    const body = JSON.stringify("x".repeat(7_000_000));
    const append = async (query = "") => (await ask(`/v1/sessions/s/history${query}`, { method: "POST", body })).status;
    expect([await append("?vanish"), await append("?vanish"), await append("?vanish")]).toEqual([499, 499, 499]);
    expect(await append()).toBe(200);
  });
});
