import { expect, it } from "vitest";
import { idsOf, newTenant, numbered } from "../../support/sessions.ts";
import type { Site } from "../../support/ways.ts";

export function deletionBehaviour(site: Site) {
  it("leaves no content, and leaves a session whose id begins the same alone", async () => {
    const { user, session, holding } = newTenant(site);
    const [doomed, sidebar] = [session("s"), user()];
    await doomed.update({ title: "private title", metadata: { note: "private" } });
    await doomed.history().append(numbered(100).map((entry) => ({ ...entry, note: "private" })));
    await doomed.history("private log").append(["private"]);
    await doomed.state("private state").put("private");
    await doomed.files.write("a/b.txt", "private");
    await doomed.notes.write("n.md", "private");
    await session("s2").files.write("kept.txt", "kept");
    expect((await sidebar.sessions()).sessions).toHaveLength(2);

    expect(await session("s").delete()).toEqual({});
    expect(await holding("private")).toEqual([]);
    expect(await doomed.info()).toBeNull();
    expect(await doomed.logs()).toEqual({ logs: [] });
    expect((await doomed.history().read()).count).toBe(0);
    expect(idsOf((await sidebar.sessions()).sessions)).toEqual(["s2"]);
    expect(await session("s2").files.stat("kept.txt")).not.toBeNull();
  });

  it("starts afresh and is listed again when a replica that was warm writes to it", async () => {
    const { user, session } = newTenant(site);
    const warm = session();
    await warm.update({ title: "old" });
    for (const entry of ["a", "b"]) await warm.history().append([entry]);
    await session().delete();
    expect(await warm.history().append(["c"])).toMatchObject({ first: 0, count: 1 });
    expect((await session().history().read()).entries).toEqual(["c"]);
    const { sessions } = await user().sessions();
    expect(sessions.map(({ id, title }) => [id, title])).toEqual([["s", undefined]]);
  });

  it("can be asked for twice, and by two replicas at once", async () => {
    const { session } = newTenant(site);
    await session().history().append([1]);
    await Promise.all([session().delete(), session().delete()]);
    await session().delete();
    expect(await session().info()).toBeNull();
  });
}
