import { describe, expect, test } from "vitest";
import { sweep } from "../../src/operations/sweep/sweep.ts";
import { pages } from "../../src/wire/steps.ts";
import { snapshot } from "../support/service.ts";
import { useSite, WAYS } from "../support/ways.ts";
import { ADDING, all, furnish, NOT_ADDING, outcomesOf, READING, WINDING_UP } from "./calls.ts";
import { useSkippingTime } from "./time.ts";

const NO_POLICY = { overQuota: false, suspended: false, revokedUsers: 0 };

describe.each(WAYS)("$name", (way) => {
  const site = useSite(way);
  const ofUser =
    (tenant: string, user = "ann") =>
    () =>
      site.replica().user({ tenant, user });
  const operator = (tenant: string) => site.replica().tenant(tenant);

  // The server of a library's links is one instance throughout, and follows a change within a minute.
  const pass = useSkippingTime();
  const isOwnClock = !way.name.includes("workerd");
  const aMinuteLater = () => isOwnClock && pass(60_000);

  /** What a refused write must leave as it is. Reads fill caches, and the sweep's list is no tenant's data. */
  const stored = async (tenant: string) =>
    Object.entries(await snapshot(site.bucket, `tenants/${tenant}/`)).filter(([key]) => !/\/(cache|index)\//.test(key));

  test("over its quota a tenant adds nothing, and can still read, delete and redact", {
    timeout: 120_000,
  }, async () => {
    const user = ofUser("full");
    const furniture = await furnish(user());
    expect(await operator("full").setPolicy({ quotaBytes: 0 })).toEqual({
      ...NO_POLICY,
      quotaBytes: 0,
      overQuota: true,
    });
    aMinuteLater();
    const before = await stored("full");
    expect(await outcomesOf(ADDING, user, furniture)).toEqual(all(ADDING, "quota_exceeded"));
    expect(await stored("full")).toEqual(before);
    for (const calls of [READING, WINDING_UP, NOT_ADDING])
      expect(await outcomesOf(calls, user, furniture)).toEqual(all(calls, "ok"));
    await expect(user().session("s").files.write("a", "a")).rejects.toMatchObject({ status: 403, fields: { max: 0 } });

    await ofUser("other")().session("s").files.write("a", "a");
    expect(await operator("full").setPolicy({ quotaBytes: null })).toEqual(NO_POLICY);
    await user().session("s").files.write("a", "a");
  });

  test("over its quota a removal of nothing creates nothing", async () => {
    await operator("idle").setPolicy({ quotaBytes: 0 });
    const session = ofUser("idle")().session("s");
    const log = session.history();
    await Promise.allSettled([
      log.splice({ ifVersion: "0", from: 0 }),
      log.splice({ ifVersion: "0", from: 0, keep: true }),
      log.commit({ values: { note: null } }),
      log.commit({ space: "haversack", ifValues: { lease: "*" }, entries: [1], values: { lease: null } }),
      session.state("plan").delete(),
      session.files.move("a", "b"),
      session.files.setExecutable("a", true),
      session.files.track("t").delete("a"),
    ]);
    expect(await stored("idle")).toEqual([]);
  });

  test("a suspended tenant changes nothing, and can still read and withdraw", { timeout: 120_000 }, async () => {
    const user = ofUser("paused");
    const furniture = await furnish(user());
    await operator("paused").setPolicy({ suspended: true });
    aMinuteLater();
    const before = await stored("paused");
    for (const calls of [ADDING, NOT_ADDING])
      expect(await outcomesOf(calls, user, furniture)).toEqual(all(calls, "tenant_suspended"));
    expect(await stored("paused")).toEqual(before);
    for (const calls of [READING, WINDING_UP])
      expect(await outcomesOf(calls, user, furniture)).toEqual(all(calls, "ok"));
    await operator("paused").setPolicy({ suspended: false });
    await user().session("s").history().append(["again"]);
  });

  test("a policy changes field by field, outlives an erasure, and can be deleted", async () => {
    await ofUser("gone")().session("s").files.write("a", "a");
    expect(await operator("gone").policy()).toEqual(NO_POLICY);
    await Promise.all([
      operator("gone").setPolicy({ quotaBytes: 1e9 }),
      operator("gone").setPolicy({ suspended: true }),
    ]);
    const { userRevokedAt } = await operator("gone").revoke({ user: "ann@example.com" });
    await operator("gone").erase();
    const policy = { ...NO_POLICY, quotaBytes: 1e9, suspended: true, revokedUsers: 1 };
    expect(await operator("gone").policy()).toEqual(policy);
    expect(await operator("gone").policy({ user: "ann@example.com" })).toEqual({ ...policy, userRevokedAt });
    expect(Buffer.from(await (await site.bucket.get("policies/gone.json")).bytes()).toString()).not.toContain("ann");
    await expect(ofUser("gone")().session("s").files.write("a", "a")).rejects.toMatchObject({
      code: "tenant_suspended",
    });

    await operator("gone").deletePolicy();
    expect(await site.bucket.head("policies/gone.json")).toBeNull();
    await ofUser("gone")().session("s").files.write("a", "a");
  });

  test("bad input is refused, and changes nothing", async () => {
    const tenant = operator("careful");
    for (const changes of [
      { quotaBytes: -1 },
      { quotaBytes: 1.5 },
      { quotaBytes: "1GB" },
      { quotaBytes: Number.NaN },
      { suspended: "no" },
      { quota: 1 },
    ])
      await expect(tenant.setPolicy(changes), JSON.stringify(changes)).rejects.toMatchObject({
        code: "invalid_request",
      });
    await expect(tenant.revoke({ userId: "ann" })).rejects.toMatchObject({ code: "invalid_request" });
    await expect(tenant.revoke("ann")).rejects.toMatchObject({ code: "invalid_request" });
    await expect(tenant.revoke({ user: "" })).rejects.toMatchObject({ code: "invalid_id" });
    expect(await site.bucket.head("policies/careful.json")).toBeNull();
  });

  test("the sweep records usage and brings the quota into force, and a delete lifts it at once", {
    timeout: 60_000,
  }, async () => {
    const [ann, bob] = [ofUser("metered"), ofUser("metered", "bob")];
    await operator("metered").setPolicy({ quotaBytes: 50_000 });
    await ann().session("a").files.write("big", "x".repeat(60_000));
    await bob().session("b").files.write("small", "x".repeat(1000));
    const written = new Date(Date.now()).toISOString();
    aMinuteLater();
    aMinuteLater();
    await sweep({ bucket: site.bucket, maxCalls: 1e6, waitUntil: () => {} });
    const [whole, ofBob] = [
      await operator("metered").recordedUsage(),
      await operator("metered").recordedUsage({ user: "bob" }),
    ];
    expect(whole.bytes).toBeGreaterThan(61_000);
    expect(whole.bytes).toBeLessThanOrEqual((await operator("metered").usage()).bytes);
    expect([ofBob.bytes > 1000, ofBob.bytes < 2000, ofBob.objects]).toEqual([true, true, 2]);
    if (isOwnClock) expect(whole.asOf > written).toBe(true);
    // The Worker is one instance with a clock of its own, and learns at once only what it is told itself.
    else await operator("metered").policy();

    const other = bob().session("b").files;
    await expect(other.write("more", "x")).rejects.toMatchObject({ code: "quota_exceeded" });
    await ann().session("a").files.delete("big");
    await other.write("more", "x");
    expect((await operator("metered").policy()).overQuota).toBe(false);
  });

  test("tenants are listed by their ids, in pages, until they are erased", async () => {
    const ids = ["List A", "list/b", `list-${"é".repeat(60)}`, "list-erased"];
    for (const id of ids) await ofUser(id)().session("s").history().append([1]);
    await ofUser("list-workspace")().workspace("tenant", "w").write("a", "a");
    await operator("list-erased").erase();
    await operator("list-only-policy").setPolicy({ quotaBytes: 1 });
    const listed = [];
    for await (const page of pages((cursor) => site.replica().tenants({ cursor, limit: 2 })))
      listed.push(...page.tenants);
    expect(listed.filter((id) => /^list/i.test(id)).sort()).toEqual([...ids.slice(0, 3), "list-workspace"].sort());
  });
});
