import { describe, expect, it } from "vitest";
import { OVERWRITE } from "../../../src/bucket/bucket.ts";
import { startStep } from "../../../src/bucket/budget.ts";
import { subfolder } from "../../../src/bucket/scope.ts";
import { rootFolder } from "../../../src/bucket/store-time.ts";
import { intercept } from "../../../src/bucket/wrappers/intercept.ts";
import { toBytes } from "../../../src/contract/bytes.ts";
import { refreshIndex } from "../../../src/sessions/index/upkeep.ts";
import { runtimeOf } from "../../../src/sessions/options.ts";
import { createStore } from "../../../src/store.ts";
import { idsOf, numbered } from "../../support/sessions.ts";
import { everyPage, indexed, LATER, USER } from "./site.ts";

const INDEX = `${USER}index/`;

async function redact(session) {
  const history = session.history();
  await history.splice({ ifVersion: (await history.stat()).version, from: 0, remove: 1, entries: ["gone"] });
}

/** Each takes this text of the session s3 away. `through` is the bucket as its replica reaches it. */
const REMOVALS = [
  ["a delete", "secret-3-", ({ session }, through) => session("s3", through).delete()],
  ["a delete's title", "title-3-", ({ session }, through) => session("s3", through).delete()],
  ["a log's delete", "secret-3-", ({ session }, through) => session("s3", through).history().delete()],
  ["a redaction", "secret-3-", ({ session }, through) => redact(session("s3", through))],
  [
    "a new title",
    "title-3-",
    ({ session }, through) => session("s3", through).update({ title: "x" }, { touch: false }),
  ],
  ["an erasure", "secret-3-", ({ store }, through) => store(through).tenant("t").eraseUser("u")],
];

describe.each(REMOVALS)("%s", (_, text, remove) => {
  it("takes its text out of the index with the call", async () => {
    const site = await indexed();
    expect(await site.holding(text, INDEX)).not.toEqual([]);
    await remove(site);
    expect(await site.holding(text)).toEqual([]);
    await site.settle();
    expect([await site.holding(text), await site.found(text)]).toEqual([[], []]);
  });

  it("does so at whichever call of a search it comes", async () => {
    for (let at = 1; ; at++) {
      const site = await indexed(5);
      await site.memory.delete(await site.shards());
      const late = [];
      let removing: Promise<unknown> | undefined;
      let calls = 0;
      const racing = intercept(site.memory, async (_, send) => {
        if (++calls === at) removing = remove(site, site.memory);
        await removing;
        const result = await send();
        if (removing) late.push(...(await removing.then(() => site.holding(text))));
        return result;
      });
      await site.user(racing).search({ text: "nowhere" });
      await site.settle();
      if (!removing) return expect(at).toBeGreaterThan(15);
      expect(late, `call ${at}`).toEqual([]);
    }
  });

  it("leaves nothing that a repeat or the sweep does not take, wherever its replica dies", async () => {
    for (let at = 1, hasDied = true; hasDied; at++) {
      const site = await indexed(5);
      const death = Promise.withResolvers();
      let calls = 0;
      const dying = intercept(site.memory, (_, send) =>
        ++calls < at ? send() : new Promise(() => death.resolve(true)),
      );
      const replica = createStore({ bucket: dying, clock: site.clock, waitUntil() {} });
      const handles = { store: () => replica, session: (id) => replica.user({ tenant: "t", user: "u" }).session(id) };
      hasDied = await Promise.race([death.promise, remove(handles).then(() => false)]);
      site.clock.advance(LATER);
      await site.sweepAll();
      const isStillThere = (await site.holding(text, `${USER}sessions/`)).length > 0;
      if (!isStillThere) expect(await site.holding(text), `call ${at}`).toEqual([]);
      expect((await site.found(text)).length, `call ${at}`).toBe(Number(isStillThere));
    }
  });
});

it("a log's delete takes its text out of the index, though its session's delete has stalled before the catalog", async () => {
  for (let at = 1; ; at++) {
    const site = await indexed(5);
    // So that the search saves the shard anew.
    for (const id of ["s0", "s1"]) await site.session(id).history().append(["more"]);
    site.clock.advance(LATER);
    const stuck = intercept(site.memory, (call, send) =>
      call.keys[0]?.startsWith(`${USER}recent/`) ? Promise.reject(new Error("Down.")) : send(),
    );
    await expect(site.session("s3", stuck).delete()).rejects.toThrow("Down.");
    await site.settle();
    let removing: Promise<unknown> | undefined;
    let calls = 0;
    const racing = intercept(site.memory, async (_, send) => {
      if (++calls === at) removing = site.session("s3").history().delete();
      await removing;
      return send();
    });
    await site.user(racing).search({ text: "nowhere" });
    await site.settle();
    if (!removing) return expect(at).toBeGreaterThan(5);
    expect(await site.holding("secret-3-", INDEX), `call ${at}`).toEqual([]);
  }
});

it("an expiry, and the erasing of a branch, take their text out of the index", async () => {
  const { session, clock, build, sweepAll, holding } = await indexed();
  await session("s3").update({ expiresAt: new Date(clock.now() + 2 * LATER).toISOString() });
  const history = session("s4").history();
  const { branch } = await history.splice({ ifVersion: (await history.stat()).version, from: 0, keep: true });
  expect(await holding("secret-4-", INDEX)).not.toEqual([]);
  await history.eraseBranch(branch);
  expect(await holding("secret-4-")).toEqual([]);
  await build();
  expect(await holding("secret-3-", INDEX)).not.toEqual([]);
  clock.advance(2 * LATER);
  await sweepAll();
  expect(await holding("-3-")).toEqual([]);
});

