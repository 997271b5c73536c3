import { randomBytes } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { createStore } from "../../../src/store.ts";
import { systemClock } from "../../../src/wire/clock.ts";
import { pages } from "../../../src/wire/steps.ts";
import { expectError, idsOf, newTenant } from "../../support/sessions.ts";
import type { Site } from "../../support/ways.ts";

export function sidebarBehaviour(site: Site) {
  it("filters by metadata, in pages, where null matches a field that is absent", async () => {
    const { user, session } = newTenant(site);
    const all = { a: { pinned: true, project: "Ø & 1" }, b: { pinned: "true" }, c: null, d: { pinned: true, n: 1 } };
    for (const [id, metadata] of Object.entries(all))
      await session(id)
        .update({ metadata })
        .then(() => setTimeout(3));
    const ids = async (where) => {
      const found = [];
      for await (const page of pages((cursor) => user().sessions({ where, limit: 1, cursor })))
        found.push(...idsOf(page.sessions));
      return found;
    };
    expect(await ids({ pinned: true })).toEqual(["d", "a"]);
    expect(await ids({ pinned: true, project: "Ø & 1" })).toEqual(["a"]);
    expect(await ids({ pinned: null, n: undefined })).toEqual(["c"]);
    expect(await ids({ n: "1" })).toEqual([]);
    expect(await ids({ constructor: null })).toEqual(["d", "c", "b", "a"]);
  });

  it("names the cause of a bad filter, and of a cursor from another filter or call", async () => {
    const { user, session } = newTenant(site);
    for (const id of ["a", "b"]) await session(id).update({ title: "word", metadata: { pinned: true } });
    for (const where of ["pinned", [], null])
      await expectError(user().sessions({ where }), "invalid_request", "where must be an object");
    await expectError(user().sessions({ where: { tags: ["a"] } }), "invalid_request", 'field "tags"');
    await expectError(
      user().sessions({ where: { a: "x".repeat(2000) } }),
      "invalid_request",
      "where is over the limit",
    );
    const { cursor } = await user().sessions({ where: { pinned: true }, limit: 1 });
    await expectError(user().sessions({ cursor }), "invalid_cursor", "with this filter");
    await expectError(user().search({ text: "word", cursor }), "invalid_cursor", "for this text");
  });

  it("keeps both of two patches that meet, and merges as RFC 7396 says", async () => {
    const { session } = newTenant(site);
    await session().update({ metadata: { look: { colour: "red", size: 1 }, tags: [1, 2], gone: 1 } });
    await Promise.all([session().update({ patch: { pinned: true } }), session().update({ patch: { archived: true } })]);
    const { metadata } = await session().update({ patch: { look: { size: null, font: "x" }, tags: [3], gone: null } });
    expect(metadata).toEqual({ pinned: true, archived: true, look: { colour: "red", font: "x" }, tags: [3] });
    await expectError(session().update({ patch: [] }), "invalid_request", "patch");
    await expectError(session().update({ patch: {}, metadata: {} }), "invalid_request", "either");
    await expectError(session().update({ patch: { a: "x".repeat(20_000) } }), "limit_exceeded", "metadataBytes");
  });

  it("archives the oldest session without moving it, and sets no title on a deleted one", async () => {
    const { user, session } = newTenant(site);
    for (const id of ["old", "mid", "new"])
      await session(id)
        .update({ title: id })
        .then(() => setTimeout(3));
    const before = await session("old").info();
    const after = await session("old").update(
      { patch: { archived: true } },
      { touch: false, ifVersion: before.version },
    );
    expect(after).toEqual({ ...before, metadata: { archived: true }, version: expect.any(String) });
    await expectError(session("old").update({ title: "x" }, { ifVersion: before.version }), "precondition_failed");
    expect((await user().sessions()).sessions).toMatchObject([{ id: "new" }, { id: "mid" }, after]);

    await session("mid").delete();
    for (const id of ["mid", "never"])
      await expectError(
        session(id).update({ title: "x" }, { ifExists: true }),
        "precondition_failed",
        "does not exist",
      );
    expect(idsOf((await user().sessions()).sessions)).toEqual(["new", "old"]);
  });

  it("lists a session by the times that it had elsewhere, until it is written to", async () => {
    const { user, session } = newTenant(site);
    for (const id of ["here", "moved"]) await session(id).update({ title: id });
    const times = { createdAt: "2020-01-01T00:00:00.000Z", updatedAt: "2021-01-01T00:00:00.000Z" };
    await session("moved").update({ times });
    expect((await user().sessions()).sessions).toMatchObject([{ id: "here" }, { id: "moved", ...times }]);
    await session("moved").history().append([1]);
    expect((await user().sessions()).sessions).toMatchObject([{ id: "moved", createdAt: times.createdAt }, {}]);
    const backwards = { createdAt: times.updatedAt, updatedAt: times.createdAt };
    await expectError(session().update({ times: backwards }), "invalid_request", "in order");
  });

  it("builds a compressed index on this store, answers from it, and takes a deleted session out of it", async () => {
    const { tenant, user, session, keys } = newTenant(site);
    const clock = { ...systemClock, now: () => Date.now() - 3_600_000 };
    const earlier = createStore({ bucket: site.bucket, clock }).user({ tenant, user: "u" });
    const write = (index) =>
      earlier
        .session(`s${index}`)
        .history()
        .append([`word-${index}- ${"hay ".repeat(200)}`]);
    for (let index = 0; index < 80; index += 8)
      await Promise.all([0, 1, 2, 3, 4, 5, 6, 7].map((n) => write(index + n)));
    async function found(text) {
      const sessions = [];
      for await (const { matches } of pages((cursor) => user().search({ text, cursor })))
        sessions.push(...matches.map((match) => match.session));
      return sessions;
    }
    async function indexedText() {
      const shards = (await keys()).filter((key) => key.includes("/index/"));
      const bodies = await Promise.all(shards.map(async (key) => (await site.bucket.get(key))?.bytes()));
      return bodies.map((bytes) => (bytes?.[0] === 0x1f ? String(gunzipSync(bytes)) : "")).join();
    }
    expect(await found("word-7-")).toEqual(["s7"]);
    await expect.poll(indexedText, { timeout: 20_000 }).toContain("word-7-");
    expect(await found("word-7-")).toEqual(["s7"]);
    await session("s7").delete();
    expect(await indexedText()).not.toContain("word-7-");
    expect([await found("word-7-"), await found("word-8-")]).toEqual([[], ["s8"]]);
  });

  it("finds titles, text and tools' values, and neither a format's fields nor bytes", async () => {
    const { user, session, log } = newTenant(site);
    const url = `data:image/png;base64,${randomBytes(300).toString("base64")}aws0`;
    const call = { type: "tool-book", toolCallId: "c1", state: "output-available" };
    await log().append([
      {
        id: "m1",
        role: "user",
        parts: [
          { type: "text", text: "hello" },
          { type: "file", mediaType: "image/png", url },
        ],
      },
      {
        id: "m2",
        role: "assistant",
        parts: [
          { type: "text", text: "Hello, hello", state: "done" },
          { ...call, input: { seats: 48151 }, output: "Booked" },
        ],
      },
    ]);
    await session().update({ title: "Winter in Tromsø" });
    const found = async (text) => (await user().search({ text })).matches;
    for (const text of ["done", "user", "aws", "png", "seats", "c1"]) expect(await found(text), text).toEqual([]);
    const about = { session: "s", title: "Winter in Tromsø" };
    const hit = { position: 1, id: "m2", role: "assistant", preview: "48151", highlights: [{ start: 0, end: 5 }] };
    expect(await found("48151")).toEqual([{ ...about, ...hit }]);
    expect((await log().search({ text: "48151" })).matches).toEqual([hit]);
    expect(await found("TROMSØ")).toEqual([
      { ...about, inTitle: true, position: 0, preview: about.title, highlights: [{ start: 10, end: 16 }] },
    ]);
    expect(await found("hello booked")).toMatchObject([
      {
        id: "m2",
        highlights: [
          { start: 0, end: 5 },
          { start: 7, end: 12 },
        ],
      },
    ]);
  });
}
