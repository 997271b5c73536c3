import { setTimeout } from "node:timers/promises";
import { expect, it } from "vitest";
import { pages } from "../../../src/wire/steps.ts";
import { expectError, idsOf, newTenant } from "../../support/sessions.ts";
import type { Site } from "../../support/ways.ts";

export function listBehaviour(site: Site) {
  it("lists a session from its first write of any kind, and never for a read or a refused write", async () => {
    const { user, session } = newTenant(site);
    const ghost = session("ghost");
    await Promise.all([
      ghost.history().read(),
      ghost.files.list(),
      ghost.state("x").get(),
      ghost.files.delete("a"),
      ghost.delete(),
    ]);
    await expectError(ghost.history().append([1], { ifVersion: "ab.0.1" }), "precondition_failed");
    expect(await ghost.info()).toBeNull();

    await session("history").history().append([1]);
    await session("file").files.write("a", "a");
    await session("directory").files.createDirectory("d");
    await session("state").state("s").put(1);
    expect(idsOf((await user().sessions()).sessions).sort()).toEqual(["directory", "file", "history", "state"]);
  });

  it("sets, keeps and clears a title, metadata and an expiry, in the record and in a list read before", async () => {
    const { user, session } = newTenant(site);
    const sidebar = user();
    await session().update({ title: "Trip 🧳", metadata: { pinned: true }, expiresAt: "2999-01-01T01:00:00+01:00" });
    expect((await sidebar.sessions()).sessions).toMatchObject([
      { title: "Trip 🧳", expiresAt: "2999-01-01T00:00:00.000Z" },
    ]);
    const info = await session().update({ title: "Renamed", expiresAt: null });
    expect(info).toEqual({
      id: "s",
      title: "Renamed",
      metadata: { pinned: true },
      createdAt: expect.any(String),
      updatedAt: expect.any(String),
      version: expect.any(String),
    });
    expect(await session().info()).toEqual(info);
    expect(await sidebar.sessions()).toEqual({ sessions: [info] });
  });

  it("refuses a bad change, and creates nothing", async () => {
    const { session, keys } = newTenant(site);
    await expectError(session().update({ expiresAt: "tomorrow" }), "invalid_request", "expiresAt");
    await expectError(session().update({ expiresAt: "2999-01-01T00:00:00" }), "invalid_request", "expiresAt");
    await expectError(session().update({ metadata: [] as never }), "invalid_request", "metadata");
    await expectError(session().update({ title: "x".repeat(20_000) }), "limit_exceeded", "metadataBytes");
    expect(await keys()).toEqual([]);
  });

  it("pages newest first, with no repeat when a session moves up meanwhile", async () => {
    const { user, session } = newTenant(site);
    for (const id of ["a", "b", "c", "d", "e"]) {
      await session(id).update({});
      await setTimeout(3);
    }
    const seen = [];
    for await (const page of pages((cursor) => user().sessions({ limit: 2, cursor }))) {
      seen.push(...idsOf(page.sessions));
      await session("d").update({ title: "moved" });
    }
    expect(seen).toEqual(["e", "d", "c", "b", "a"]);
    expect(idsOf((await user().sessions({ limit: 2 })).sessions)).toEqual(["d", "e"]);
    await expectError(user().sessions({ cursor: "../other" }), "invalid_cursor");
  });
}
