import { expect, it } from "vitest";
import { expectError, newTenant } from "../../support/sessions.ts";
import type { Site } from "../../support/ways.ts";

const LOOKALIKES = [
  "u:7",
  "u_7",
  "u/7",
  "U_7",
  "u_7/",
  " u_7",
  "é",
  "e\u0301",
  "u%2F7",
  "../u_7",
  "a?b#c",
  "\0",
  "語".repeat(85),
];

export function isolationBehaviour(site: Site) {
  it("keeps ids that look alike apart, and lists them as they were given", async () => {
    const { user, session } = newTenant(site);
    await Promise.all(
      LOOKALIKES.flatMap((id) => [session(id).files.write("a.txt", id), session(id).history().append([id])]),
    );
    for (const id of LOOKALIKES) {
      expect(await (await session(id).files.read("a.txt"))?.text()).toBe(id);
      expect((await session(id).history().read()).entries).toEqual([id]);
    }
    expect((await user().sessions()).sessions.map(({ id }) => id).sort()).toEqual(LOOKALIKES.toSorted());
  });

  it("keeps one session id apart across users and tenants", async () => {
    const [ours, theirs] = [newTenant(site), newTenant(site)];
    const threads = [ours.user("ann"), ours.user("bob"), theirs.user("ann")].map((user) => user.session("t1"));
    for (const [index, thread] of threads.entries()) await thread.history().append([index]);
    for (const [index, thread] of threads.entries()) expect((await thread.history().read()).entries).toEqual([index]);
  });

  it("keeps the notes apart from the files", async () => {
    const { session } = newTenant(site);
    await session().notes.write("todo.md", "mine");
    expect((await session().files.list())?.entries).toEqual([]);
    expect(await (await session().notes.read("todo.md"))?.text()).toBe("mine");
  });

  it.each([undefined, null, "", ".", "..", "\ud800", "x".repeat(257), 7])("refuses the session id %j", async (id) => {
    await expectError(
      () =>
        newTenant(site)
          .user()
          .session(id as string),
      "invalid_id",
      "session",
    );
  });
}
