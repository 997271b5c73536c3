import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { type Bucket, BucketFault, OVERWRITE } from "../../src/bucket/bucket.ts";
import { subfolder } from "../../src/bucket/scope.ts";
import { type Call, intercept } from "../../src/bucket/wrappers/intercept.ts";
import { toBytes } from "../../src/contract/bytes.ts";
import { openRoot } from "../../src/operations/backup/objects.ts";
import { emptyCounts } from "../../src/operations/sweep/report.ts";
import { readUsage } from "../../src/operations/usage/usage.ts";
import { runtimeOf } from "../../src/sessions/options.ts";
import { deployment, PREFIX } from "../support/deployment.ts";
import { contentsOf, idsOf, keysHolding, keysIn, numbered } from "../support/sessions.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** A replica that dies at the first call that `when` picks: that call and all later ones do nothing. */
function dying(bucket: Bucket, when: (call: Call) => boolean) {
  let dead = false;
  return intercept(bucket, async (call, send) => {
    dead ||= when(call);
    if (dead) throw new BucketFault("refused", "The replica is gone.");
    return send();
  });
}

describe("retention", () => {
  it("expires nothing by default", async () => {
    const { session, memory, clock, sweepAll, settle } = await deployment({ ring: 6 });
    await session().history().append(numbered(100));
    await session().files.write("a/b.txt", "text");
    await settle();
    const before = await contentsOf(memory);
    clock.advance(1000 * DAY);
    expect(await sweepAll()).toMatchObject({ ...emptyCounts(), finished: true, problems: [] });
    expect(await contentsOf(memory)).toEqual(before);
  });

  it("removes an expired session's content at once, and its tombstones an hour later; a dry run only counts", async () => {
    const { session, memory, clock, sweepAll } = await deployment();
    await session().history().append(["private"]);
    await session().update({ expiresAt: new Date(clock.now() + HOUR).toISOString() });
    expect(await sweepAll()).toMatchObject({ expiredSessions: 0 });

    clock.advance(HOUR);
    const before = await contentsOf(memory, "");
    expect(await sweepAll({ dryRun: true, maxCalls: 1 })).toMatchObject({ expiredSessions: 1 });
    expect(await contentsOf(memory, "")).toEqual(before);
    expect(await sweepAll()).toMatchObject({ expiredSessions: 1 });
    expect(await keysHolding(memory, "private")).toEqual([]);

    clock.advance(HOUR - 1);
    expect(await sweepAll()).toMatchObject({ tombstones: 0 });
    clock.advance(1);
    expect(await sweepAll()).toMatchObject({ tombstones: 1 });
    expect(await keysIn(memory)).toEqual([]);
  });

  it("spares a session that is written to after its expiry, or just as the sweep reaches for it", async () => {
    const { session, user, memory, clock, sweepAll } = await deployment();
    for (const id of ["idle", "late", "racing"]) await session(id).history().append([id]);
    await session("late").update({ expiresAt: new Date(clock.now() + HOUR).toISOString() });
    clock.advance(2 * DAY);
    await session("late").history().append(["again"]);

    const bucket = intercept(memory, async (call, send) => {
      if (call.method === "put" && call.keys[0]?.endsWith("racing/session.json"))
        await session("racing").history().append(["again"]);
      return send();
    });
    expect(await sweepAll({ bucket, idleSeconds: DAY / 1000 })).toMatchObject({ expiredSessions: 1 });
    expect(idsOf((await user().sessions()).sessions).sort()).toEqual(["late", "racing"]);
    expect((await session("racing").history().read()).entries).toEqual(["racing", "again"]);
  });
});

