import { describe, expect, it } from "vitest";
import { type Bucket, BucketFault, OVERWRITE } from "../../src/bucket/bucket.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { toBytes } from "../../src/contract/bytes.ts";
import { deployment, PREFIX } from "../support/deployment.ts";
import { contentsOf, expectError, keysHolding, keysIn, numbered } from "../support/sessions.ts";

const ANCHOR = `${PREFIX}history/main/head.jsonl`;

async function withChunks(ring = 1) {
  const site = await deployment({ ring });
  const history = site.session().history();
  for (const entry of numbered(8, { bytes: 20_000 })) await history.append([entry]);
  await history.append(["in the tail"]);
  await site.settle();
  const contents = await contentsOf(site.memory);
  const keyLike = (pattern: RegExp) => [...contents.keys()].find((key) => pattern.test(key)) ?? expect.unreachable();
  const rewrite = (key: string, edit: (text: string) => string) =>
    site.memory.put(key, toBytes(edit(contents.get(key) ?? "")), OVERWRITE);
  return { ...site, keyLike, rewrite };
}

describe("damage is an error that names the object, never a shorter history", () => {
  const CHUNK = /\/0-\d+-\d+-\d+-/;

  it.each([
    ["a missing chunk", CHUNK, undefined],
    ["a chunk that is cut short", CHUNK, (text: string) => text.slice(0, text.indexOf("\n") + 1)],
    ["a chunk with one letter changed", CHUNK, (text: string) => text.replace("x", "y")],
    ["a missing anchor", /head\.jsonl/, undefined],
    ["a missing ring slot", /head-2/, undefined],
    ["a head without its tail", /head-2/, (text: string) => text.slice(0, text.indexOf("\n") + 1)],
    ["an anchor that is empty", /head\.jsonl/, () => ""],
  ])("%s", async (_, pattern, edit) => {
    const { session, memory, keyLike, rewrite } = await withChunks(6);
    const key = keyLike(pattern);
    await (edit ? rewrite(key, edit) : memory.delete([key]));
    await expectError(session().history().read(), "damaged", key.slice(PREFIX.length));
    await expectError(session().history().export(), "damaged", key.slice(PREFIX.length));

    expect(await session().history().delete()).toBe(true);
    expect(await session().history().append([1])).toMatchObject({ count: 1 });
  });

  it.each([ANCHOR, `${PREFIX}session.json`])("a later format in %s is refused, and left as it is", async (key) => {
    const { session, memory, rewrite } = await withChunks();
    await rewrite(key, (text) => text.replace(/"format":\d/, '"format":3'));
    const before = await contentsOf(memory);
    await expectError(session().history().append([1]), "unsupported_format", "format 3");
    expect(await contentsOf(memory)).toEqual(before);
  });
});

describe.each([1, 4])("a log of %i slots that has lost its anchor", (ring) => {
  async function headless() {
    const site = await withChunks(ring);
    const warm = site.session();
    await warm.history("other").append([1]);
    await warm.history().read();
    await site.memory.delete([ANCHOR]);
    return { ...site, warm };
  }

  it("is damaged to every call, and neither they nor the sweep change it", async () => {
    const { session, user, memory, warm, clock, sweepAll } = await headless();
    const before = await contentsOf(memory, `${PREFIX}history/`);
    for (const history of [warm.history(), session().history()]) {
      const calls = [history.read, history.stat, history.snapshot, () => history.append([1]), () => history.merge([1])];
      for (const call of calls) await expectError(call, "damaged", "history/main/head.jsonl");
    }
    await expectError(user().fork("s", "copy"), "damaged");
    clock.advance(30 * 24 * 3600_000);
    expect((await sweepAll()).problems).toMatchObject([{ message: expect.stringContaining("head.jsonl is missing") }]);
    expect(await contentsOf(memory, `${PREFIX}history/`)).toEqual(before);
  });

  it("loses no object to a writer that has not noticed", async () => {
    const { warm, memory, settle } = await headless();
    const before = await keysIn(memory);
    await expect(warm.history().append([1])).rejects.toThrow("head.jsonl is missing");
    await settle();
    expect(await keysIn(memory)).toEqual(before);
  });

  it.each(["log", "session"])("is damaged to a replica that has just seen its %s missing", async (missing) => {
    const { session, memory, clock } = await deployment({ ring });
    if (missing === "log") await session().update({});
    const [reader, writer] = [session().history(), session().history()];
    await Promise.all([reader.read(), writer.read()]);
    await session()
      .history()
      .append(numbered(100, { bytes: 1000 }));
    await memory.delete([ANCHOR]);
    clock.advance(1);
    await expectError(reader.read(), "damaged");
    await expectError(writer.append([1]), "damaged");
  });

  it("is named in a listing, which goes on", async () => {
    const { session } = await headless();
    expect(await session().logs()).toMatchObject({ logs: [{ name: "other" }], damaged: ["main"] });
  });

  it.each(["log", "session"])("goes with a delete of its %s, and the name can be used again", async (what) => {
    const { session, memory } = await headless();
    await (what === "log" ? session().history() : session()).delete();
    expect(await keysHolding(memory, "xxx")).toEqual([]);
    expect(await session().history().append([1])).toMatchObject({ count: 1 });
  });
});

