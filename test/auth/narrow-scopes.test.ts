import { expect, test } from "vitest";
import { SCOPES } from "../../src/auth/access.ts";
import { guardedUser } from "../../src/auth/index.ts";
import { createStore } from "../../src/store.ts";
import { service, snapshot, tokenFor, verdict } from "../support/service.ts";

const NARROW = SCOPES.filter((scope) => scope.includes(":"));
const BROWSER = ["history:read", "files:read", "files:write", "sessions:read", "sessions:update"];
const refused = (call: () => unknown, message = "") =>
  expect((async () => call())()).rejects.toMatchObject({
    code: "forbidden",
    message: expect.stringContaining(message),
  });

async function seeded() {
  const site = service();
  const session = site.client().session("s");
  const { version } = await session.history().append([{ id: "q", role: "user", content: "hello" }]);
  const again = { ifVersion: version, from: 0, keep: true, entries: [{ id: "r", role: "user", content: "hi" }] };
  const commit = await session.history().splice(again);
  await session.notes.write("memories.md", "a note");
  await session.state("doc").put(1);
  await site.client().workspace("user", "notes:project").write("memories.md", "a note");
  return { ...site, commit };
}

type Site = Awaited<ReturnType<typeof seeded>>;
const WAYS = {
  "over HTTP": (site: Site, scopes, more = {}) => site.client({ scopes, ...more }),
  // Without the routes' own check, which must not be all that stands in the way.
  "through the guard alone": ({ bucket }: Site, scopes, more = {}) =>
    guardedUser(createStore({ bucket }), { tenant: "acme", user: "ann", scopes, ...more }),
};

for (const [way, as] of Object.entries(WAYS)) {
  test(`${way}, a browser reads history, uploads files and sets titles`, async () => {
    const user = as(await seeded(), BROWSER);
    const session = user.session("s");
    expect((await session.history().read()).entries).toEqual([{ id: "r", role: "user", content: "hi" }]);
    await session.files.write("upload.txt", "mine");
    expect(await (await session.files.read("upload.txt"))?.text()).toBe("mine");
    await session.update({ title: "Trip", metadata: { pinned: true } });
    expect((await user.sessions()).sessions).toMatchObject([{ title: "Trip", metadata: { pinned: true } }]);
    await refused(() => session.update({ expiresAt: new Date().toISOString() }), "sessions:delete");
    const long = new Date(0).toISOString();
    await refused(() => session.update({ times: { createdAt: long, updatedAt: long } }), "sessions:delete");
    await refused(() => session.delete(), "sessions:delete");
  });

  test(`${way}, all narrow scopes together write no log, state or notebook`, async () => {
    const site = await seeded();
    const { version: ifVersion, branch } = site.commit;
    const user = as(site, NARROW);
    const session = user.session("s");
    const entries = [{ id: "f", role: "assistant", content: "forged" }];
    const before = await snapshot(site.bucket);
    for (const log of [session.history(), session.history("other"), user.session("new").history()]) {
      await refused(() => log.append(entries), '"write"');
      await refused(() => log.merge(entries));
      await refused(() => log.splice({ ifVersion, from: 0, entries }));
      await refused(() => log.commit({ space: "haversack", values: { extras: { value: 1 } } }));
      await refused(() => log.commit({ addBranch: { position: 0, entries } }));
      await refused(() => log.switchBranch(branch));
      await refused(() => log.eraseBranch(branch));
      await refused(() => log.import("{}\n"));
      await refused(() => log.raw.stage(["{}"]));
      await refused(() => log.delete());
    }
    await refused(() => session.state("doc").put(2));
    await refused(() => session.state("doc").get());
    await refused(() => user.fork("s", "t", { at: 0 }));
    await refused(() => session.zip());
    for (const notebook of [session.notes, user.workspace("user", "notes:project")]) {
      await refused(() => notebook.read("memories.md"));
      await refused(() => notebook.write("memories.md", "forged"));
      await refused(() => notebook.link("memories.md"));
      await refused(() => notebook.link("memories.md", { kind: "upload", overwrite: true }));
    }
    expect(await snapshot(site.bucket)).toEqual(before);
  });

  test(`${way}, a narrow scope reaches a shared workspace only as far as a grant says`, async () => {
    const user = as(await seeded(), BROWSER, { workspaces: { "user:docs": "write", "tenant:handbook": "read" } });
    await user.workspace("user", "docs").write("a.txt", "a");
    expect(await user.workspace("tenant", "handbook").stat("a.txt")).toBeNull();
    await refused(() => user.workspace("tenant", "handbook").write("a.txt", "a"));
    await refused(() => user.workspace("user", "other").stat("a.txt"));
  });
}

test("a file named like the notebook or a log is only a file", async () => {
  const { client } = await seeded();
  const { files } = client({ scopes: BROWSER }).session("s");
  for (const path of ["notes/files/memories.md", "history/main/head.jsonl"]) await files.write(path, "forged");
  await expect(files.write("../notes/files/memories.md", "forged")).rejects.toMatchObject({ code: "invalid_path" });
  expect(await (await client().session("s").notes.read("memories.md"))?.text()).toBe("a note");
  expect((await client().session("s").history().read()).count).toBe(1);
});

test("a refusal names the scopes that would do", async () => {
  const { ask } = await seeded();
  const token = await tokenFor({ scopes: ["files:read"] });
  const response = await ask("GET", "/v1/sessions/s/history", { token });
  expect(await verdict(response.clone())).toBe("403 forbidden");
  expect((await response.json()).detail).toBe('This needs a token with the "read" or the "history:read" scope.');
});

test("making or listing a share takes the scopes to read what a share can show", async () => {
  const { client } = await seeded();
  const needed = ["shares:write", "history:read", "files:read"];
  const { id } = await client({ scopes: needed }).session("s").share({ files: true });
  for (const scopes of [["read"], ["write"], ...needed.map((scope) => NARROW.filter((other) => other !== scope))]) {
    await refused(() => client({ scopes }).session("s").share());
    await refused(() => client({ scopes }).session("s").shares());
  }
  expect(
    await client({ scopes: ["write"] })
      .session("s")
      .unshare(id),
  ).toBe(true);
});
