import { describe, expect, it } from "vitest";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { createStore } from "../../src/store.ts";
import { deployment } from "../support/deployment.ts";
import { expectError } from "../support/sessions.ts";

/** Replicas whose clocks are off by `skew`, on a store that has the true time. */
async function replicas() {
  const site = await deployment();
  function at(skew: number, bucket = site.memory) {
    const clock = { ...site.clock, now: () => site.clock.now() + skew };
    return createStore({ bucket, clock }).user({ tenant: "t", user: "u" }).session("s").history();
  }
  return { ...site, at };
}

describe.each([-30_000, 30_000])(
  "with the writers' clocks off by %i ms, and another's as far the other way",
  (skew) => {
    it.each(["one instance", "many"])(
      "a repeat after 128 keys from %s is not stored twice, and a new write is",
      async (who) => {
        const { at, clock } = await replicas();
        const writer = at(skew);
        await writer.append(["a"], { idempotencyKey: "k" });
        for (let index = 0; index < 128; index++) {
          clock.advance(100);
          await (who === "many" ? at(skew) : writer).append([index], { idempotencyKey: `other ${index}` });
        }
        await expectError(at(-skew).append(["a"], { idempotencyKey: "k", retryAge: 12_800 }), "outcome_unknown");
        expect(await at(-skew).append(["b"], { idempotencyKey: "new", retryAge: 1_000 })).toMatchObject({ count: 130 });
      },
    );

    it("a repeat does not bring back what went with a delete whose tombstone was slow to land", async () => {
      const { at, clock, memory } = await replicas();
      await at(skew).append(["old"]);
      const slow = intercept(memory, async (call, send) => {
        if (call.method === "put" && call.keys[0].endsWith("head.jsonl")) clock.advance(100_000);
        return send();
      });
      await at(skew, slow).delete();
      await expectError(at(-skew).append(["a"], { idempotencyKey: "k", retryAge: 5_000 }), "outcome_unknown");
      await at(skew).append(["new life"]);
      await expectError(at(-skew).append(["a"], { idempotencyKey: "k", retryAge: 5_000 }), "outcome_unknown");
      clock.advance(10_000);
      expect(await at(-skew).append(["b"], { idempotencyKey: "later", retryAge: 1_000 })).toMatchObject({ count: 2 });
    });

    it("a lease lapses no sooner than its time, though others keep committing, and few polls ask the store's clock", async () => {
      const { at, clock, memory } = await replicas();
      let probes = 0;
      const counting = intercept(memory, (call, send) => {
        probes += Number(call.method === "put" && call.keys[0].startsWith("probe/"));
        return send();
      });
      const [viewer, judge] = [at(0), at(-skew, counting)];
      await at(skew).commit({ values: { lease: { value: 1, leaseMs: 15_000 } } });
      let waited = 0;
      for (; !(await judge.snapshot({ last: 0 })).values.lease.lapsed; waited += 500) {
        await viewer.commit({ values: { viewer: { value: waited } } });
        clock.advance(500);
      }
      expect(waited).toBeGreaterThanOrEqual(15_000);
      // A judge whose clock is slow waits until it too shows the end.
      expect(waited).toBeLessThanOrEqual(16_000 + Math.max(2 * skew, 0));
      expect(probes).toBeLessThanOrEqual(4);
    });
  },
);
