import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import type { Tenant, User } from "../../src/contract/store.ts";
import { createStore } from "../../src/store.ts";
import { meter } from "../support/meter.ts";
import { service } from "../support/service.ts";
import { numbered } from "../support/sessions.ts";

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"] }));
afterEach(() => void vi.useRealTimers());
const pass = (milliseconds: number) => vi.setSystemTime(Date.now() + milliseconds);

const ids = { tenant: "acme", user: "ann" };

const POLICIES: Record<string, (tenant: Tenant) => Promise<unknown>> = {
  "a quota": (tenant) => tenant.setPolicy({ quotaBytes: 1e9 }),
  "a suspension that was lifted": (tenant) =>
    tenant.setPolicy({ suspended: true }).then(() => tenant.setPolicy({ suspended: false })),
  revocations: (tenant) => Promise.all([tenant.revoke(), tenant.revoke({ user: "bob" })]),
};

/** The round trips of a turn's read, opening and closing, on a Worker's six connections, in each state of an instance. */
async function costs(way: string, ring: number, entries: number, setUp?: (tenant: Tenant) => Promise<unknown>) {
  const memory = memoryBucket();
  const { bucket, waitUntil, measure, settle } = meter(memory);
  const library = () => createStore({ bucket, ring, waitUntil });
  function instance(): User {
    if (way === "library") return library().user(ids);
    const { app, client } = service({ store: bucket, ring });
    return client({}, { fetch: async (url, init) => app.request(url, init, {}, { waitUntil }) });
  }
  for (const id of ["first", "second"])
    for (const entry of numbered(entries)) await library().user(ids).session(id).history().append([entry]);
  await setUp?.(library().tenant("acme"));
  await settle();

  const user = instance();
  async function turn(id: string, pause: number) {
    pass(pause);
    const [log, space] = [user.session(id, { pin: {} }).history(), "haversack"] as const;
    const read = await measure(() => log.snapshot({ space }));
    const open = await measure(() =>
      log.commit({ space, entries: [1], values: { lease: { value: 1, leaseMs: 9000 } } }),
    );
    pass(5_000);
    const ifValues = { lease: open.result.valueVersion };
    const close = await measure(() => log.commit({ space, entries: [2], ifValues, values: { lease: null } }));
    return [read, open, close].map(({ roundTrips }) => roundTrips);
  }
  return {
    newInstance: await turn("first", 60_000),
    warm: await turn("first", 5_000),
    renewing: await turn("first", 30_000),
    afterIdling: await turn("first", 120_000),
    coldSession: await turn("second", 60_000),
  };
}

describe.each(
  ["library", "HTTP"].flatMap((way) => [1, 4].flatMap((ring) => [10, 100].map((entries) => ({ way, ring, entries })))),
)("a turn through the $way, with $ring slots and $entries entries", ({ way, ring, entries }) => {
  // A thread of 100 entries has a chunk, which is a second read.
  const cold = [entries === 10 ? 1 : 2, 1, 1];
  const usual = { newInstance: cold, warm: [1, 1, 1], renewing: [1, 1, 1], afterIdling: [1, 1, 1], coldSession: cold };

  test("takes one round trip for each step, and one more for a cold chunk", async () => {
    expect(await costs(way, ring, entries)).toEqual(usual);
  });

  test.each(Object.keys(POLICIES))("takes the same with %s", async (name) => {
    // The one exception: on R2 an isolate's very first read has no connection left for a policy that it must know.
    const isFull = way === "HTTP" && ring === 4 && name === "revocations";
    const expected = isFull ? { ...usual, newInstance: [2, 1, 1] } : usual;
    expect(await costs(way, ring, entries, POLICIES[name])).toEqual(expected);
  });
});

test("one read a minute covers every tenant that is not restricted", async () => {
  const { bucket, waitUntil, measure } = meter();
  const store = createStore({ bucket, waitUntil });
  const append = (tenant: string) => store.user({ tenant, user: "u" }).session("s").history().append([1]);
  const tenants = Array.from({ length: 20 }, (_, n) => `t${n}`);
  await append("first");
  for (const tenant of tenants) await store.tenant(tenant).setPolicy({ quotaBytes: 1e9 });
  pass(60_000);
  const keys: string[] = [];
  for (const method of ["get", "getIfChanged"]) {
    const read = bucket[method];
    bucket[method] = (key, ...rest) => keys.push(key) && read(key, ...rest);
  }
  await measure(async () => {
    for (const tenant of tenants) await append(tenant);
  });
  expect(keys.filter((key) => !key.startsWith("tenants/"))).toEqual(["haversack.json"]);
});

test("appends that meet on a new instance still share their commits", async () => {
  const { bucket, measure } = meter();
  await service({ store: bucket }).client().session("s").history().append([0]);
  const history = service({ store: bucket }).client().session("s").history();
  const { byKind } = await measure(() => Promise.all(numbered(32).map((entry) => history.append([entry]))));
  expect([(await history.read()).count, byKind.put < 16]).toEqual([33, true]);
});
