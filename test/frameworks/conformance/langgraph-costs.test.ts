import { describe, expect, it } from "vitest";
import { createStore } from "../../../src/store.ts";
import { remoteStore } from "../../agents/stores.ts";
import { meter } from "../../support/meter.ts";
import { around, counter, deltaList, saverOn, thread } from "./graphs.ts";
import { turnCosts } from "./turn-cost.ts";

const KiB = 1024;

/** Runs a graph on one replica, and says what that cost and what the latest checkpoint then costs there and elsewhere. */
async function costsOf(graph, input) {
  const { bucket, waitUntil, measure } = meter();
  const replica = () => saverOn(createStore({ bucket, waitUntil }));
  // A bucket's first write probes it, which is no part of a run.
  await createStore({ bucket }).user({ tenant: "other", user: "u" }).session("s").update({});
  const checkpointer = replica();
  const run = await measure(() => graph.compile({ checkpointer }).invoke(input, thread()));
  const latest = async (config = thread()) => ({
    warm: await measure(() => checkpointer.getTuple(config)),
    cold: await measure(() => replica().getTuple(config)),
  });
  const { bytes: stored } = await createStore({ bucket }).tenant("acme").usage();
  return { run, stored, latest, measure, replica, checkpointer };
}

describe.each([10, 1000])("after %i steps", (until) => {
  // Cold, that is the format and the head in one wave, and one more if the head's tail has just been sealed.
  function expectFlatCost({ warm, cold }) {
    expect(warm).toMatchObject({ roundTrips: 1, requests: 1, bytesDown: 0 });
    expect(cold.roundTrips).toBeLessThanOrEqual(2);
    expect(cold.requests).toBeLessThanOrEqual(4);
    expect(cold.bytesDown).toBeLessThan(80 * KiB);
  }

  it("the latest checkpoint, with an interrupt and a channel from the first step, costs the same", async () => {
    const document = "d".repeat(1000);
    const { latest, run } = await costsOf(counter({ pause: true }), { until, document });
    const costs = await latest();
    expectFlatCost(costs);
    expect(costs.cold.result.checkpoint.channel_values).toMatchObject({ n: until, document });
    expect(costs.cold.result.pendingWrites.map(([, channel]) => channel)).toEqual(["__interrupt__"]);
    // One commit a step, for its writes and its checkpoint together, beside sealing and creating the session.
    expect(run.byKind.put).toBeLessThan(1.1 * until + 15);
  });

  it("so do the root's and a subgraph's, when the steps were the subgraph's", async () => {
    const { latest, checkpointer } = await costsOf(around(counter({ pause: true })), { until });
    const { tasks } = await around(counter()).compile({ checkpointer }).getState(thread());
    const inner = await latest({ configurable: { ...thread().configurable, ...tasks[0].state.configurable } });
    expect(inner.cold.result.checkpoint.channel_values.n).toBe(until);
    expectFlatCost(inner);
    expectFlatCost(await latest());
  });

  it("a large channel that never changes takes one more read, and is not stored again at each step", async () => {
    const document = "d".repeat(200 * KiB);
    const { latest, stored } = await costsOf(counter(), { until, document });
    const { warm, cold } = await latest();
    expect(cold.result.checkpoint.channel_values.document).toBe(document);
    expect(warm).toMatchObject({ roundTrips: 1, requests: 1 });
    expect(cold.roundTrips).toBeLessThanOrEqual(4);
    // LangGraph itself saves an input three times.
    expect(stored).toBeLessThan(3 * document.length + until * 2 * KiB);
  });

  it("a list that grows is stored in bytes that grow no faster", async () => {
    const { latest, stored } = await costsOf(counter({ itemAt: (n) => `${n}`.padEnd(KiB, ".") }), { until });
    const { cold } = await latest();
    expect(cold.result.checkpoint.channel_values.items).toHaveLength(until);
    expect(cold.roundTrips).toBeLessThanOrEqual(4);
    expect(stored).toBeLessThan(until * 6 * KiB);
  });

  it("a delta channel without a snapshot is replayed from a few reads", async () => {
    const { measure, replica } = await costsOf(counter({ items: deltaList(5000), itemAt: (n) => n }), { until });
    const history = await measure(() => replica().getDeltaChannelHistory({ config: thread(), channels: ["items"] }));
    expect(history.result.items.writes.flatMap(([, , items]) => items)).toEqual([...Array(until).keys()]);
    expect(history.roundTrips).toBeLessThanOrEqual(6);
    expect(history.requests).toBeLessThanOrEqual(20);
  });
});

it("a step's writes and checkpoint are one request over HTTP, also when the graph waits for each", async () => {
  const { bucket, measure } = meter();
  const graph = counter().compile({ checkpointer: saverOn(remoteStore(bucket)) });
  const turn = () => graph.invoke({ n: 0, until: 3 }, { ...thread(), durability: "sync" });
  await turn();
  // Six checkpoints and five tasks' writes. The record is read beside the log, which ties the run to this session.
  const { byKind, roundTrips } = await measure(turn);
  expect({ ...byKind, roundTrips }).toMatchObject({ put: 6, get: 2, roundTrips: 7 });
});

it("a deep agent's turn takes one commit for each checkpoint, and none for its writes", async () => {
  const { warm } = await turnCosts(1, "async");
  expect(warm.writes).toBeGreaterThanOrEqual(warm.checkpoints - 1);
  // One more for the file, and one for a tail that is sealed.
  expect(warm.byKind.put).toBeLessThanOrEqual(warm.checkpoints + 2);
});

it('a deep agent\'s turn with durability "exit" takes one commit', async () => {
  expect((await turnCosts(1, "exit")).warm.byKind.put).toBe(2);
});
