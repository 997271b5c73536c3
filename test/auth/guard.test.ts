import { beforeAll, describe, expect, test } from "vitest";
import { type Access, guardedTenant, guardedUser } from "../../src/auth/index.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { createStore } from "../../src/store.ts";
import { snapshot } from "../support/service.ts";

const bucket = memoryBucket();
const store = createStore({ bucket, signLink: async () => ({ url: "signed", expiresAt: "" }) });
const ann: Access = { tenant: "acme", user: "ann", scopes: ["read", "write"] };
const as = (access: Partial<Access>) => guardedUser(store, { ...ann, ...access });
const FORBIDDEN = { code: "forbidden" };
const refused = (call: () => unknown) => expect((async () => call())()).rejects.toMatchObject(FORBIDDEN);

beforeAll(async () => {
  const user = store.user(ann);
  await user.session("s").history().append([1]);
  await user.session("s").state("doc").put(1);
  for (const files of [user.session("s").files, user.workspace("user", "w"), user.workspace("tenant", "w")]) {
    await files.write("a.txt", "text");
  }
});

/** The names of the handle's methods that are not refused. Each is called with no arguments. */
async function allowedIn(handle: object, skip: string[] = []): Promise<string[]> {
  const allowed = [];
  for (const [name, method] of Object.entries(handle)) {
    if (typeof method !== "function" || skip.includes(name)) continue;
    const call = async () => (name === "follow" ? method({ after: "0" })[Symbol.asyncIterator]().next() : method());
    if ((await call().catch((error) => error))?.code !== "forbidden") allowed.push(name);
  }
  return allowed.sort();
}

describe("a read-only caller", () => {
  test("can call the reading methods of every handle and no other, and changes nothing", async () => {
    const before = await snapshot(bucket);
    const user = as({ scopes: ["read"], workspaces: { "tenant:w": "write" } });
    const session = user.session("s");
    for (const files of [session.files, session.notes, user.workspace("user", "w"), user.workspace("tenant", "w")]) {
      const reads = ["changes", "link", "list", "read", "readLines", "readMany", "search", "stat", "versions", "zip"];
      for (const handle of [files, files.track("turn")])
        expect(await allowedIn(handle, ["track", "mayHaveChanged"])).toEqual(reads);
      expect(await allowedIn(files.uploads)).toEqual([]);
      await refused(() => files.link("b.txt", { kind: "upload" }));
    }
    const reads = ["branches", "export", "follow", "followLink", "read", "readBranch", "search", "snapshot", "stat"];
    expect(await allowedIn(session.history())).toEqual(reads);
    expect(await allowedIn(session.history().raw)).toEqual([...reads, "exportSnapshot"].sort());
    for (const state of [session.state("doc"), session.state("doc").raw])
      expect(await allowedIn(state)).toEqual(["get"]);
    expect(await allowedIn(session, ["history", "state"])).toEqual(["info", "logs", "states", "zip"]);
    await refused(() => user.fork("s", "t"));
    expect(await snapshot(bucket)).toEqual(before);
  });
});

describe("a write-only caller", () => {
  test("can add to a session but learns nothing of it", async () => {
    const user = as({ scopes: ["write"] });
    const session = user.session("s");
    expect(await session.history("drop").append([1])).toMatchObject({ count: 1 });
    await refused(() => session.history().read());
    await refused(() => session.history().follow()[Symbol.asyncIterator]().next());
    await refused(() => session.files.read("a.txt"));
    await refused(() => session.files.link("a.txt"));
    await refused(() => session.files.edit("a.txt", [{ oldText: "t", newText: "t" }]));
    await refused(() => session.update({}));
    await refused(() => user.sessions());
  });
});

describe("a caller bound to a session", () => {
  test("reaches that session and no other", async () => {
    const user = as({ session: "s" });
    expect((await user.session("s").history().read()).entries).toEqual([1]);
    for (const id of ["t", "S", "s/", "s "]) await refused(() => user.session(id));
    await refused(() => user.sessions());
    await refused(() => user.search({ text: "1" }));
    await refused(() => user.fork("s", "t"));
    await refused(() => guardedTenant(store, { ...ann, scopes: ["admin"], session: "s" }));
  });
});

describe("a shared workspace", () => {
  test.each([
    ["user", {}, "write"],
    ["user", { workspaces: { "user:w": "read" } }, "read"],
    ["user", { session: "s" }, "nothing"],
    ["user", { session: "s", workspaces: { "tenant:w": "write" } }, "nothing"],
    ["user", { session: "s", workspaces: { "user:w": "write" } }, "write"],
    ["tenant", {}, "nothing"],
    ["tenant", { scopes: ["read", "write", "admin"] }, "nothing"],
    ["tenant", { workspaces: { "tenant:other": "write" } }, "nothing"],
    ["tenant", { workspaces: { "tenant:w": "read" } }, "read"],
    ["tenant", { workspaces: { "tenant:w": "write" } }, "write"],
    ["tenant", { workspaces: { "tenant:w": "write" }, scopes: ["read"] }, "read"],
  ] as const)("of the %s, with %j, allows %s", async (owner, access, expected) => {
    let reached = "nothing";
    try {
      const workspace = as(access).workspace(owner, "w");
      await workspace.stat("a.txt");
      reached = "read";
      await workspace.write("b.txt", "");
      reached = "write";
    } catch (error) {
      expect(error).toMatchObject(FORBIDDEN);
    }
    expect(reached).toBe(expected);
  });
});