it("a delete keeps the other sessions in the index", async () => {
  const { session, user, measure, settle } = await indexed(40);
  await session("s3").delete();
  await settle();
  expect((await measure(() => user().search({ text: "nowhere" }))).requests).toBe(4);
});

it("finds what is written just after a search, and what a slow write lands long after its session was listed", async () => {
  const { session, found, memory, build, clock } = await indexed();
  for (const word of ["first", "second"]) {
    for (const id of ["s1", "s2"]) await session(id).history().append([word]);
    expect(await found(word)).toHaveLength(2);
  }
  const [sent, lands] = [Promise.withResolvers(), Promise.withResolvers()];
  const slow = intercept(memory, (call, send) => {
    if (!call.writes || !call.keys[0].endsWith("head.jsonl")) return send();
    sent.resolve();
    return lands.promise.then(send);
  });
  const appending = createStore({ bucket: slow, clock })
    .user({ tenant: "t", user: "u" })
    .session("s1")
    .history()
    .append(["third"]);
  await sent.promise;
  await build();
  lands.resolve();
  await appending;
  expect(await found("third")).toHaveLength(1);
});

it.each([
  ["deleted", (memory, key) => memory.delete([key])],
  ["torn", (memory, key) => memory.put(key, toBytes('{"format":1,"entries":[{'), OVERWRITE)],
  ["of a later format", (memory, key) => memory.put(key, toBytes('{"format":9,"entries":[{}]}'), OVERWRITE)],
])("an index that is %s changes no answer, and is rebuilt", async (_, spoil) => {
  const { user, memory, shards, found, measure, settle } = await indexed();
  const answers = async () => [await user().sessions(), await found("secret")];
  const [before, old] = [await answers(), await shards()];
  for (const key of old) await spoil(memory, key);
  expect(await answers()).toEqual(before);
  await settle();
  expect((await shards()).filter((key) => !old.includes(key))).toEqual(await shards());
  expect((await measure(answers)).requests).toBe(8);
});

it("pages give each match once, and are full until the end, through titles, long logs and sessions not yet indexed", async () => {
  const long = numbered(30, { bytes: 100_000 }).map((entry, index) => (index % 10 ? entry : { ...entry, note: "-1" }));
  const { user, session, found } = await indexed(30, { filler: (index) => (index === 12 ? long : []) });
  await session("s15").history().append(["new-1"]);
  const all = await found("-1");
  expect(all).toHaveLength(2 * 11 + 3 + 1);
  for (const limit of [1, 2, 3, 7]) {
    const paged = await everyPage((cursor) => user().search({ text: "-1", limit, cursor }));
    expect(paged.flatMap(({ matches }) => matches)).toEqual(all);
    expect(paged.slice(0, -1).filter(({ matches }) => matches.length < limit)).toEqual([]);
  }
});

it("a catalog key that a crash left behind neither repeats a session nor shows its old record", async () => {
  const { user, session, memory, settle } = await indexed();
  const deaf = intercept(memory, (call, send) => (call.method === "delete" ? Promise.resolve() : send()));
  await session("s2", deaf).update({ patch: { pinned: true } });
  await settle();
  const ids = async (where) =>
    (await everyPage((cursor) => user().sessions({ where, limit: 2, cursor }))).flatMap(({ sessions }) =>
      idsOf(sessions),
    );
  expect(await ids({})).toEqual(["s2", "s9", "s8", "s7", "s6", "s5", "s4", "s3", "s1", "s0"]);
  expect(await ids({ pinned: false })).not.toContain("s2");
});

it("an update that is not activity keeps its place among sessions of the same millisecond, through a sweep", async () => {
  const { user, session, clock, memory, sweepAll } = await indexed(0);
  for (let index = 0; index < 8; index++) await session(`s${index}`).update({});
  const order = idsOf((await user().sessions()).sessions);
  clock.advance(30 * LATER);
  // The sweep comes between the new key and the record that names it.
  const swept = intercept(memory, async (call, send) => {
    if (call.writes && call.keys[0].endsWith("session.json")) await sweepAll();
    return send();
  });
  for (const id of [order[3], order[7], order[3]]) await session(id, swept).update({ title: "x" }, { touch: false });
  expect(idsOf((await user().sessions()).sessions)).toEqual(order);
});

it("a record that is damaged after it was indexed is named once the sweep has seen it", async () => {
  const { user, memory, clock, sweepAll } = await indexed();
  await memory.put(`${USER}sessions/s3/session.json`, toBytes("{"), OVERWRITE);
  clock.advance(10 * LATER);
  await sweepAll();
  expect((await user().sessions()).unreadable).toMatchObject([{ session: "s3", code: "damaged" }]);
});

it("a refresh builds the index in steps, after which a search fetches no session", async () => {
  const { user, memory, clock, shards, measure } = await indexed(60);
  await memory.delete(await shards());
  const folder = subfolder(rootFolder(memory, runtimeOf({ clock })), USER);
  let steps = 1;
  while (!(await refreshIndex(startStep(folder, { calls: 50 })))) expect(++steps).toBeLessThan(20);
  expect(steps).toBeGreaterThan(1);
  expect((await measure(() => user().search({ text: "nowhere" }))).requests).toBe(4);
  expect((await measure(() => user().sessions({ where: { pinned: true } }))).requests).toBe(4);
});
