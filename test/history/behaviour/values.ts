import { expect, it, vi } from "vitest";
import { ANY_VERSION, EMPTY_VERSION } from "../../../src/contract/history.ts";
import { expectError, idsOf, newTenant, numbered } from "../../support/sessions.ts";
import type { Site } from "../../support/ways.ts";

const space = "haversack";

export function valueBehaviour(site: Site) {
  it("commits entries and values together, and reads them together", async () => {
    const { log } = newTenant(site);
    const first = await log().commit({ entries: ["u1"], values: { title: { value: { é: [1] } }, n: { value: null } } });
    expect(await log().snapshot()).toEqual({
      entries: ["u1"],
      first: 0,
      count: 1,
      version: first.version,
      values: {
        title: { value: { é: [1] }, version: first.valueVersion },
        n: { value: null, version: first.valueVersion },
      },
      branches: [],
      journal: { events: [], count: 0 },
      createdInFormat: 2,
    });
    expect(await log().snapshot({ last: 0, values: ["n", "other"] })).toMatchObject({ entries: [], count: 1 });
    expect(Object.keys((await log().snapshot({ values: ["n", "other"] })).values)).toEqual(["n"]);
    expect((await log().snapshot({ values: [] })).values).toEqual({});
    await log().raw.commit({ values: { n: { value: "1.0" } } });
    expect((await log().raw.snapshot()).values.n.value).toBe("1.0");
  });

  it("gives each value a version of its own, which disturbs neither the log's nor another's", async () => {
    const { log } = newTenant(site);
    const held = await log().commit({ entries: ["u1"], ifValues: { a: EMPTY_VERSION }, values: { a: { value: 1 } } });
    const before = await log().stat();
    await log().commit({ ifValues: { a: ANY_VERSION }, values: { b: { value: 1 } } });
    expect(await log().stat()).toEqual(before);
    const next = { ifVersion: held.version, ifValues: { a: held.valueVersion }, values: { a: { value: 2 } } };
    await log().commit(next);

    await expectError(log().commit({ ...next, entries: ["late"] }), "precondition_failed", '"a"');
    await expectError(log().commit({ ifValues: { a: EMPTY_VERSION }, entries: ["late"] }), "precondition_failed");
    await expectError(log().commit({ ifVersion: "0", values: { b: null } }), "precondition_failed");
    expect(await log().snapshot()).toMatchObject({ entries: ["u1"], values: { a: { value: 2 }, b: { value: 1 } } });
  });

  it("creates no log or session on the condition of a value", async () => {
    const { log, session, keys } = newTenant(site);
    const stop = { ifValues: { a: ANY_VERSION }, entries: ["x"] };
    await expectError(log().commit(stop), "precondition_failed");
    expect(await keys()).toEqual([]);
    const holder = log();
    const { valueVersion } = await holder.commit({ values: { a: { value: 1 } } });
    await session().delete();
    await expect(holder.commit({ ifValues: { a: valueVersion }, entries: ["x"] })).rejects.toThrow();
    expect([await session().info(), await log().stat()]).toEqual([null, null]);
    expect((await log().commit({ values: { a: { value: 1 } } })).valueVersion).not.toBe(valueVersion);
  });

  it("answers a repeat as it did the first time, and refuses its key for other values", async () => {
    const { log } = newTenant(site);
    const change = { ifValues: { a: "0" }, values: { a: { value: 1 } }, entries: ["u1"], idempotencyKey: "k" };
    const first = await log().commit(change);
    await log().commit({ values: { a: { value: 2 } } });
    expect(await log().commit(change)).toEqual(first);
    await expectError(log().commit({ ...change, values: { a: { value: 3 } } }), "idempotency_mismatch");
    expect(await log().snapshot()).toMatchObject({ count: 1, values: { a: { value: 2 } } });
  });

  it("keeps the host's values apart from Haversack's", async () => {
    const { log } = newTenant(site);
    await log().commit({ space, values: { lease: { value: "ours" } } });
    await log().commit({ ifValues: { lease: EMPTY_VERSION }, values: { lease: { value: "theirs" } } });
    expect((await log().snapshot({ space })).values).toMatchObject({ lease: { value: "ours" } });
    expect((await log().snapshot()).values).toMatchObject({ lease: { value: "theirs" } });
  });

  it.each([10, 100_000])("takes a removed value of %i characters out of the bucket", async (size) => {
    const { log, holding } = newTenant(site);
    const value = "secret".padEnd(size, "x");
    await log().commit({ values: { a: { value } } });
    await log().append(["u1"]);
    expect((await log().snapshot()).values.a.value).toBe(value);
    await log().commit({ values: { a: null } });
    expect(await holding("secret")).toEqual([]);
  });

  it("drops a value when an entry that it describes changes", async () => {
    const { log, holding } = newTenant(site);
    const summary = { summary: { value: "about the secret", upTo: 2 } };
    await expectError(log().commit({ values: summary }), "invalid_request", "0 entries");
    const { version } = await log().commit({ entries: ["a", "secret", "c"], values: summary });
    const popped = await log().splice({ ifVersion: version, from: 2 });
    expect((await log().snapshot()).values).toMatchObject(summary);
    await log().splice({ ifVersion: popped.version, from: 1 });
    expect(await holding("secret")).toEqual([]);
  });

  it("says when a lease has lapsed", async () => {
    const { log } = newTenant(site);
    await log().commit({ values: { long: { value: 1, leaseMs: 600_000 }, short: { value: 1, leaseMs: 1 } } });
    const lapses = async () =>
      expect((await log().snapshot()).values).toMatchObject({ long: { lapsed: false }, short: { lapsed: true } });
    await vi.waitFor(lapses, { timeout: 10_000, interval: 200 });
  });

  it("reads the journal from any position, and takes it out of the bucket once it is cleared", async () => {
    const { log, holding } = newTenant(site);
    const events = numbered(41).map((event) => ({ ...event, type: "delta" }));
    for (const append of [events.slice(0, 40), events.slice(40)]) await log().commit({ space, journal: { append } });
    expect((await log().snapshot({ journalFrom: 38 })).journal).toEqual({ events: events.slice(38), count: 41 });
    expect((await log().snapshot()).journal).toEqual({ events: [], count: 41 });
    await log().commit({ space, entries: ["a1"], journal: { clear: true, append: ["next"] } });
    expect((await log().snapshot({ journalFrom: 0 })).journal).toEqual({ events: ["next"], count: 1 });
    await vi.waitFor(async () => expect(await holding("delta")).toEqual([]), { timeout: 10_000 });
  });

  it("erases an ended run's events with the entry that repeats them, and spares a live run's", async () => {
    const { log, holding } = newTenant(site);
    const lease = { value: 1, leaseMs: 60_000 };
    const run = await log().commit({ space, entries: ["a", "b"], values: { lease }, journal: { append: ["secret"] } });
    await log().splice({ ifVersion: run.version, from: 1 });
    expect((await log().snapshot()).journal.count).toBe(1);
    const { version } = await log().commit({ space, entries: ["secret"], values: { lease: null } });
    await log().splice({ ifVersion: version, from: 1 });
    expect(await holding("secret")).toEqual([]);
  });

  it("can refuse an id that was removed or lies in a branch, unless it replaces that entry", async () => {
    const { log } = newTenant(site);
    const all = await log().append([{ id: "a" }, { id: "kept" }, { id: "gone" }]);
    const popped = await log().splice({ ifVersion: all.version, from: 2 });
    const { version } = await log().splice({ ifVersion: popped.version, from: 1, keep: true });
    for (const id of ["kept", "gone"]) {
      const refused = log().commit({ entries: [{ id: "new" }, { id }], refuseRemoved: true });
      await expect(refused).rejects.toMatchObject({ code: "entry_removed", fields: { id } });
    }
    await log().commit({ ifVersion: version, from: 0, entries: [{ id: "a" }, { id: "new" }], refuseRemoved: true });
    expect(idsOf((await log().read()).entries)).toEqual(["a", "new"]);
  });

  it("refuses what it cannot store, and stores nothing of it", async () => {
    const { log, keys } = newTenant(site);
    const many = Object.fromEntries(numbered(33).map(({ id }) => [id, { value: 1 }]));
    await expectError(log().commit({ values: many }), "invalid_request", "32 values");
    await expectError(log().commit({ values: { "a,b": { value: 1 } } }), "invalid_request", "name");
    await expectError(log().commit({ values: { a: { value: undefined } } }), "invalid_entry");
    await expectError(log().raw.commit({ values: { a: { value: "{" } } }), "invalid_entry");
    await expectError(log().commit({ journal: { append: [1] } }), "invalid_request", "haversack");
    await expectError(log().commit({ from: 0 }), "precondition_required");
    await expectError(log().snapshot({ values: ["a,b"] }), "invalid_request", "name");
    expect(await keys()).toEqual([]);
  });

  it("deletes a log only at the version that was asked for", async () => {
    const { log } = newTenant(site);
    const old = await log().append(["a"]);
    const { version } = await log().append(["b"]);
    await expectError(log().delete({ ifVersion: old.version }), "precondition_failed");
    expect((await log().read()).entries).toEqual(["a", "b"]);
    expect(await log().delete({ ifVersion: version })).toBe(true);
    await expectError(log().delete({ ifVersion: version }), "precondition_failed");
    expect(await log().delete({ ifVersion: EMPTY_VERSION })).toBe(false);
  });
}
