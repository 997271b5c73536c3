import { expect, it } from "vitest";
import { OVERWRITE } from "../../../src/bucket/bucket.ts";
import { toBytes } from "../../../src/contract/bytes.ts";
import { expectError, idsOf, newTenant } from "../../support/sessions.ts";
import type { Site } from "../../support/ways.ts";

export function livesBehaviour(site: Site) {
  it("a pinned handle that created its session cannot bring it back, nor write to the next one", async () => {
    const { user, session, holding } = newTenant(site);
    const run = user().session("s", { pin: {} });
    await run.history().append(["first"]);
    await run.files.write("a.txt", "first");
    await session().delete();

    async function expectRefusals() {
      await expectError(run.files.write("a.txt", "late"), "session_deleted");
      await expectError(run.notes.createDirectory("late"), "session_deleted");
      await expectError(run.history().append(["late"]), "session_deleted");
      await expectError(run.state("doc").put("late"), "session_deleted");
      await expectError(run.update({ title: "late" }), "session_deleted");
    }
    await expectRefusals();
    expect(await session().info()).toBeNull();
    await session().history().append(["second"]);
    await expectRefusals();
    await run.delete();
    expect((await session().history().read()).entries).toEqual(["second"]);
    expect(await holding("late")).toEqual([]);
  });

  it("reading a log fills a pin, so that a run's first write is refused too", async () => {
    const { user, session } = newTenant(site);
    await session().history().append(["first"]);
    const run = user().session("s", { pin: {} });
    await run.history().read();
    await session().delete();
    await expectError(run.files.write("a.txt", "late"), "session_deleted");
  });

  it("a pinned shared workspace cannot bring an erased user back", async () => {
    const { user, tenant, keys } = newTenant(site);
    const memory = user().workspace("user", "memory", { pin: {} });
    await memory.write("a.txt", "first");
    await site.replica().tenant(tenant).eraseUser("u");
    await expectError(memory.write("a.txt", "late"), "session_deleted");
    expect(await keys()).toEqual([]);
  });

  it("an update or a delete on a stale version changes nothing", async () => {
    const { session } = newTenant(site);
    await expectError(session().update({}, { ifVersion: "none" }), "precondition_failed", "does not exist");
    const stale = await session().update({ title: "one" }, { ifAbsent: true });
    const fresh = await session().update({ title: "two" }, { ifVersion: stale.version });
    const refusal = { code: "precondition_failed", fields: { version: fresh.version } };
    await expect(session().update({ title: "three" }, { ifVersion: stale.version })).rejects.toMatchObject(refusal);
    await expect(session().update({ title: "three" }, { ifAbsent: true })).rejects.toMatchObject(refusal);
    await expect(session().delete({ ifVersion: stale.version })).rejects.toMatchObject(refusal);
    expect(await session().info()).toEqual(fresh);
    await session().delete({ ifVersion: fresh.version });
    expect(await session().info()).toBeNull();
  });

  it("a torn record is named, stops no list or search, and can be deleted and erased", async () => {
    const { user, session, tenant, holding } = newTenant(site);
    for (const id of ["erased", "deleted", "whole"])
      await session(id)
        .history()
        .append([`words of ${id}`]);
    for (const id of ["erased", "deleted"])
      await site.bucket.put(
        `tenants/${tenant}/users/u/sessions/${id}/session.json`,
        toBytes('{"format":2,"i'),
        OVERWRITE,
      );

    const [list, search] = [await user().sessions(), await user().search({ text: "words" })];
    expect([idsOf(list.sessions), search.matches.map((match) => match.session)]).toEqual([["whole"], ["whole"]]);
    for (const { unreadable } of [list, search]) {
      expect(unreadable.map((each) => `${each.session} ${each.code}`).sort()).toEqual([
        "deleted damaged",
        "erased damaged",
      ]);
    }
    await expectError(session("deleted").info(), "damaged", "sessions/deleted/session.json");
    await expectError(session("deleted").files.write("a", "a"), "damaged");

    await session("deleted").delete();
    expect(await holding("words of deleted")).toEqual([]);
    await site.replica().tenant(tenant).eraseUser("u");
    expect([await holding("words"), await user().sessions()]).toEqual([[], { sessions: [] }]);
  });
}
