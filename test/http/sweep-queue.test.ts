import { expect, onTestFinished, test } from "vitest";
import { r2Bucket } from "../../src/bucket/r2/r2.ts";
import { createStore } from "../../src/store.ts";
import { keysIn } from "../support/sessions.ts";
import { startWorker } from "../support/worker.ts";
import { bindingOf } from "../support/workerd.ts";

const SESSIONS = 10;

/** A Worker with more expired sessions than one step can delete. */
async function behind(isConsumed: boolean) {
  const worker = await startWorker({
    variables: { HAVERSACK_SWEEP_CALLS: "40" },
    bindings: { SWEEP_QUEUE: { type: "queue", name: "sweep" } },
    triggers: isConsumed ? [{ type: "queue", name: "sweep", maxBatchSize: 1, maxBatchTimeout: 0 }] : [],
  });
  onTestFinished(worker.stop);
  const bucket = r2Bucket(await bindingOf(worker.miniflare));
  const user = createStore({ bucket }).user({ tenant: "t", user: "u" });
  await user.session("kept").update({});
  const expire = (_, index) => user.session(`s${index}`).update({ expiresAt: "2020-01-01" });
  await Promise.all(Array.from({ length: SESSIONS }, expire));
  const steps = () => worker.logs.filter((line) => line.startsWith('{"sweep"')).map((line) => JSON.parse(line));
  return {
    ...worker,
    steps,
    cron: async () => (await fetch(`${worker.url}/cdn-cgi/local/scheduled`)).status,
    listed: async () => (await keysIn(bucket, "tenants/t/users/u/recent/")).map((key) => key.split(".").at(-1)),
  };
}

test("one cron trigger works off its backlog through the queue, whatever else the queue delivers", async () => {
  const { cron, listed, steps, miniflare } = await behind(true);
  const queue = await miniflare.getQueueProducer("SWEEP_QUEUE");
  const stray = { bucket: 7, shard: { index: 1, count: 2 }, until: Date.now() + 600_000 };
  for (const body of ["nonsense", stray, { ...stray, bucket: 0, until: 0 }]) await queue.send(body);
  expect(await cron()).toBe(200);
  for (const _ of [1, 2]) await queue.send({ ...stray, bucket: 0 });
  await expect.poll(listed, { timeout: 90_000 }).toEqual(["kept"]);
  expect(steps().find(({ shard }) => !shard).backlog).toBeGreaterThan(0);
  await expect.poll(() => new Set(steps().map(({ shard }) => shard))).toEqual(new Set([undefined, "1/2", "2/2"]));
  expect(steps().filter(({ cause }) => cause)).toEqual([]);
});

test("if every message is lost, later cron triggers do the work", async () => {
  const { cron, listed } = await behind(false);
  let triggers = 0;
  while ((await listed()).length > 1 && triggers++ < SESSIONS) expect(await cron()).toBe(200);
  expect([await listed(), triggers > 1]).toEqual([["kept"], true]);
});
