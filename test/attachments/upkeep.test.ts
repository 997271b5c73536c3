import { expect, it } from "vitest";
import { OVERWRITE } from "../../src/bucket/bucket.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { claimBody, claimMetadata } from "../../src/files/changes/claims.ts";
import { ORPHAN_MS } from "../../src/layout/times.ts";
import { sweep } from "../../src/operations/sweep/sweep.ts";
import { createStore } from "../../src/store.ts";
import { meter } from "../support/meter.ts";
import { keysHolding, keysIn, numbered } from "../support/sessions.ts";
import { testClock } from "../support/test-clock.ts";

const caller = { tenant: "acme", user: "ann" };

async function setUp() {
  const clock = testClock();
  const bucket = memoryBucket({ clock });
  const session = createStore({ bucket, clock }).user(caller).session("s");
  const add = async (text) => (await session.attachments.add(text)).reference;
  const held = (...texts) => Promise.all(texts.map(async (text) => (await keysHolding(bucket, text)).length));
  return { clock, bucket, session, add, held, sweep: (more) => sweep({ bucket, clock, cursor: "", ...more }) };
}

it("sweeps what nothing names once it is a day old, and counts it in a dry run", async () => {
  const { clock, session, add, held, sweep } = await setUp();
  const [kept, popped] = [await add("KEPT"), await add("POPPED"), await add("UNSENT")];
  const { version } = await session.history().append([kept, popped]);
  await session.history().splice({ from: 1, erase: false, ifVersion: version });
  await sweep();
  expect(await held("KEPT", "POPPED", "UNSENT")).toEqual([1, 1, 1]);
  clock.advance(ORPHAN_MS + 1000);
  expect((await sweep({ dryRun: true })).orphans).toBe(2);
  expect((await sweep()).orphans).toBe(2);
  expect(await held("KEPT", "POPPED", "UNSENT")).toEqual([1, 0, 0]);
});

it("sweeps an erasure's note, so that nothing of the attachments is left", async () => {
  const { clock, bucket, session, add, sweep } = await setUp();
  await session.history().append([await add("ERASED")]);
  await session.history().delete();
  clock.advance(ORPHAN_MS);
  await sweep();
  expect((await keysIn(bucket)).filter((key) => key.includes("/attachments/"))).toEqual([]);
});

it("takes nothing while a log that might name it is damaged", async () => {
  const { clock, bucket, session, add, held, sweep } = await setUp();
  await session.history().append([await add("KEPT"), ...numbered(100)]);
  await bucket.delete((await keysIn(bucket)).filter((key) => key.endsWith("main/head.jsonl")));
  clock.advance(ORPHAN_MS + 1000);
  expect((await sweep()).problems).not.toEqual([]);
  expect(await held("KEPT")).toEqual([1]);
});

it("forks 400 attachments in steps that fit a Worker", async () => {
  const { bucket, waitUntil, measure } = meter();
  const user = createStore({ bucket, waitUntil }).user(caller);
  const add = async (_, at) => (await user.session("s").attachments.add(`number ${at}`)).reference;
  const references = await Promise.all(Array.from({ length: 400 }, add));
  await user.session("s").history().append(references);
  const requests = [];
  for (let cursor: string | undefined, isFirst = true; isFirst || cursor; isFirst = false) {
    const step = await measure(() => user.fork("s", "t", { stepwise: true, cursor }));
    requests.push(step.requests);
    cursor = step.result.cursor;
  }
  expect(requests.length).toBeGreaterThan(1);
  expect(Math.max(...requests)).toBeLessThan(1000);
  expect((await keysIn(bucket)).filter((key) => key.includes("/t/attachments/files/"))).toHaveLength(400);
});

it("fails a fork that finds an erasure's claim in the place of an attachment that it listed", async () => {
  const { clock, bucket, session, add } = await setUp();
  const { version } = await session.history().append([await add("ERASED")]);
  let isErased = false;
  const racing = intercept(bucket, async ({ method, keys: [key] }, send) => {
    if (!isErased && method !== "list" && key.includes("/s/attachments/files/")) {
      isErased = true;
      await session.history().splice({ from: 0, ifVersion: version });
      await bucket.put(key, claimBody("n"), OVERWRITE, { metadata: claimMetadata(0) });
    }
    return send();
  });
  const fork = createStore({ bucket: racing, clock }).user(caller).fork("s", "fork");
  await expect(fork).rejects.toMatchObject({ code: "history_changed" });
});
