import { describe, expect, it } from "vitest";
import { linkSigner } from "../src/auth/index.ts";
import { OVERWRITE } from "../src/bucket/bucket.ts";
import { memoryBucket } from "../src/bucket/memory/memory.ts";
import { toBytes } from "../src/contract/bytes.ts";
import { sweep } from "../src/operations/sweep/sweep.ts";
import { createStore } from "../src/store.ts";
import { systemClock } from "../src/wire/clock.ts";
// Written once, by the release that introduced the format. Never regenerate it: a new format gets a new fixture.
import format1 from "./fixtures/format-1.json" with { type: "json" };
import format2 from "./fixtures/format-2.json" with { type: "json" };
import { contentsOf, idsOf, keysIn } from "./support/sessions.ts";

async function open(fixture: object = format1) {
  const bucket = memoryBucket();
  for (const [key, { body, ...attributes }] of Object.entries(fixture))
    await bucket.put(key, toBytes(body), OVERWRITE, attributes);
  const user = createStore({ bucket }).user({ tenant: "acme", user: "Ann@example.com" });
  return { bucket, user, session: user.session("Trip/1") };
}

const textOf = async (workspace, path: string) => (await workspace.read(path))?.text();

describe("a bucket stored in format 1", () => {
  it("has its sessions, logs and state", async () => {
    const { user, session } = await open();
    expect((await user.sessions()).sessions).toMatchObject([
      { id: "é".repeat(30) },
      { id: "Trip/1", title: "Tromsø", metadata: { pinned: true }, expiresAt: "2999-01-01T00:00:00.000Z" },
    ]);
    expect((await session.logs()).logs.map(({ name }) => name)).toEqual(["Imported", "main"]);
    expect((await session.history().raw.read()).entries).toEqual([
      `{"id":"long","text":"${"x".repeat(33_000)}"}`,
      '{"id":"u1","n":1.0}',
      '{"id":"a2"}',
      '{"id":"u2"}',
    ]);
    expect((await session.history("Imported").read()).entries).toEqual(["staged", "inline"]);
    expect(await session.state("agent").get()).toMatchObject({ value: { step: 2 } });
  });

  it("has its files, directories, notes and shared workspaces", async () => {
    const { user, session } = await open();
    expect(await textOf(session.files, "days/0.md")).toBe("Day 0\nHarbour\n");
    expect(await session.files.list("out/img")).toMatchObject({ entries: [] });
    expect((await session.files.search({ pattern: "day" })).results).toHaveLength(8);
    expect(await textOf(session.notes, "todo.md")).toBe("Book");
    expect(await textOf(user.workspace("user", "memory"), "a.txt")).toBe("mine");
    expect(await textOf(user.workspace("tenant", "handbook"), "a.txt")).toBe("ours");
  });

  it("remembers its idempotency keys and removed ids, and takes new writes", async () => {
    const { user, session } = await open();
    const history = session.history();
    expect(await history.raw.append(['{"id":"u1","n":1.0}'], { idempotencyKey: "first" })).toMatchObject({
      first: 1,
      count: 2,
    });
    await history.merge([{ id: "a1" }, { id: "u3" }]);
    expect(idsOf((await history.read()).entries)).toEqual(["long", "u1", "a2", "u2", "u3"]);
    expect(await session.history("gone").append([2])).toMatchObject({ first: 0 });
    expect(await user.session("deleted").history().append([2])).toMatchObject({ first: 0 });
  });

  it("keeps a log's slots where they are when it gets values and branches, in heads that state format 2", async () => {
    const { bucket, session } = await open();
    const slots = async () => (await keysIn(bucket)).filter((key) => /1\/history\/main\/.*head/.test(key));
    const before = await slots();
    expect(before.length).toBeGreaterThan(1);
    for (let round = 0; round < 6; round++) {
      const { version } = await session.history().read();
      await session
        .history()
        .commit({ ifVersion: version, from: 3, keep: true, entries: [round], values: { a: { value: round } } });
    }
    expect(await slots()).toEqual(expect.arrayContaining(before));
    expect((await slots()).filter((key) => key.includes("life-"))).toEqual([]);
    const contents = await contentsOf(bucket);
    for (const key of await slots()) expect(contents.get(key)).toMatch(/^{"format":2,/);
    const cold = createStore({ bucket }).user({ tenant: "acme", user: "Ann@example.com" }).session("Trip/1");
    const read = await cold.history().snapshot({ last: 1, branches: true });
    expect(read).toMatchObject({ entries: [5], values: { a: { value: 5 } }, createdInFormat: 1 });
    expect(read.branches).toHaveLength(6);
  });
});

describe("a bucket stored in format 2", () => {
  it("has its sessions, logs, state and files", async () => {
    const { user, session } = await open(format2);
    expect(idsOf((await user.sessions()).sessions).sort()).toEqual(["Trip/1", "fork"]);
    expect(await session.info()).toMatchObject({ title: "Tromsø", metadata: { pinned: true } });
    expect((await session.history().read()).entries).toEqual([{ id: "long", text: "x".repeat(33_000) }, { id: "u2" }]);
    expect(idsOf((await user.session("fork").history().read()).entries)).toEqual(["long"]);
    expect((await session.history("again").read()).entries).toEqual([1, 2]);
    expect(await session.state("agent").get()).toMatchObject({ value: { step: 2 } });
    expect([await textOf(session.files, "days/0.md"), await textOf(session.notes, "todo.md")]).toEqual([
      "Harbour\n",
      "Book",
    ]);
    expect(await session.files.list("out")).toMatchObject({ entries: [] });
    expect(await user.session("deleted").history().append([2])).toMatchObject({ first: 0 });
  });

  it("has its values, its journal and its branches", async () => {
    const history = (await open(format2)).session.history();
    const { values, branches } = await history.snapshot({ branches: true });
    expect(values).toMatchObject({ small: { value: { step: 1 }, upTo: 1 }, large: { value: "y".repeat(17_000) } });
    expect(await history.snapshot({ space: "haversack", journalFrom: 0 })).toMatchObject({
      values: { lease: { value: "run", lapsed: expect.any(Boolean) } },
      journal: { events: ["event"] },
    });
    expect(branches).toMatchObject([{ firstId: "u1" }, { firstId: "a1", parent: branches[0].id }]);
    await history.switchBranch(branches[1].id);
    expect((await history.raw.read({ from: 1 })).entries).toEqual(['{"id":"u1","n":1.0}', '{"id":"a1"}']);
  });

  it("has its versions, executable bits, attachments and shares", async () => {
    const { bucket } = await open(format2);
    // As on the day that it was stored, before its versions expire.
    const { updatedAt } = JSON.parse(format2["tenants/acme/users/bob/sessions/work/session.json"].body);
    const clock = { ...systemClock, now: () => updatedAt + 60_000 };
    const signLink = linkSigner({ url: "https://example.com", secret: "a secret that is only for the fixture" });
    const work = createStore({ bucket, clock, signLink }).user({ tenant: "acme", user: "bob" }).session("work");
    const [ask] = (await work.history().read()).entries;
    expect(await (await work.attachments.read(ask.parts[0].url)).text()).toBe("a,b\n");
    expect((await work.shares()).shares).toHaveLength(1);
    expect(await work.files.stat("src/0.sh")).toMatchObject({ executable: true });
    expect((await work.files.search({ pattern: "echo" })).results).toHaveLength(7);
    expect(await work.files.undo("reply")).toEqual({ restored: ["new.txt", "src/0.sh", "src/1.sh"], conflicts: [] });
    expect([await textOf(work.files, "src/0.sh"), await textOf(work.files, "src/1.sh")]).toEqual([
      "echo 0\n",
      "echo 1\n",
    ]);
  });

  it("has its policies, its usage and its due list", async () => {
    const { bucket } = await open(format2);
    const store = createStore({ bucket });
    const [tenant, session] = [store.tenant("other"), store.user({ tenant: "other", user: "cy" }).session("expires")];
    expect(await tenant.policy()).toMatchObject({ quotaBytes: 1e9, suspended: true, revokedUsers: 1 });
    await expect(session.files.write("b.txt", "")).rejects.toMatchObject({ code: "tenant_suspended" });
    expect(await tenant.recordedUsage({ user: "cy" })).toMatchObject({ objects: 2, asOf: expect.any(String) });

    const clock = { ...systemClock, now: () => Date.parse("2999-01-02") };
    expect(await sweep({ bucket, clock, auditCalls: 0 })).toMatchObject({ expiredSessions: 1, problems: [] });
    expect(await session.info()).toBeNull();
  });

  it("remembers its idempotency keys and removed ids", async () => {
    const history = (await open(format2)).session.history();
    const { values } = await history.snapshot();
    expect(await history.raw.append(['{"id":"u1","n":1.0}'], { idempotencyKey: "first" })).toMatchObject({ first: 1 });
    expect(await history.commit({ values, idempotencyKey: "values" })).toMatchObject({
      valueVersion: values.small.version,
    });
    await history.merge([{ id: "redacted" }, { id: "a2" }, { id: "u3" }]);
    expect(idsOf((await history.read()).entries)).toEqual(["long", "u2", "u3"]);
  });
});
