import { expect, it } from "vitest";
import { contentsOf, newTenant, numbered } from "../../support/sessions.ts";
import type { Site } from "../../support/ways.ts";

const LONG_NAME = "Ü".repeat(60);

async function populated(site: Site) {
  const tenant = newTenant(site);
  for (const name of ["ann", "ann@example.com", LONG_NAME]) {
    const user = tenant.user(name);
    await user
      .session("s")
      .history()
      .append([`words of <${name}>`, ...numbered(40)]);
    await user.session("t").files.write("a.txt", `words of <${name}>`);
    await user.workspace("user", "docs").write("b.txt", `words of <${name}>`);
  }
  await tenant.user("ann").workspace("tenant", "handbook").write("c.txt", "words of all");
  return { ...tenant, admin: site.replica().tenant(tenant.tenant) };
}

export function tenantBehaviour(site: Site) {
  it("lists users by their original ids, and counts what they store", async () => {
    const { admin, tenant, keys } = await populated(site);
    const first = await admin.users({ limit: 2 });
    const second = await admin.users({ cursor: first.cursor });
    expect([...first.users, ...second.users].sort()).toEqual(["ann", "ann@example.com", LONG_NAME]);

    const anns = [...(await contentsOf(site.bucket, `tenants/${tenant}/users/ann/`)).values()];
    expect(await admin.usage({ user: "ann" })).toEqual({
      objects: anns.length,
      bytes: Buffer.byteLength(anns.join("")),
    });
    expect((await admin.usage()).objects).toBe((await keys()).length);
  });

  it("erases one user, and then the tenant, and leaves a neighbour's objects as they were", async () => {
    const [{ admin, holding, user }, neighbour] = await Promise.all([populated(site), populated(site)]);
    const before = await contentsOf(site.bucket, `tenants/${neighbour.tenant}/`);

    await admin.eraseUser("ann");
    expect(await holding("<ann>")).toEqual([]);
    expect(await holding("<ann@example.com>")).not.toEqual([]);
    expect(await holding("words of all")).toHaveLength(1);
    expect((await admin.users()).users.sort()).toEqual(["ann@example.com", LONG_NAME]);

    await admin.erase();
    expect([await holding("words of"), await holding("example.com")]).toEqual([[], []]);
    expect([await admin.users(), await user(LONG_NAME).sessions()]).toEqual([{ users: [] }, { sessions: [] }]);
    expect(await contentsOf(site.bucket, `tenants/${neighbour.tenant}/`)).toEqual(before);
  });
}
