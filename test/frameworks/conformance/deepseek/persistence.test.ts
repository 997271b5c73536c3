import { expect, it } from "vitest";
import { LogBackend } from "../../../../src/agents/deepseek-harness/backend.ts";
import { memoryBucket } from "../../../../src/bucket/memory/memory.ts";
import { createStore } from "../../../../src/store.ts";
import { examplesIn, runExample } from "../../../support/examples.ts";
import { meter } from "../../../support/meter.ts";
import { CALLER, replica } from "./replica.ts";

const META = { version: 0, id: "a", createdAt: 1000 };
const events = (from, to, text = "") =>
  Array.from({ length: to - from }, (_, index) => ({ type: "note", seq: from + index, time: 1, data: { text } }));

function site() {
  const bucket = memoryBucket();
  return {
    next: () => replica(createStore({ bucket })),
    backend: () => new LogBackend({ store: createStore({ bucket }), ...CALLER }),
  };
}

it("resumes a session on another replica with every event, and refuses the first replica's next write", async () => {
  const { next } = site();
  const [one, two] = [await next(), await next()];
  const first = await one.start("u1:t/7");
  await first.turn(["write", { file_path: "x", content: "kept" }]);
  const { length } = first.session.events;
  expect((await one.user.session("u1:t/7").history().stat()).count).toBeLessThan(length);
  await one.user
    .session("foreign")
    .history()
    .append([{ role: "user" }]);
  expect(await two.ctx.sessionPersistence.list()).toEqual([first.session.header]);
  await expect(two.resume("foreign")).rejects.toThrow(/not DeepSeek Harness's/);

  const second = await two.resume("u1:t/7");
  expect(second.session.events.slice(0, length)).toEqual(first.session.events);
  expect((await second.turn(["read", { file_path: "x" }]))[0]).toContain("kept");
  await expect(first.turn()).rejects.toMatchObject({ code: "history_changed" });
  expect((await (await next()).ctx.sessionPersistence.load("u1:t/7")).events).toEqual(second.session.events);
});

it("closes the turn of a replica that died, once, when two others load it", async () => {
  const { next, backend } = site();
  await backend().appendBatch(META, [{ type: "turn/start", seq: 0, time: 1, data: { turn: 1 } }]);
  const loads = await Promise.all([await next(), await next()].map(({ ctx }) => ctx.sessionPersistence.load("a")));
  for (const { events } of loads) expect(events.map(({ type }) => type)).toEqual(["turn/start", "turn/end"]);
});

it("resumes a fork under its own id, with its own files", async () => {
  const { start, resume, user } = await site().next();
  await (await start("a")).turn(["write", { file_path: "x", content: "old" }]);
  await user.fork("a", "b");
  await (await resume("b")).turn(["read", { file_path: "x" }], ["write", { file_path: "x", content: "new" }]);
  const texts = ["a", "b"].map(async (id) => (await user.session(id).files.read("x")).text());
  expect(await Promise.all(texts)).toEqual(["old", "new"]);
});

it("stores a batch once when it comes again with more, and refuses one that does not follow the log", async () => {
  const backend = site().backend();
  for (const [from, to] of [
    [0, 2],
    [0, 3],
    [3, 5],
    [3, 7],
  ])
    await backend.appendBatch(META, events(from, to));
  for (const batch of [events(6, 8, "other"), events(8, 9), events(0, 2)]) {
    await expect(backend.appendBatch(META, batch)).rejects.toMatchObject({ code: "history_changed" });
  }
  expect((await backend.loadStored("a")).events).toEqual(events(0, 7));
});

it("stores a first batch that is larger than an append", async () => {
  const { backend } = site();
  await backend().appendBatch(META, events(0, 5, "x".repeat(4_000_000)));
  expect((await backend().loadStored("a")).events).toHaveLength(5);
});

it("appends in one round trip, and reads a suffix without the rest", async () => {
  const { bucket, waitUntil, measure } = meter();
  const open = () => new LogBackend({ store: createStore({ bucket, waitUntil }), ...CALLER });
  const backend = open();
  const text = "x".repeat(1000);
  await backend.appendBatch(META, events(0, 5000, text));
  await backend.appendBatch(META, events(5000, 5001, text));
  expect(await measure(() => backend.appendBatch(META, events(5001, 5002, text)))).toMatchObject({ roundTrips: 1 });
  const suffix = await measure(() => open().loadStoredFrom("a", 4990));
  expect(suffix.bytesDown).toBeLessThan(1_500_000);
  for (const seq of [0, 1, 4937, 4938, 4990, 5002, 9000]) {
    const stored = await backend.loadStoredFrom("a", seq);
    expect([stored.meta, stored.events]).toEqual([META, events(seq, 5002, text)]);
  }
});

it("runs the example in docs/deepseek-harness.md", async () => {
  const [example] = await examplesIn("docs/deepseek-harness.md");
  const standIns = { "./harness.ts": "./example-harness.ts" };
  const { printed, user } = await runExample(example, { standIns, cwd: import.meta.dirname });
  expect(printed).toBe("Day 1: fjord");
  expect((await user.session("t1").history().read({ from: 0, limit: 1 })).entries).toMatchObject([{ type: "session" }]);
});