describe("after a crash", () => {
  const atDelete = (call: Call) => call.method === "delete" && !call.keys[0]?.includes("/recent/");

  it("a delete keeps writers out for its lease, and is then finished by the sweep or by a writer", async () => {
    const { session, memory, clock, sweepAll } = await deployment();
    for (const id of ["swept", "reused"]) {
      await session(id).files.write("a.txt", "private");
      await expect(session(id, dying(memory, atDelete)).delete()).rejects.toThrow("gone");
      await expect(session(id).history().append([1])).rejects.toMatchObject({ code: "session_deleting" });
    }
    expect(await sweepAll()).toMatchObject({ unfinishedDeletes: 0 });
    clock.advance(MINUTE);
    await session("reused").files.write("b.txt", "new");
    expect(await sweepAll()).toMatchObject({ unfinishedDeletes: 1 });
    expect(await keysHolding(memory, "private")).toEqual([]);
    expect(await session("reused").files.stat("b.txt")).not.toBeNull();
  });

  it.each(["the sweep", "the next writer"])("an erasure is finished by %s", async (who) => {
    const { session, memory, clock, sweepAll, settle } = await deployment({ ring: 6 });
    const { version } = await session()
      .history()
      .append(["private", ...numbered(100)]);
    const splicer = session(
      "s",
      dying(memory, (call) => call.method === "list"),
    );
    await expect(splicer.history().splice({ ifVersion: version, from: 0, remove: 1 })).rejects.toThrow(
      "stays in the bucket",
    );
    await settle();
    clock.advance(MINUTE);
    if (who === "the next writer") await session().history().append([1]);
    expect(await sweepAll()).toMatchObject({ unfinishedErasures: who === "the sweep" ? 1 : 0 });
    expect(await keysHolding(memory, "private")).toEqual([]);
    expect(await sweepAll()).toMatchObject(emptyCounts());
  });

  it("a chunk is collected only once no commit can name it, and an import's parts after a day", async () => {
    const { session, memory, clock, sweepAll } = await deployment();
    await session().history().append([1]);
    const atHead = (call: Call) => call.method === "put" && call.keys[0]?.endsWith("head.jsonl") === true;
    await expect(session("s", dying(memory, atHead)).history().append(numbered(40))).rejects.toThrow("gone");
    await session().history().raw.stage(['"staged"']);
    expect(await sweepAll()).toMatchObject({ orphans: 0 });
    await session().history().append([2]);
    expect(await sweepAll()).toMatchObject({ orphans: 1 });
    clock.advance(DAY + MINUTE);
    expect(await sweepAll()).toMatchObject({ orphans: 1 });
    expect(await keysIn(memory, PREFIX)).toHaveLength(2);
  });

  it("the catalog gets its missing keys back and loses its stale ones; another tool's folder becomes a session", async () => {
    const { session, user, memory, clock, sweepAll, settle } = await deployment();
    await session().update({});
    const [stale = ""] = await keysIn(memory, "tenants/t/users/u/recent/");
    await session().update({});
    await settle();
    await memory.delete(await keysIn(memory, "tenants/t/users/u/recent/"));
    await memory.put(stale, toBytes("stale"), OVERWRITE);
    await memory.put("tenants/t/users/u/sessions/copied/files/a.txt", toBytes("a"), OVERWRITE);
    clock.advance(HOUR);
    expect(await sweepAll()).toMatchObject({ catalogRepairs: 3 });
    expect(await keysIn(memory, "tenants/t/users/u/recent/")).toHaveLength(2);
    expect(idsOf((await user().sessions()).sessions)).toEqual(["copied", "s"]);
  });

  it("stale packs and abandoned uploads go, in sessions and in shared workspaces", async () => {
    const { session, user, memory, clock, sweepAll, measure } = await deployment();
    for (const workspace of [
      session().files,
      session().notes,
      user().workspace("user", "w"),
      user().workspace("tenant", "w"),
    ]) {
      await workspace.writeMany(
        Array.from({ length: 30 }, (_, index) => ({ path: `${index}.txt`, content: `draft ${index}.` })),
      );
      await measure(() => workspace.search({ pattern: "draft" }));
      await workspace.write("7.txt", "final");
      await workspace.uploads.start("large.bin");
    }
    clock.advance(8 * DAY);
    expect(await sweepAll()).toMatchObject({ stalePacks: 4, abandonedUploads: 4 });
    expect(await keysHolding(memory, "draft 7.")).toEqual([]);
  });

  it("a damaged object is reported, and the pass goes on", async () => {
    const { session, memory, sweepAll } = await deployment();
    await session("z").update({ expiresAt: "2001-01-01" });
    await memory.put(`${PREFIX}session.json`, toBytes("<html>"), OVERWRITE);
    expect(await sweepAll()).toMatchObject({ expiredSessions: 1, problems: [{ prefix: PREFIX }] });
  });
});

it("over 10,000 sessions, sweeps that run two at once and are killed at random end as one that ran through", async () => {
  const { store, memory, clock, sweepAll } = await deployment();
  const writer = store(memory);
  for (let index = 0; index < 10_000; index++) {
    const session = writer.user({ tenant: `t${index % 3}`, user: `u${index % 7}` }).session(`s${index}`);
    await session.history().append([index]);
    if (index % 10 === 0) await session.files.write("a.txt", "text");
    if (index % 4 === 0) await session.update({ expiresAt: new Date(clock.now() + MINUTE).toISOString() });
    if (index % 9 === 0) await session.delete();
  }
  const [calm, { memory: stormy }] = [memory, await deployment()];
  for (const prefix of ["tenants/", "due/"])
    for (const [key, body] of await contentsOf(calm, prefix)) await stormy.put(key, toBytes(body), OVERWRITE);

  const lifetimes = fc.sample(fc.integer({ min: 1, max: 2500 }), { seed: 7, numRuns: 5000 });
  let kills = 0;
  async function killedSweep() {
    let callsLeft = lifetimes.pop() ?? expect.unreachable();
    const bucket = dying(stormy, () => --callsLeft < 0);
    const report = await sweepAll({ bucket, cursor: undefined, maxCalls: 700 }).catch(() => void kills++);
    return report?.finished;
  }
  // A pass leaves leases and tombstones that only a later one may take.
  for (let pass = 0; pass < 5; pass++) {
    clock.advance(2 * HOUR);
    if (pass < 2) await sweepAll();
    if (pass < 3) while (!(await Promise.all([killedSweep(), killedSweep()])).includes(true));
    else await sweepAll({ bucket: stormy });
  }
  expect(kills).toBeGreaterThan(50);
  // An index is a cache, with random names, that a step fills only if it has calls to spare.
  const lasting = async (bucket) =>
    new Map([...(await contentsOf(bucket))].filter(([key]) => !key.includes("/index/")));
  const end = await lasting(stormy);
  expect(end).toEqual(await lasting(calm));
  for (const tenant of ["t0", "t1", "t2"]) {
    const own = [...end].filter(([key]) => key.startsWith(`tenants/${tenant}/`) && key.includes("/sessions/"));
    const bytes = own.reduce((sum, [, body]) => sum + toBytes(body).length, 0);
    const folder = subfolder(openRoot(stormy, runtimeOf({ clock })), `tenants/${tenant}/`);
    expect(await readUsage(folder)).toMatchObject({ bytes, objects: own.length });
  }
  expect(await keysIn(stormy, "due/")).toEqual(["due/audited"]);
  expect([...end.keys()].filter((key) => /\bs(0|4|9|9996)\b/.test(key))).toEqual([]);
  expect([...end.keys()].filter((key) => key.endsWith("session.json"))).toHaveLength(10_000 - 2500 - 1112 + 278);
}, 600_000);