it("a conditional delete takes no write that lands while it runs, whichever slot is next", async () => {
  for (let commits = 1; commits <= 4; commits++) {
    const { session, memory } = await deployment({ ring: 4 });
    const writer = session("s", memory).history();
    for (let index = 0; index < commits; index++) await writer.append([index]);
    let late: Promise<unknown> | undefined;
    const racing = intercept(memory, async (call, send) => {
      if (call.method === "put" && call.keys[0] === ANCHOR) late ??= writer.append(["late"]);
      await late;
      return send();
    });
    const ifVersion = (await writer.read()).version;
    await expectError(session("s", racing).history().delete({ ifVersion }), "precondition_failed");
    expect((await writer.read()).count).toBe(commits + 1);
  }
});

/** Lets the first PUT of the anchor land, runs `meanwhile`, and then loses the answer. */
function losingAnswer(bucket: Bucket, meanwhile: () => Promise<unknown>) {
  let armed = true;
  return intercept(bucket, async (call, send) => {
    const result = await send();
    if (!armed || call.method !== "put" || call.keys[0] !== ANCHOR) return result;
    armed = false;
    await meanwhile();
    throw new BucketFault("unsure", "The connection was reset.");
  });
}

describe("an append whose answer is lost", () => {
  it.each([0, 100])("is found by its id and stored once, after %i other commits", async (others) => {
    const { session, memory } = await withChunks();
    const other = session("s", memory).history();
    const flaky = losingAnswer(memory, async () => {
      for (let index = 0; index < others; index++) await other.append([index]);
    });
    expect(await session("s", flaky).history().append(["mine"])).toMatchObject({ first: 9, count: 10 });
    expect((await other.read()).count).toBe(10 + others);
  });

  it("is told that its outcome is unknown once the ids no longer reach back to it", async () => {
    const { session, memory } = await withChunks();
    const other = session("s", memory).history();
    const flaky = losingAnswer(memory, async () => {
      for (let index = 0; index < 128; index++) await other.append([index]);
    });
    await expectError(session("s", flaky).history().append(["mine"]), "outcome_unknown");
    expect((await other.read()).entries.filter((entry) => entry === "mine")).toHaveLength(1);
  });
});

describe("idempotency keys", () => {
  it("outlast any number of appends without one; a retry older than the last 128 is never guessed at", async () => {
    const { session, memory, clock } = await deployment();
    const history = session("s", memory).history();
    const first = await history.append(["a"], { idempotencyKey: "k" });
    for (let index = 0; index < 300; index++) await history.append([index]);
    for (let index = 0; index < 127; index++) await history.append([index], { idempotencyKey: `other ${index}` });
    clock.advance(20_000);
    expect(await history.append(["a"], { idempotencyKey: "k", retryAge: 20_000 })).toEqual(first);

    await history.append(["b"], { idempotencyKey: "one more" });
    await expectError(history.append(["a"], { idempotencyKey: "k", retryAge: 20_000 }), "outcome_unknown");
    expect(await history.append(["c"], { idempotencyKey: "recent", retryAge: 1_000 })).toMatchObject({ count: 430 });
  });
});

it("a reader goes on when the chunks it was about to read are merged", async () => {
  const { session, memory, settle } = await withChunks();
  const before = await keysIn(memory);
  let merging: Promise<unknown> | undefined;
  const slow = intercept(memory, async (call, send) => {
    if (/\/0-\d+-/.test(call.keys[0] ?? "")) {
      merging ??= session("s", memory).history().append(numbered(100)).then(settle);
      await merging;
    }
    return send();
  });
  expect((await session("s", slow).history().read()).entries).toEqual([
    ...numbered(8, { bytes: 20_000 }),
    "in the tail",
  ]);
  expect(await keysIn(memory)).not.toEqual(expect.arrayContaining(before));
});
