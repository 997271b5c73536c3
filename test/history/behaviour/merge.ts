import { expect, it } from "vitest";
import { expectError, idsOf, newTenant, numbered } from "../../support/sessions.ts";
import type { Site } from "../../support/ways.ts";
import { resentBehaviour } from "./resent.ts";

const [m1, m2, m3] = ["m1", "m2", "m3"].map((id) => ({ id, text: "the same" }));

export function mergeBehaviour(site: Site) {
  resentBehaviour(site);

  it("stores a resent transcript once, and keeps equal text under different ids", async () => {
    const { log } = newTenant(site);
    await log().merge([m1, m2]);
    const commit = await log().merge([m1, m2, m3]);
    expect(commit).toMatchObject({ first: 2, count: 3 });
    expect(await log().merge([m1])).toEqual({ ...commit, first: 3 });
    expect((await log().read()).entries).toEqual([m1, m2, m3]);
  });

  it("appends entries that have no id, and tells 64-bit ids apart", async () => {
    const { log } = newTenant(site);
    const lines = ['{"id":""}', '{"text":"none"}', "7", '{"id":9007199254740992}', '{"id":9007199254740993}'];
    await log().raw.merge(lines);
    await log().raw.merge(lines);
    expect((await log().raw.read()).entries).toEqual([...lines, ...lines.slice(0, 3)]);
  });

  it("replaces an entry in its place only when it is named or the version is current", async () => {
    const { log } = newTenant(site);
    const old = await log().merge(numbered(100));
    const second = async () => (await log().read({ from: 1, limit: 1 })).entries;
    await log().merge([{ id: "m1", approved: false }]);
    expect(await second()).toEqual(numbered(1, { from: 1 }));

    const named = await log().merge([{ id: "m1", approved: true }], { replace: ["m1"] });
    await log().merge([{ id: "m1", stale: true }], { loadedVersion: old.version });
    expect(await second()).toEqual([{ id: "m1", approved: true }]);

    const edits = [{ id: "m99", done: true }, { id: "m1", done: true }, { id: "new" }];
    expect(await log().merge(edits, { loadedVersion: named.version })).toMatchObject({ first: 100, count: 101 });
    expect((await log().read()).entries).toEqual([
      ...numbered(100)
        .with(1, edits[1] as never)
        .with(99, edits[0] as never),
      edits[2],
    ]);
  });

  it("never undoes a redaction, a rewind or an approval", async () => {
    const { log } = newTenant(site);
    const transcript = [{ id: "call", approved: false }, m2, { id: "a1" }];
    await log().merge(transcript);
    const approved = await log().merge([{ id: "call", approved: true }], { replace: ["call"] });
    const redacted = await log().splice({ ifVersion: approved.version, from: 1, remove: 1, entries: [{ id: "m2" }] });
    const { version } = await log().splice({ ifVersion: redacted.version, from: 2, erase: false });
    const expected = [{ id: "call", approved: true }, { id: "m2" }];

    await log().merge(transcript);
    await log().merge(transcript.slice(1), { loadedVersion: version });
    await expectError(log().merge([m2], { replace: ["m2"] }), "entry_removed", "m2");
    expect(await log().read()).toMatchObject({ entries: expected, version });
  });

  it("remembers thousands of removed ids", async () => {
    const { log } = newTenant(site);
    const all = numbered(3000, { bytes: 30 });
    await log().splice({ ifVersion: (await log().merge(all)).version, from: 1 });
    await log().merge([...all, { id: "new" }]);
    expect(idsOf((await log().read()).entries)).toEqual(["m0", "new"]);
  });

  it.each(["uuid", "ref"])("merges by the field %s", async (idField) => {
    const { log } = newTenant(site);
    const entries = ["a", "b"].map((id) => ({ [idField]: id }));
    await log().splice({ ifVersion: (await log().merge(entries, { idField })).version, from: 1 });
    await log().merge(entries, { idField });
    expect((await log().read()).entries).toEqual(entries.slice(0, 1));
  });

  it("asks for the version before it merges by a field that earlier splices could not know", async () => {
    const { log } = newTenant(site);
    const { version } = await log().splice({ ifVersion: (await log().append([{ ref: "a" }])).version, from: 0 });
    await expectError(log().merge([{ ref: "a" }], { idField: "ref" }), "precondition_failed", "ref");
    expect(await log().merge([{ ref: "b" }], { idField: "ref", loadedVersion: version })).toMatchObject({ count: 1 });
  });

  it("stores each id once when replicas merge at once", async () => {
    const { log } = newTenant(site);
    await Promise.all([1, 2, 3, 4].map((count) => log().merge(numbered(count * 2, { bytes: 30 }))));
    expect(idsOf((await log().read()).entries)).toEqual(idsOf(numbered(8)));
  });
}
