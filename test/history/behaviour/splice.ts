import { expect, it } from "vitest";
import { expectError, idsOf, newTenant, numbered } from "../../support/sessions.ts";
import type { Site } from "../../support/ways.ts";

export function spliceBehaviour(site: Site) {
  it("regenerates, pops, inserts and clears", async () => {
    const { log } = newTenant(site);
    let { version } = await log().append(["u1", "a1"]);
    const steps = [
      [{ from: 1, entries: ["a2"], erase: false }, ["u1", "a2"]],
      [{ from: 0, remove: 0, entries: ["system"] }, ["system", "u1", "a2"]],
      [{ from: 2, erase: false }, ["system", "u1"]],
      [{ from: 0 }, []],
    ] as const;
    for (const [splice, expected] of steps) {
      const commit = await log().splice({ ...splice, ifVersion: version });
      expect(commit).toMatchObject({ first: splice.from, count: expected.length });
      expect(commit.version).not.toBe(version);
      expect(await log().read()).toMatchObject({ entries: expected, version: commit.version });
      version = commit.version;
    }
  });

  it.each([
    ["in a chunk", 10],
    ["in the tail", 100],
  ])("leaves redacted text %s in no object", async (_, position) => {
    const { log, holding } = newTenant(site);
    const all = numbered(101).with(position, { id: "secret", text: "card 4111-1111" });
    const writer = log();
    await writer.append(all.slice(0, 100));
    await writer.append(all.slice(100));
    for (const id of ["x", "y", "z"]) await writer.append([{ id }]);
    expect(await holding("4111-1111")).not.toEqual([]);

    const redacted = { id: "secret", text: "[redacted]" };
    await log().splice({
      ifVersion: (await log().read({ last: 0 })).version,
      from: position,
      remove: 1,
      entries: [redacted],
    });
    expect(await holding("4111-1111")).toEqual([]);
    await writer.append([{ id: "later" }]);
    expect((await log().read({ limit: 101 })).entries).toEqual(all.with(position, redacted));
    expect(await holding("4111-1111")).toEqual([]);
  });

  it("refuses an old version and positions past the end, and changes nothing", async () => {
    const { log } = newTenant(site);
    const old = await log().append([{ id: "a" }]);
    const { version } = await log().append([{ id: "b" }]);
    await expectError(log().splice({ ifVersion: old.version, from: 0 }), "precondition_failed");
    await expectError(log().splice({ ifVersion: version, from: 1, remove: 2 }), "invalid_request", "2 entries");
    await expectError(log().splice({ ifVersion: version, from: 3 }), "invalid_request", "2 entries");
    await expectError(log().splice({ from: 0 } as never), "precondition_required");
    expect(idsOf((await log().read()).entries)).toEqual(["a", "b"]);
  });

  it("applies a repeated splice once", async () => {
    const { log } = newTenant(site);
    const { version } = await log().append(["a", "b", "c"]);
    const pop = { ifVersion: version, from: 2, idempotencyKey: "pop" };
    const commit = await log().splice(pop);
    expect(await log().splice(pop)).toEqual(commit);
    expect((await log().read()).entries).toEqual(["a", "b"]);
  });
}
