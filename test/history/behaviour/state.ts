import { expect, it } from "vitest";
import { hasCode } from "../../../src/contract/errors.ts";
import { expectError, newTenant } from "../../support/sessions.ts";
import type { Site } from "../../support/ways.ts";

export function stateBehaviour(site: Site) {
  it("compares and swaps, and never gives a version out twice", async () => {
    const { session } = newTenant(site);
    const state = () => session().state("agent");
    expect(await state().get()).toBeNull();
    const one = await state().put({ step: 1 }, { ifAbsent: true });
    await expectError(state().put({ step: 0 }, { ifAbsent: true }), "precondition_failed");
    const two = await state().put({ step: 1 }, { ifVersion: one.version });
    await expectError(state().put({ step: 9 }, { ifVersion: one.version }), "precondition_failed");
    await expectError(state().delete({ ifVersion: one.version }), "precondition_failed");
    expect(await state().get()).toEqual({ value: { step: 1 }, version: two.version });

    expect(await state().delete({ ifVersion: two.version })).toBe(true);
    const three = await state().put(null, { ifAbsent: true });
    expect(await state().get()).toEqual({ value: null, version: three.version });
    expect(new Set([one.version, two.version, three.version]).size).toBe(3);
  });

  it("loses no update when replicas race", async () => {
    const { session } = newTenant(site);
    await session().state("count").put(0);
    async function increment(): Promise<unknown> {
      const state = session().state<number>("count");
      const { value, version } = (await state.get()) ?? expect.unreachable();
      return state
        .put(value + 1, { ifVersion: version })
        .catch((error) => (hasCode(error, "precondition_failed") ? increment() : Promise.reject(error)));
    }
    await Promise.all(Array.from({ length: 6 }, increment));
    expect(await session().state("count").get()).toMatchObject({ value: 6 });
  });

  it("keeps a large document byte for byte, lists names, and leaves nothing of a deleted one", async () => {
    const { session, holding } = newTenant(site);
    const large = `{"n":1.0,"text":"private ${"x".repeat(400_000)}"}`;
    await session().state("Large/one").raw.put('"private draft"');
    await session().state("Large/one").raw.put(large);
    await session().state("small").put([]);
    expect((await session().state("Large/one").raw.get())?.value === large).toBe(true);
    expect(await session().states()).toEqual({ names: ["Large/one", "small"] });

    expect(await session().state("Large/one").delete()).toBe(true);
    expect(await session().state("Large/one").delete()).toBe(false);
    expect(await session().states()).toEqual({ names: ["small"] });
    expect(await holding("private")).toEqual([]);
  });
}
