import { beforeAll, expect, it } from "vitest";
import { seeded } from "../../simulation/rig/random.ts";
import { idsOf } from "../../support/sessions.ts";
import { everyPage, indexed, LATER } from "./site.ts";

const random = seeded(1);
const words = Array.from({ length: 400 }, () => random.nonce().slice(0, random.between(2, 9)));
const texts = Array.from({ length: 97 }, () => Array.from({ length: 250 }, () => random.pick(words)).join(" "));

/** About 16 KB of text, as in a customer-service thread. */
const filler = (index: number) =>
  Array.from({ length: 10 }, (_, turn) => ({ role: "assistant", content: texts[(index + turn * 7) % texts.length] }));

let site: Awaited<ReturnType<typeof indexed>>;
beforeAll(async () => {
  site = await indexed(500, { filler, ring: 4 });
}, 120_000);

it("the sidebar's first page takes a cold instance at most 6 requests in 3 round trips, and downloads no text", async () => {
  const { requests, roundTrips, bytesDown, result } = await site.measure(() => site.user().sessions());
  expect(idsOf(result.sessions)).toEqual(Array.from({ length: 50 }, (_, age) => `s${499 - age}`));
  expect(requests).toBeLessThanOrEqual(6);
  expect(roundTrips).toBeLessThanOrEqual(3);
  expect(bytesDown).toBeLessThan(64 * 1024);
});

it("a filter among 500 takes at most 10 requests", async () => {
  const { requests, result } = await site.measure(() => site.user().sessions({ where: { pinned: true } }));
  expect([idsOf(result.sessions), result.cursor]).toEqual([["s250", "s0"], undefined]);
  expect(requests).toBeLessThanOrEqual(10);
});

it("a rare word in 500 takes at most 25 requests in 4 round trips", async () => {
  const { requests, roundTrips, result } = await site.measure(() => site.user().search({ text: "secret-0-" }));
  expect([result.matches.map(({ session }) => session), result.cursor]).toEqual([["s0"], undefined]);
  expect(requests).toBeLessThanOrEqual(25);
  expect(roundTrips).toBeLessThanOrEqual(4);
});

it("a turn costs a user with an index what it costs one without", async () => {
  const bare = await indexed(1, { ring: 4 });
  const turn = async ({ measure, session, clock }) => {
    const history = session("s0").history();
    clock.advance(LATER);
    const { requests, roundTrips } = await measure(async () => {
      await history.read({ last: 1 });
      await history.append(["question"]);
      await history.append(["answer"]);
    });
    return { requests, roundTrips };
  };
  expect(await bare.shards()).toEqual([]);
  expect(await turn(await indexed(10, { ring: 4 }))).toEqual(await turn(bare));
});

it("the budgets still hold after 150 turns and pins in old threads, and the index does not crumble", async () => {
  for (let round = 0; round < 50; round++) {
    const pick = () => site.session(`s${random.between(1, 499)}`, site.memory);
    for (const session of [pick(), pick()]) await session.history().append(["More"]);
    await pick().update({ patch: { round } }, { touch: false });
    await site.settle();
    await site.build();
  }
  const cost = (call) => site.measure(() => call(site.user()));
  expect((await cost((user) => user.sessions())).requests).toBeLessThanOrEqual(6);
  expect((await cost((user) => user.sessions({ where: { pinned: true } }))).requests).toBeLessThanOrEqual(10);
  expect((await cost((user) => user.search({ text: "secret-0-" }))).requests).toBeLessThanOrEqual(25);
  expect((await site.shards()).length).toBeLessThanOrEqual(20);
}, 120_000);

it("a rare word in 5,000 takes at most ten times those targets, in pages that each fit a Worker", async () => {
  const { user, measure } = await indexed(5000, { filler });
  const costs = [];
  const all = await everyPage(async (cursor) => {
    costs.push(await measure(() => user().search({ text: "secret-0-", cursor })));
    return costs.at(-1).result;
  });
  const total = (field) => costs.reduce((sum, cost) => sum + cost[field], 0);
  expect(all.flatMap(({ matches }) => matches.map(({ session }) => session))).toEqual(["s0"]);
  expect(total("requests")).toBeLessThanOrEqual(250);
  expect(total("roundTrips")).toBeLessThanOrEqual(40);
  for (const { requests } of costs) expect(requests).toBeLessThan(50);
}, 240_000);
