import { expect, it } from "vitest";
import { expectError, idsOf, newTenant, numbered } from "../../support/sessions.ts";
import type { Site } from "../../support/ways.ts";

export function appendBehaviour(site: Site) {
  it("reads an unknown log as empty, and creates nothing", async () => {
    const { log, keys } = newTenant(site);
    expect(await log().read()).toEqual({ entries: [], first: 0, count: 0, version: "0" });
    expect(await log().stat()).toBeNull();
    expect(await log().append([])).toEqual({ first: 0, count: 0, version: "0" });
    expect(await log().delete()).toBe(false);
    expect(await keys()).toEqual([]);
  });

  it("gives entries back byte for byte", async () => {
    const { log } = newTenant(site);
    const lines = [
      '{"z":1.0,"2":0,"a":"\\u0000"}',
      '{ "spaced" : [1e3, -0] }',
      '"\\ud83d é 😀 \u2028"',
      "12345678901234567890123",
      "null",
      "[1,2]",
    ];
    await log().raw.append(lines);
    expect((await log().raw.read()).entries).toEqual(lines);
  });

  it("takes only the white space between tokens from JSON that spans lines", async () => {
    const { log } = newTenant(site);
    await log().raw.append(['{\r\n  "a b": "c  \\" d\\\\",\n\t"n": 1.50\n}']);
    expect((await log().raw.read()).entries).toEqual(['{"a b":"c  \\" d\\\\","n":1.50}']);
  });

  it("reads all, the last N and any range, across chunks and the tail", async () => {
    const { log } = newTenant(site);
    const all = numbered(400);
    const writer = log();
    for (let from = 0; from < all.length; from += 25) {
      expect(await writer.append(all.slice(from, from + 25))).toMatchObject({ first: from, count: from + 25 });
    }
    expect((await log().read()).entries).toEqual(all);
    expect(await log().read({ last: 50 })).toMatchObject({ entries: all.slice(350), first: 350, count: 400 });
    expect(await log().read({ from: 49, limit: 202 })).toMatchObject({ entries: all.slice(49, 251), first: 49 });
    expect((await log().read({ last: 0 })).entries).toEqual([]);
    expect((await log().read({ last: 1000 })).entries).toHaveLength(400);
    expect(await log().read({ from: 500 })).toMatchObject({ entries: [], first: 400, count: 400 });
  });

  it("keeps each writer's order when two replicas append at once", async () => {
    const { log } = newTenant(site);
    const mine = (writer: string) => Array.from({ length: 20 }, (_, index) => `${writer}${index}`);
    await Promise.all(
      ["a", "b"].map(async (writer) => {
        const history = log();
        for (const entry of mine(writer)) await history.append([entry]);
      }),
    );
    const entries = (await log().read()).entries as string[];
    expect(entries).toHaveLength(40);
    for (const writer of ["a", "b"]) expect(entries.filter((entry) => entry[0] === writer)).toEqual(mine(writer));
  });

  it("stores a repeated key once with the same answer, and refuses it with another body", async () => {
    const { log } = newTenant(site);
    const first = await log().append(["a"], { idempotencyKey: "k", ifVersion: "0" });
    await log().append(["b"]);
    expect(await log().append(["a"], { idempotencyKey: "k", ifVersion: "0" })).toEqual(first);
    await expectError(log().append(["other"], { idempotencyKey: "k" }), "idempotency_mismatch");
    expect((await log().read()).entries).toEqual(["a", "b"]);
  });

  it("appends under a version only while it is current, also from a replica with an old head", async () => {
    const { log } = newTenant(site);
    const stale = log();
    const one = await stale.append(["a"]);
    const two = await log().append(["b"], { ifVersion: one.version });
    await expectError(stale.append(["c"], { ifVersion: one.version }), "precondition_failed");
    const three = await log().append(["d"], { ifVersion: two.version });
    await stale.append(["e"], { ifVersion: three.version });
    expect((await log().read()).entries).toEqual(["a", "b", "d", "e"]);
  });

  it("keeps a 3 MiB entry whole, as a log's first, and refuses one over the limit", async () => {
    const { log } = newTenant(site);
    const large = { result: "é".repeat(1.5 * 1024 * 1024) };
    await log().append([large], { ifVersion: "0" });
    await expectError(log().append(["ok", "é".repeat(4 * 1024 * 1024)]), "limit_exceeded", "entryBytes");
    const { entries } = await log().read();
    expect(entries.length === 1 && JSON.stringify(entries[0]) === JSON.stringify(large)).toBe(true);
  });

  it("refuses bad entries, names the one at fault, and stores nothing", async () => {
    const { log, keys } = newTenant(site);
    for (const bad of ['{"n":NaN}', '{"a":1}\n{"b":2}', "", '"\ud800"']) {
      await expect(log().raw.append(["1", bad])).rejects.toMatchObject({ code: "invalid_entry", fields: { line: 2 } });
    }
    await expectError(log().append([1, undefined]), "invalid_entry", "Entry 2");
    await expectError(log().append([1n]), "invalid_entry", "BigInt");
    await expectError(log().raw.append([`${"[".repeat(257)}${"]".repeat(257)}`]), "invalid_request", "jsonDepth");
    await expectError(log().read({ last: -1 }), "invalid_request", "last");
    await expectError(log().read({ last: 1, from: 0 }), "invalid_request", "either");
    expect(await keys()).toEqual([]);
  });

  it("uses a custom serialiser and parser, and refuses one that yields two lines", async () => {
    const { session } = newTenant(site);
    const dates = {
      serialize: (date: Date) => String(date.getTime()),
      parse: (line: string) => new Date(Number(line)),
    };
    await session()
      .history("main", dates)
      .append([new Date(5)]);
    expect((await session().history("main", dates).read()).entries).toEqual([new Date(5)]);
    const pretty = { serialize: (value: unknown) => JSON.stringify(value, null, 2), parse: JSON.parse };
    await expectError(
      session()
        .history("main", pretty)
        .append([{ a: 1 }]),
      "invalid_entry",
      "more than one line",
    );
  });

  it("lists logs by their original names, and deletes one alone", async () => {
    const { session, log, holding } = newTenant(site);
    const names = ["Sub/Agent é", "main", "x".repeat(256)];
    for (const name of names) await log(name).append([{ id: "a" }]);
    const doomed = log("Sub/Agent é");
    await doomed.append(numbered(80).map((entry) => ({ ...entry, mark: "gone soon" })));
    const first = await session().logs({ limit: 2 });
    const second = await session().logs({ cursor: first.cursor });
    expect([...first.logs, ...second.logs].map(({ name }) => name).sort()).toEqual(names);

    expect(await log("Sub/Agent é").delete()).toBe(true);
    expect(await holding("gone soon")).toEqual([]);
    expect((await session().logs()).logs.map(({ name }) => name).sort()).toEqual(names.slice(1));
    await doomed.append([{ id: "again" }]);
    expect(idsOf((await log("Sub/Agent é").read()).entries)).toEqual(["again"]);
  });
}
