import { expect, it } from "vitest";
import { BucketFault } from "../../src/bucket/bucket.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { deployment } from "../support/deployment.ts";
import { keysHolding, keysIn } from "../support/sessions.ts";
import { throttled } from "../support/throttled.ts";

const FREE_WORKER_CALLS = 1000;

/** Six expired sessions, with this many logs and unfinished uploads each. */
async function crowded(logs: number, uploads: number) {
  const site = await deployment();
  for (const id of "abcdef") {
    const session = site.session(id, site.memory);
    for (let index = 0; index < logs; index++) await session.history(`log ${index}`).append([`words of ${id}.`]);
    for (let index = 0; index < uploads; index++) await session.files.uploads.start(`words of ${id}.${index}`);
    await session.update({ expiresAt: "2001-01-01" });
  }
  return site;
}

it("large sessions expire in one pass of steps that fit a free Worker, and are unreadable once reported", async () => {
  const { memory, sweepAll } = await crowded(300, 200);
  let [reported, finished] = [0, false];
  while (!finished) {
    const report = await sweepAll({ cursor: undefined, maxCalls: undefined });
    expect(report).toMatchObject({ unfinishedDeletes: 0, problems: [] });
    expect(report.calls).toBeLessThan(FREE_WORKER_CALLS);
    [reported, finished] = [reported + report.expiredSessions, report.finished];
    const readable = new Set((await keysHolding(memory, "words")).map((key) => key.split("/")[5]));
    expect(readable.size).toBeLessThanOrEqual(6 - reported);
  }
  expect(reported).toBe(6);
});

it("an erasure's steps fit a free Worker, whatever sessions and shared workspaces hold", async () => {
  const { store, user, memory, measure } = await crowded(300, 200);
  const shared = user(memory).workspace("user", "w");
  for (let index = 0; index < 900; index++) await shared.uploads.start(`words ${index}`);
  let cursor: string | undefined;
  do {
    const { requests, result } = await measure(() => store().tenant("t").erase({ stepwise: true, cursor }));
    expect(requests).toBeLessThan(FREE_WORKER_CALLS);
    cursor = result.cursor;
  } while (cursor);
  expect(await keysHolding(memory, "words")).toEqual([]);
});

it("an erasure takes a fork that was made behind it", async () => {
  const { store, user, session, memory } = await deployment();
  await session("z").files.write("a.txt", "words");
  let forking: Promise<unknown> | undefined;
  const racing = intercept(memory, async (call, send) => {
    if (call.method === "get" && call.keys[0].endsWith("z/session.json")) {
      forking ??= user().fork("z", "a");
      await forking;
    }
    return send();
  });
  await store(racing).tenant("t").eraseUser("u");
  expect([await forking, await keysHolding(memory, "words")]).toEqual([{}, []]);
});

it.each([false, true])(
  "steps that are cut off after 50 calls still finish a pass (throttled: %s)",
  async (isThrottled) => {
    const { session, memory, clock, sweepAll } = await deployment({ ring: 4 });
    for (let index = 0; index < 60; index++)
      for (const entry of [1, 2, 3, 4]) await session(`s${index}`, memory).history().append([entry]);
    const store = isThrottled ? throttled(memory, clock).bucket : memory;
    const moving = { ...clock, sleep: async (ms: number) => clock.advance(ms) };
    let [steps, finished] = [0, false];
    for (; !finished && steps < 100; steps++) {
      clock.advance(60_000);
      let left = 50;
      const bucket = intercept(store, async (_, send) => {
        if (left-- <= 0) throw new BucketFault("refused", "Too many subrequests.");
        return send();
      });
      finished = (await sweepAll({ bucket, clock: moving, cursor: undefined, maxCalls: undefined }).catch(() => ({})))
        .finished;
    }
    expect([finished, steps > 5]).toEqual([true, true]);
    expect(await keysIn(memory, "sweep/")).toEqual([]);
  },
);
