import { describe, expect, it } from "vitest";
import { linkSigner } from "../../src/auth/links.ts";
import { BucketFault, OVERWRITE } from "../../src/bucket/bucket.ts";
import { listAll } from "../../src/bucket/listing.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { subfolder } from "../../src/bucket/scope.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { toBytes } from "../../src/contract/bytes.ts";
import { parseId } from "../../src/contract/ids.ts";
import { backUp } from "../../src/operations/backup/backup.ts";
import { openRoot } from "../../src/operations/backup/objects.ts";
import { restore } from "../../src/operations/backup/restore.ts";
import { verify } from "../../src/operations/backup/verify.ts";
import { forgetUser, measureNow, readUsage } from "../../src/operations/usage/usage.ts";
import { runtimeOf } from "../../src/sessions/options.ts";
import { createStore } from "../../src/store.ts";
import { deployment, PREFIX } from "../support/deployment.ts";
import { contentsOf, keysHolding, keysIn } from "../support/sessions.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** A deployment whose `step` has no audit, so that only the due list can lead to anything. */
async function site() {
  const base = await deployment();
  const { memory, clock, sweepAll } = base;
  const tenant = () => subfolder(openRoot(memory, runtimeOf({ clock })), "tenants/t/");
  function step(after = 0, options = {}) {
    clock.advance(after);
    return sweepAll({ auditCalls: 0, ...options });
  }
  async function exact() {
    const objects = (await listAll(memory, "tenants/t/")).filter(({ key }) => /\/(sessions|workspaces)\//.test(key));
    return { bytes: objects.reduce((sum, { size }) => sum + size, 0), objects: objects.length };
  }
  const usage = (user?: string) => readUsage(tenant(), user === undefined ? undefined : parseId(user, "user"));
  const inTime = (ms: number) => new Date(clock.now() + ms).toISOString();
  return { ...base, tenant, step, exact, usage, inTime };
}

describe("the due list", () => {
  it.each([0, HOUR])("goes back over a visit that was paused a day ago, %i ms after a write", async (wait) => {
    const { session, memory, step } = await site();
    await session().attachments.add(toBytes("unnamed"));
    await session().history().raw.append(['"entry"']);
    await session().files.write("a", "text");
    await step(wait, { maxCalls: 1 });
    expect(await keysHolding(memory, "attachments/files0", "due/")).toHaveLength(1);
    expect(await step(DAY + HOUR)).toMatchObject({ orphans: 1, backlog: 0 });
    expect(await keysIn(memory, `${PREFIX}attachments/files/`)).toEqual([]);
    expect(await step(HOUR)).toMatchObject({ orphans: 0, backlog: 0 });
    expect(await step(HOUR)).toMatchObject({ visits: 0 });
  });

  it("serves a deadline before 300 older marks, reports the backlog, and then costs three calls", async () => {
    const { session, memory, step, inTime } = await site();
    for (let index = 0; index < 300; index++) await session(`s${index}`, memory).update({ expiresAt: inTime(9 * DAY) });
    await session("z").update({ expiresAt: inTime(HOUR) });
    const first = await step(HOUR, { maxCalls: 20 });
    expect(first).toMatchObject({ expiredSessions: 1, oldestDueSeconds: 3600, finished: false });
    expect(first.backlog).toBeGreaterThanOrEqual(300);
    expect(await step()).toMatchObject({ backlog: 0, oldestDueSeconds: 0 });
    expect(await step(HOUR)).toMatchObject({ tombstones: 1, visits: 1 });
    expect(await step(DAY)).toMatchObject({ calls: 3, visits: 0 });
    expect(await keysIn(memory, "due/")).toHaveLength(300);
  });

  it.each([
    ["a share", "orphans", 2 * HOUR, (s) => s.share({ expiresIn: 3600 })],
    ["an import's part", "orphans", DAY, (s) => s.history().raw.stage(['"staged"'])],
    ["an attachment that nothing names", "orphans", DAY, (s) => s.attachments.add(toBytes("a"))],
    ["an upload", "abandonedUploads", 7 * DAY, (s) => s.files.uploads.start("large")],
    ["a version", "expiredVersions", 30 * DAY, (s) => s.files.track("turn").write("a", "a")],
  ])("comes back for %s", async (_, count, life, make) => {
    const { session, step, memory, clock } = await site();
    await session().history().append([1]);
    const signLink = linkSigner({ url: "http://127.0.0.1", secret: "s".repeat(32) });
    await make(createStore({ bucket: memory, clock, signLink }).user({ tenant: "t", user: "u" }).session("s"));
    for (const wait of [0, 20 * MINUTE]) expect(await step(wait)).toMatchObject({ [count]: 0, problems: [] });
    expect(await step(life)).toMatchObject({ [count]: 1, visits: 1 });
    await step(HOUR);
    expect(await keysIn(memory, "due/")).toEqual([]);
  });

  it("acknowledges no write while its mark cannot be stored", async () => {
    const { session, memory } = await site();
    const bucket = intercept(memory, (call, send) =>
      call.keys[0]?.startsWith("due/") ? Promise.reject(new BucketFault("unsure", "Down.")) : send(),
    );
    await expect(session("s", bucket).history().append(["entry"])).rejects.toMatchObject({ code: "outcome_unknown" });
  });

  it("takes a changed idle time, and a session that has no mark, from the audit", async () => {
    const { session, step, memory, sweepAll } = await site();
    await session().history().append(["private"]);
    await memory.delete(await keysIn(memory, "due/"));
    expect(await step(HOUR, { idleSeconds: 7200 })).toMatchObject({ visits: 0 });
    await sweepAll({ idleSeconds: 900_000 });
    await sweepAll({ idleSeconds: 7200 });
    expect(await keysIn(memory, "due/deadlines/")).toHaveLength(1);
    expect(await step(HOUR + MINUTE, { idleSeconds: 7200 })).toMatchObject({ expiredSessions: 1 });
  });

  it("goes on with a large session over many steps, and past one that the store refuses", async () => {
    const { session, step, memory, exact, usage, clock } = await site();
    for (let index = 0; index < 150; index++) await session("large", memory).history(`log ${index}`).append([1]);
    for (let index = 0; index < 2500; index++) await memory.put(`${PREFIX}files/${index}`, toBytes("a"), OVERWRITE);
    await session().update({});
    await session("a").update({});
    clock.advance(HOUR);
    const bucket = intercept(memory, (call, send) =>
      call.keys[0]?.endsWith("/a/session.json") ? Promise.reject(new BucketFault("refused", "Locked.")) : send(),
    );
    for (let steps = 0; steps < 15; steps++) await expect(step(0, { bucket, maxCalls: 60 })).rejects.toThrow("Locked");
    expect(await step()).toMatchObject({ visits: 1, backlog: 0 });
    expect(await usage()).toMatchObject(await exact());
  });

  it("gives each session to one shard, and builds the index of a user with many", async () => {
    const { session, step, memory, clock, usage, exact, sweepAll } = await site();
    for (let index = 0; index < 60; index++)
      await session(`s${index}`, memory)
        .history()
        .append([`word ${index}`]);
    clock.advance(HOUR);
    const shards = [1, 2, 3].map((index) => ({ index, count: 3 }));
    const visits = (await Promise.all(shards.map((shard) => step(0, { shard })))).map((report) => report.visits);
    expect([Math.min(...visits) > 5, visits[0] + visits[1] + visits[2]]).toEqual([true, 61]);
    expect(await keysIn(memory, "tenants/t/users/u/index/text/")).not.toEqual([]);
    for (const shard of shards) {
      expect(await usage()).toEqual({ ...(await exact()), asOf: undefined });
      await sweepAll({ shard });
    }
    expect([(await usage()).asOf, await keysIn(memory, "sweep/")]).toEqual([clock.now(), []]);
    await expect(step(0, { shard: { index: 4, count: 3 } })).rejects.toThrow("not 4/3");
  });

  it("keeps no id of an erased tenant, and the audit then removes its ledger", async () => {
    const { store, memory, step, inTime, sweepAll, clock } = await site();
    const user = store().user({ tenant: "secret-tenant", user: "secret-user" });
    await user.session("secret-session").update({ expiresAt: inTime(900 * DAY) });
    await user.workspace("tenant", "secret-space").uploads.start("large");
    await step(HOUR);
    await store().tenant("secret-tenant").erase();
    await step(HOUR);
    expect([...(await contentsOf(memory, ""))].flat().filter((text) => text.includes("secret"))).toEqual([]);
    clock.advance(2 * HOUR);
    await sweepAll();
    expect(await keysIn(memory, "")).toEqual(["due/audited", "haversack.json"]);
  });

  it("takes in what a restore brings back, with the tenant's policy and none of the sweep's keys", async () => {
    const { session, user, store, memory, step, clock, inTime } = await site();
    await session().update({ title: "private", expiresAt: inTime(DAY) });
    await user().workspace("user", "w").write("a", "text");
    await store().tenant("t").setPolicy({ quotaBytes: 1e9 });
    await step();
    const [backup, other] = [memoryBucket({ clock }), await site()];
    await backUp({ bucket: memory, backup, clock });
    expect(await backUp({ bucket: memory, backup, clock })).toMatchObject({ copied: 0, faults: [] });
    expect((await keysIn(backup, "")).filter((key) => /^(due|usage|policies)\//.test(key))).toEqual([
      "policies/t.json",
    ]);
    await other.step(HOUR);
    await restore({ bucket: other.memory, backup, clock: other.clock });
    await other.step();
    expect(await other.usage()).toMatchObject(await other.exact());
    expect(await keysHolding(other.memory, "1000000000", "policies/")).toHaveLength(1);
    expect(await other.step(DAY)).toMatchObject({ expiredSessions: 1 });
    await backup.put("policies/t.json", toBytes("torn"), OVERWRITE);
    expect((await verify({ bucket: backup, clock })).faults).toMatchObject([{ key: "policies/t.json" }]);
  });
});

describe("the ledger", () => {
  it("says how recent it is, and takes a freed session or an erased user at once", async () => {
    const { session, store, step, sweepAll, usage, exact, clock, tenant } = await site();
    await sweepAll();
    await session().files.write("a", "x".repeat(5000));
    await store().user({ tenant: "t", user: "v" }).session("s").files.write("a", "x".repeat(700));
    expect((await usage()).asOf).toBeLessThan(clock.now());
    await step(MINUTE);
    expect(await usage()).toEqual({ ...(await exact()), asOf: clock.now() });
    expect((await usage("u")).bytes + (await usage("v")).bytes).toBe((await exact()).bytes);

    await session().files.delete("a");
    await measureNow(tenant(), PREFIX);
    expect(await usage()).toMatchObject(await exact());
    await store().tenant("t").eraseUser("v");
    await forgetUser(tenant(), parseId("v", "user"), clock.now());
    expect([(await usage("v")).bytes, await usage()]).toEqual([0, await usage("u")]);
  });

  it("spreads 1,500 sessions of one user over small pages, and counts again after damage", async () => {
    const { session, memory, step, sweepAll, usage, exact, clock } = await site();
    for (let index = 0; index < 1500; index++) await session(`s${index}`, memory).update({});
    clock.advance(HOUR);
    await Promise.all([step(), step()]);
    expect(await usage("u")).toMatchObject(await exact());
    const pages = await listAll(memory, "usage/");
    expect([pages.length, Math.max(...pages.map(({ size }) => size)) < 50_000]).toEqual([34, true]);

    await memory.put(pages[0].key, toBytes("torn"), OVERWRITE);
    await expect(usage("u")).rejects.toMatchObject({ code: "damaged" });
    expect((await sweepAll()).problems).toMatchObject([{ message: expect.stringContaining("usage ledger") }]);
    expect(await usage()).toMatchObject(await exact());
  });
});
