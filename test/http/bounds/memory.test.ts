import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { jsonPieces } from "../../../functions/http/json-pieces.ts";
import { MemoryBudget } from "../../../functions/memory.ts";
import { createCache } from "../../../src/bucket/cache.ts";
import { toBytes, toText } from "../../../src/contract/bytes.ts";
import { gather } from "../../../src/wire/streams.ts";
import { service, verdict } from "../../support/service.ts";

const MiB = 1024 * 1024;

beforeEach(
  () => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval", "Date"] }),
);
afterEach(() => void vi.useRealTimers());

/** Moves the clock until the work is done. */
async function inTime<T>(work: Promise<T>) {
  let isDone = false;
  void Promise.allSettled([work]).then(() => {
    isDone = true;
  });
  while (!isDone) await vi.advanceTimersByTimeAsync(100);
  return work;
}

test("requests that grow side by side all end, and all but the largest keep within the budget", async () => {
  const requests = fc.array(fc.array(fc.integer({ min: 3, max: 40 }), { minLength: 1, maxLength: 4 }), {
    maxLength: 12,
  });
  const property = fc.asyncProperty(requests, async (plans) => {
    const budget = new MemoryBudget(createCache());
    const held = plans.map(() => 0);
    const running = plans.map(async (sizes, index) => {
      const share = budget.open(32 * MiB);
      for (const size of sizes) {
        await share.hold(size * MiB);
        held[index] += size;
        expect(held.reduce((sum, each) => sum + each) - Math.max(...held)).toBeLessThanOrEqual(32);
        await new Promise((resolve) => setTimeout(resolve, size));
      }
      held[index] = 0;
      share.close();
    });
    await inTime(Promise.all(running));
    expect(vi.getTimerCount()).toBe(0);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test("the cache gives up contents while much is held, and keeps its notes", async () => {
  const cache = createCache();
  const section = cache.section<string>("any");
  section.set("note", "kept");
  section.set("content", "dropped", MiB);
  await new MemoryBudget(cache).open(32 * MiB).hold(96 * MiB);
  expect([section.get("note"), section.get("content")]).toEqual(["kept", undefined]);
});

test("a request that finds no room gets 503 and Retry-After, small ones pass, and a stalled sender is dropped", async () => {
  const { ask, logs } = service({ limits: { heldBytes: MiB } });
  const append = (body: BodyInit) => ask("POST", "/v1/sessions/s/history", { body });
  /** Returns once the body is being read, since checking a token takes real time that the clock must not outrun. */
  async function arriving(bytes: Uint8Array, isWhole: boolean) {
    let isRead = false;
    const source = {
      pull(controller) {
        if (!isRead) controller.enqueue(bytes);
        else if (isWhole) controller.close();
        isRead = true;
      },
    };
    const answer = append(new ReadableStream(source, { highWaterMark: 0 }));
    while (!isRead) await setImmediate();
    await setImmediate();
    return { answer };
  }
  const { answer: stalled } = await arriving(new Uint8Array(4 * MiB), false);
  const large = JSON.stringify("x".repeat(MiB));
  const refused = await inTime((await arriving(toBytes(large), true)).answer);
  expect([await verdict(refused), refused.headers.get("Retry-After")]).toEqual(["503 unavailable", "1"]);
  expect(await verdict(append('"small"'))).toBe("200");
  expect(await (await inTime(stalled)).json()).toMatchObject({ detail: expect.stringContaining("stopped arriving") });
  expect(await (await append(large)).json()).toMatchObject({ count: 2 });

  // Nobody reads the answer to a HEAD, and its request ends all the same.
  await ask("HEAD", "/v1/sessions/s/history");
  await vi.waitUntil(() => logs.some(({ method }) => method === "HEAD"));
});

test("an answer that is sent in pieces is the same JSON", async () => {
  const long = (unit: string, lead = "") => lead + unit.repeat(70_000);
  const lines = Array.from({ length: 9000 }, (_, line) => ({ line, text: "some text", gone: undefined }));
  const value = {
    a: long("😀"),
    b: [long("😀", "x"), undefined, null],
    c: undefined,
    '"': long('\u0001"\ud83d'),
    lines,
  };
  const odd = { d: long("\udc00") };
  for (const each of [value, odd]) {
    expect(toText(await gather(jsonPieces(each))) === toText(toBytes(JSON.stringify(each)))).toBe(true);
  }
});
