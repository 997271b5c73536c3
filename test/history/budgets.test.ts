import { describe, expect, it } from "vitest";
import { deployment } from "../support/deployment.ts";
import { contentsOf, idsOf, numbered } from "../support/sessions.ts";

const jsonl = (entries: unknown[]) => entries.map((entry) => JSON.stringify(entry)).join("\n");

describe.each([
  { ring: 1, cold: 2, loadRequests: 12 },
  { ring: 4, cold: 2, loadRequests: 15 },
  { ring: 6, cold: 3, loadRequests: 17 },
])("with $ring ring slots", ({ ring, cold, loadRequests }) => {
  it("1,000 single appends keep to the budgets for round trips and bytes, and so do reads at every length", async () => {
    const { session, measure, memory, clock } = await deployment({ ring });
    const warm = session().history();
    const total = { roundTrips: 0, bytesUp: 0 };
    for (const [index, entry] of numbered(1000).entries()) {
      clock.advance(500);
      const cost = await measure(() => warm.append([entry], { idempotencyKey: `key-${index}` }));
      total.roundTrips += cost.roundTrips;
      total.bytesUp += cost.bytesUp;
      if (index % 37 > 0) continue;
      expect((await measure(() => warm.read())).roundTrips).toBe(1);
      const last = await measure(() => session().history().read({ last: 50 }));
      expect(last.roundTrips).toBeLessThanOrEqual(cold);
      expect(last.bytesDown).toBeLessThan(70_000 + ring * 42_000);
    }
    expect(total.roundTrips / 1000).toBeLessThanOrEqual(1.1);
    expect(total.bytesUp).toBeLessThanOrEqual(30e6);
    expect([...(await contentsOf(memory)).values()].join("").length).toBeLessThanOrEqual(1.5e6);

    const load = await measure(() => session().history().read());
    expect(load.result.entries).toEqual(numbered(1000));
    expect(load.roundTrips).toBeLessThanOrEqual(cold + 1);
    expect(load.requests).toBeLessThanOrEqual(loadRequests);
  });

  it("a cold append reads once, however long ago the last was; after a load it is one round trip", async () => {
    const { session, measure, clock } = await deployment({ ring });
    const [a, b] = [session().history(), session().history()];
    await a.append(numbered(500));
    for (const pause of [0, 60_000]) {
      clock.advance(pause);
      expect((await measure(() => session().history().append([1]))).roundTrips).toBe(cold);
      for (const replica of [a, b, a]) {
        clock.advance(pause);
        await replica.read({ last: 1 });
        expect((await measure(() => replica.append([2]))).roundTrips).toBe(1);
      }
    }
  });

  it.each([10, 200])(
    "a cold load of %i entries and an append take a plain GET and PUT, and one read more for chunks",
    async (count) => {
      const { session, measure, clock } = await deployment({ ring });
      const warm = session().history();
      for (const entry of numbered(count)) await warm.append([entry]);
      for (const pause of [0, 60_000]) {
        clock.advance(pause);
        const history = session().history();
        const load = await measure(() => history.read());
        expect(load.roundTrips).toBe(cold - Number(count === 10));
        expect((await measure(() => history.append([1]))).roundTrips).toBe(1);
      }
    },
  );

  it("values ride along: one wave for a poll, one PUT for a renewal, and a large value is sent once", async () => {
    const { session, measure, clock } = await deployment({ ring });
    const history = session().history();
    const [space, lease] = ["haversack", { value: 1, leaseMs: 15_000 }] as const;
    let { valueVersion } = await history.commit({ space, values: { lease, extras: { value: "x".repeat(1e6) } } });
    let puts = 0;
    for (let renewal = 0; renewal < 100; renewal++) {
      clock.advance(5_000);
      const change = { space, ifValues: { lease: valueVersion }, values: { lease }, journal: { append: numbered(2) } };
      const cost = await measure(() => history.commit(change));
      ({ valueVersion } = cost.result);
      puts += cost.byKind.put;
      expect([cost.roundTrips <= 2, cost.bytesUp < 150_000]).toEqual([true, true]);
      const poll = await measure(() => history.snapshot({ space, last: 0, values: ["lease"] }));
      expect([poll.roundTrips, poll.bytesDown, poll.requests <= 2]).toEqual([1, 0, true]);
    }
    // Every ninth seals the journal, and some of those merge its chunks.
    expect(puts).toBeLessThanOrEqual(116);
  });

  it("a head stays small with 500 branches, and a switch does not send a long branch again", async () => {
    const { session, measure, memory } = await deployment({ ring });
    const history = session().history();
    let { version, branch } = await history.append(numbered(5000));
    ({ version, branch } = await history.splice({ ifVersion: version, from: 1, keep: true, entries: ["short"] }));
    for (const entry of numbered(500, { from: 5000 }))
      ({ version } = await history.splice({ ifVersion: version, from: 1, keep: true, entries: [entry] }));
    const heads = [...(await contentsOf(memory))].filter(([key]) => key.includes("/head"));
    expect(Math.max(...heads.map(([, body]) => body.length))).toBeLessThan(50_000);
    const cost = await measure(() => session().history().switchBranch(branch));
    expect([cost.result.count, cost.bytesUp < 2.5e6]).toEqual([5000, true]);
  });

  it("the last 50 of 100,000 entries cost what those of 1,000 do, and a splice costs only the chunks it touches", async () => {
    const { session, measure } = await deployment({ ring });
    const costs = [];
    for (const count of [1000, 100_000]) {
      const history = () => session(`s${count}`).history();
      const { version } = await history().import(jsonl(numbered(count, { bytes: 256 })));
      const last = await measure(() => history().read({ last: 50 }));
      expect(idsOf(last.result.entries)).toEqual(idsOf(numbered(50, { from: count - 50 })));
      const splice = await measure(() => history().splice({ ifVersion: version, from: count / 2, remove: 1 }));
      expect(Math.max(splice.bytesUp, splice.bytesDown)).toBeLessThan(2.2e6);
      costs.push(last);
    }
    const [short, long] = costs;
    expect([long?.roundTrips, long?.requests]).toEqual([short?.roundTrips, short?.requests]);
    expect(long?.bytesDown).toBeLessThan((short?.bytesDown ?? 0) + 4096);
  });

  it("a merge costs no more than a load and an append", async () => {
    const { session, measure } = await deployment({ ring });
    await session().history().append(numbered(1000));
    const [loader, merger] = [session().history(), session().history()];
    const turn = await measure(() => loader.read().then(() => loader.append([{ id: "a" }])));
    const merge = await measure(() => merger.merge([...numbered(1000), { id: "b" }]));
    expect(merge.result.count).toBe(1002);
    expect(merge.roundTrips).toBeLessThanOrEqual(turn.roundTrips);
    expect(merge.requests).toBeLessThanOrEqual(turn.requests);
    expect((await measure(() => merger.merge([...numbered(1000), { id: "c" }]))).roundTrips).toBe(1);
  });

  it("eight writers in one instance share their commits", async () => {
    const { session, measure } = await deployment({ ring });
    const history = session().history();
    const { byKind } = await measure(() => writeAtOnce(() => history));
    expect(byKind.put).toBeLessThanOrEqual(30);
    expectEachInOrder((await history.read()).entries);
  });

  it("eight writers on separate instances store each entry once", async () => {
    const { session } = await deployment({ ring });
    await writeAtOnce(() => session().history());
    expectEachInOrder((await session().history().read()).entries);
  });

  it("orders entries by commit when the clock stands still or runs backwards", async () => {
    const { session, clock } = await deployment({ ring });
    for (const [entry, step] of [0, 0, -5_000, -3600_000, 0].entries()) {
      clock.advance(step);
      await session().history().append([entry]);
    }
    expect((await session().history().read()).entries).toEqual([0, 1, 2, 3, 4]);
  });
});

it("only a new log in a session that exists pays a LIST for each call, to tell it from one that has lost its head", async () => {
  const { session, measure, clock } = await deployment({ ring: 4 });
  const open = session();
  const turn = (log: string) =>
    measure(() =>
      open
        .history(log)
        .read()
        .then(() => open.history(log).append([1])),
    );
  const first = await turn("main");
  clock.advance(60_000);
  expect([first.byKind.list ?? 0, (await turn("side")).byKind.list]).toEqual([0, 2]);
});

const WRITERS = Array.from({ length: 8 }, (_, writer) =>
  Array.from({ length: 25 }, (_, index) => `${writer} ${index}`),
);

function writeAtOnce(open: () => { append(entries: string[]): Promise<unknown> }) {
  return Promise.all(
    WRITERS.map(async (entries) => {
      const history = open();
      for (const entry of entries) await history.append([entry]);
    }),
  );
}

function expectEachInOrder(stored: unknown[]) {
  expect(stored).toHaveLength(200);
  for (const entries of WRITERS) expect(stored.filter((entry) => entries.includes(entry as string))).toEqual(entries);
}
