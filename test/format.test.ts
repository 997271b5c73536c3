import { describe, expect, it } from "vitest";
import { OVERWRITE } from "../src/bucket/bucket.ts";
import { memoryBucket } from "../src/bucket/memory/memory.ts";
import { toBytes } from "../src/contract/bytes.ts";
import { createStore } from "../src/store.ts";
// Written once, by the release that introduced the format. Never regenerate it: a new format gets a new fixture.
import format1 from "./fixtures/format-1.json" with { type: "json" };
import { idsOf } from "./support/sessions.ts";

async function open() {
  const bucket = memoryBucket();
  for (const [key, { body, ...attributes }] of Object.entries(format1))
    await bucket.put(key, toBytes(body), OVERWRITE, attributes);
  const user = createStore({ bucket }).user({ tenant: "acme", user: "Ann@example.com" });
  return { user, session: user.session("Trip/1") };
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
});
