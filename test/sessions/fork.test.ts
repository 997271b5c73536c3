import { describe, expect, it } from "vitest";
import { type Bucket, BucketFault, OVERWRITE } from "../../src/bucket/bucket.ts";
import { type Call, intercept } from "../../src/bucket/wrappers/intercept.ts";
import { toBytes } from "../../src/contract/bytes.ts";
import { claimBody, claimMetadata } from "../../src/files/changes/claims.ts";
import { CLAIM_MS, DELETE_LANDS_MS, FORK_IDLE_MS } from "../../src/layout/times.ts";
import { slotsFor } from "../../src/log/slots.ts";
import { sweep } from "../../src/operations/sweep/sweep.ts";
import { createStore } from "../../src/store.ts";
import { cursorsOf } from "../../src/wire/cursor.ts";
import { bucketWith, STORES } from "../support/abilities.ts";
import { meter } from "../support/meter.ts";
import { snapshot } from "../support/service.ts";
import { contentsOf, expectError, keysHolding, keysIn, numbered } from "../support/sessions.ts";
import { testClock } from "../support/test-clock.ts";

const USER = "tenants/t/users/u/";
const [SOURCE, TARGET] = [`${USER}sessions/source/`, `${USER}sessions/copy/`];
const MiB = 1024 * 1024;

const R2_RING = slotsFor({ runtime: {}, bucket: { throttlesKeys: true } });

/** More files than one step copies. */
const MANY = 800;

/** A source with one entry and `files` files. Each call of `user` is a new replica. */
async function withSource(files: number, { can = STORES.r2, ring = 1 } = {}) {
  const still = testClock();
  const clock = {
    ...still,
    sleep(milliseconds: number, signal?: AbortSignal) {
      if (!signal) still.advance(milliseconds);
      return still.sleep(signal ? milliseconds : 0, signal);
    },
  };
  const memory = bucketWith(can, { clock });
  const { bucket, waitUntil, measure, settle } = meter(memory);
  const user = (through: Bucket = memory) =>
    createStore({ bucket: through, clock, ring, waitUntil }).user({ tenant: "t", user: "u" });
  const [source, copy] = [user().session("source"), user().session("copy")];
  await source.history().append([{ id: "first" }]);
  for (let index = 0; index < files; index++)
    await memory.put(`${SOURCE}files/m${1000 + index}`, toBytes(`text ${index}`), OVERWRITE, {
      contentType: "text/x-a",
    });

  /** A replica that runs `event` before the first call that fits. */
  function meeting(fits: (call: Call) => boolean, event: () => Promise<unknown>) {
    let hasHappened = false;
    return user(
      intercept(memory, async (call, send) => {
        if (!hasHappened && fits(call)) {
          hasHappened = true;
          await event();
        }
        return send();
      }),
    );
  }
  const filesIn = async (prefix: string) =>
    [...(await contentsOf(memory, `${prefix}files/`))].map(([key, text]) => [key.slice(prefix.length), text]);
  const expectWhole = async () => expect(await filesIn(TARGET)).toEqual(await filesIn(SOURCE));
  const listed = async () => (await user().sessions()).sessions.map(({ id }) => id).sort();
  const sweepAll = () => sweep({ bucket: memory, clock, waitUntil, cursor: "", maxCalls: 1e9 });
  const metered = () => user(bucket);
  return { clock, memory, user, metered, measure, settle, source, copy, meeting, expectWhole, listed, sweepAll };
}

const reads = (key: string) => (call: Call) => call.method === "get" && call.keys[0] === key;
const writesFile = (call: Call) => call.writes && call.keys[0].startsWith(`${TARGET}files/`);
const down = (memory: Bucket, fits: (call: Call) => boolean) =>
  intercept(memory, (call, send) => (fits(call) ? Promise.reject(new BucketFault("unsure", "Down.")) : send()));

describe("its cost", () => {
  it.each([200, 1024])("100 entries of %i bytes and 10 files take 10 round trips on R2", async (bytes) => {
    const { metered, measure, source, copy, expectWhole } = await withSource(10, { ring: R2_RING });
    for (const entry of numbered(99, { bytes })) await source.history().append([entry]);
    const user = metered();
    await user.session("other").update({ title: "This instance has used the bucket" });
    expect((await measure(() => user.fork("source", "copy"))).roundTrips).toBeLessThanOrEqual(10);
    expect((await copy.history().read()).entries).toEqual((await source.history().read()).entries);
    await expectWhole();
  });

  it("a store that can copies files itself, with their types", async () => {
    const { metered, measure, source, copy, expectWhole } = await withSource(10, { can: STORES.s3 });
    await source.files.write("large", "x".repeat(2 * MiB));
    const { bytesUp, bytesDown } = await measure(() => metered().fork("source", "copy"));
    expect(bytesUp + bytesDown).toBeLessThan(10_000);
    expect(await copy.files.stat("m1000")).toMatchObject({ contentType: "text/x-a" });
    await expectWhole();
  });

  it("a log of 60 MB goes in steps that fit, and appears whole", { timeout: 120_000 }, async () => {
    const { metered, measure, source, copy } = await withSource(0);
    for (let from = 0; from < 600; from += 100) await source.history().append(numbered(100, { from, bytes: 100_000 }));
    let cursor: string | undefined;
    do {
      expect((await copy.history().read({ last: 0 })).count).toBe(0);
      const step = await measure(() => metered().fork("source", "copy", { stepwise: true, cursor }));
      expect(step.bytesDown).toBeLessThan(24 * MiB);
      cursor = step.result.cursor;
    } while (cursor);
    const [original, copied] = await Promise.all([source.history().raw.read(), copy.history().raw.read()]);
    expect([copied.count, copied.entries.join() === original.entries.join()]).toEqual([601, true]);
  });

  it("many logs, documents, notes and files share one budget of calls", { timeout: 120_000 }, async () => {
    const { metered, measure, memory, source, copy, expectWhole } = await withSource(1100, { ring: 6 });
    for (let index = 0; index < 150; index++) {
      await source.history(`log ${index}`).append([index]);
      await source.state(`state ${index}`).put(index);
      await memory.put(`${SOURCE}notes/files/${index}`, toBytes("note"), OVERWRITE);
    }
    let cursor: string | undefined;
    do {
      const step = await measure(() => metered().fork("source", "copy", { stepwise: true, cursor }));
      expect(step.requests).toBeLessThan(1000);
      cursor = step.result.cursor;
    } while (cursor);
    await expectWhole();
    expect(await keysIn(memory, `${TARGET}notes/`)).toHaveLength(150);
    for (let index = 0; index < 150; index++) {
      expect((await copy.history(`log ${index}`).read()).entries).toEqual([index]);
      expect((await copy.state(`state ${index}`).get())?.value).toBe(index);
    }
  });
});

describe("a source that changes", () => {
  it.each([
    ["is listed", (call: Call) => call.keys[0] === `${SOURCE}files/`],
    ["is read", reads(`${SOURCE}files/m1002`)],
  ])("deleted and begun again as it %s gives an error, and no target", async (_, moment) => {
    const { meeting, memory, source, copy, listed } = await withSource(5);
    const user = meeting(moment, () => source.delete().then(() => source.files.write("new", "text new")));
    await expectError(user.fork("source", "copy"), "not_found", "deleted while");
    expect([await copy.info(), await listed(), await keysHolding(memory, "text", TARGET)]).toEqual([
      null,
      ["source"],
      [],
    ]);
    await copy.files.write("mine", "The id is free");
  });

  it("deleted between two steps takes the half copy with it", async () => {
    const { user, memory, source } = await withSource(MANY);
    const { cursor } = await user().fork("source", "copy", { stepwise: true });
    await source.delete();
    await expectError(user().fork("source", "copy", { cursor }), "not_found");
    expect(await keysIn(memory, `${TARGET}files/`)).toEqual([]);
  });

  it.each([
    [5, "a"],
    [5, "m1000"],
    [MANY, "a"],
    [1100, "m1000"],
  ])("loses none of %i files to a move to %s, which the copy has passed", async (count, to) => {
    const { meeting, source, expectWhole } = await withSource(count);
    await source.files.write("z", "moved");
    const moment = count === 5 ? reads(`${SOURCE}files/z`) : reads(`${SOURCE}files/m1100`);
    await meeting(moment, () => source.files.move("z", to, { overwrite: true })).fork("source", "copy");
    await expectWhole();
  });

  it("keeps its redactions", async () => {
    const { user, memory, source, copy } = await withSource(0);
    const transcript = [{ id: "first" }, { id: "b", text: "secret" }, { id: "c" }];
    const { version } = await source.history().append(transcript.slice(1));
    await source.history().splice({ from: 1, remove: 1, ifVersion: version });
    for (const at of [undefined, 1]) {
      await user().fork("source", "copy", { at });
      await copy.history().merge(transcript);
      expect((await copy.history().read()).entries).toEqual([{ id: "first" }, { id: "c" }]);
      expect(await keysHolding(memory, "secret")).toEqual([]);
      await copy.delete();
    }
  });

  it("and is damaged gives that error, and no target", async () => {
    const { user, memory, source, copy } = await withSource(5);
    await source.history().append(numbered(100));
    const chunk = (await keysIn(memory, `${SOURCE}history/`)).find((key) => !key.includes("head"));
    await memory.put(chunk, toBytes("torn"), OVERWRITE);
    await expectError(user().fork("source", "copy"), "damaged");
    expect([await copy.info(), await keysIn(memory, `${TARGET}files/`)]).toEqual([null, []]);
  });
});

describe("an unfinished fork", () => {
  it.each(["its cursor", "a fresh call"])("is not listed when a step fails, and %s finishes it", async (way) => {
    const { user, memory, source, copy, listed, expectWhole } = await withSource(MANY);
    const { cursor } = await user().fork("source", "copy", { stepwise: true, title: "Mine" });
    const failing = user(down(memory, (call) => call.keys[0] === `${TARGET}files/m1500`));
    await expectError(failing.fork("source", "copy", { cursor }), "unavailable");
    expect([await listed(), await copy.info()]).toEqual([["source"], null]);
    await source.files.delete("m1001");
    await user().fork("source", "copy", way === "its cursor" ? { cursor } : { title: "Mine" });
    expect([await listed(), (await copy.info())?.title]).toEqual([["copy", "source"], "Mine"]);
    await expectWhole();
  });

  it("holds nothing, when begun again, that has been redacted since", async () => {
    const { user, memory, source } = await withSource(MANY);
    const { version } = await source.history().append(["secret"]);
    const { cursor } = await user().fork("source", "copy", { stepwise: true });
    await source.history().splice({ from: 1, remove: 1, ifVersion: version });
    await user().fork("source", "copy");
    expect(await keysHolding(memory, "secret")).toEqual([]);
    await expectError(user().fork("source", "copy", { cursor }), "invalid_cursor");
  });

  it("refuses writers, zips and other forks, and its last step can be repeated", async () => {
    const { user, copy, expectWhole } = await withSource(MANY);
    const { cursor } = await user().fork("source", "copy", { stepwise: true });
    await expectError(copy.history().append(["early"]), "session_forking");
    await expectError(copy.files.write("early", ""), "session_forking");
    await expectError(copy.update({ title: "Early" }), "session_forking");
    await expectError(user().fork("source", "copy", { files: false }), "session_forking");
    await expectError(user().fork("copy", "third"), "not_found");
    await expectError(copy.zip(), "not_found");
    await user().fork("source", "copy", { cursor });
    await copy.history().append(["later"]);
    await copy.update({ title: "Later" });
    expect(await user().fork("source", "copy", { cursor })).toEqual({});
    expect((await copy.history().read()).entries).toEqual([{ id: "first" }, "later"]);
    await expectWhole();
  });

  it("refuses the delete of one of its files or logs", async () => {
    const { user, copy, expectWhole } = await withSource(MANY);
    const { cursor } = await user().fork("source", "copy", { stepwise: true });
    await expectError(copy.files.delete("m1000"), "session_forking");
    await expectError(copy.history().delete(), "session_forking");
    await user().fork("source", "copy", { cursor });
    expect((await copy.history().read()).count).toBe(1);
    await expectWhole();
  });

  it("stays deleted", async () => {
    const { user, memory, copy, listed } = await withSource(MANY);
    const { cursor } = await user().fork("source", "copy", { stepwise: true });
    await copy.delete();
    await expectError(user().fork("source", "copy", { cursor }), "invalid_cursor", "deleted");
    expect([await listed(), await keysIn(memory, `${TARGET}files/`)]).toEqual([["source"], []]);
  });

  it("is swept once it has been abandoned, and not before", async () => {
    const { user, memory, clock, sweepAll } = await withSource(MANY);
    await user().fork("source", "copy", { stepwise: true });
    expect(await sweepAll()).toMatchObject({ unfinishedDeletes: 0 });
    clock.advance(FORK_IDLE_MS);
    expect(await sweepAll()).toMatchObject({ unfinishedDeletes: 1 });
    expect(await keysIn(memory, `${TARGET}files/`)).toEqual([]);
  });

  it("is not finished while an unanswered PUT may still land", async () => {
    const { meeting, clock, expectWhole } = await withSource(5);
    const began = clock.now();
    await meeting(writesFile, () => Promise.reject(new BucketFault("unsure", "No answer."))).fork("source", "copy");
    expect(clock.now() - began).toBeGreaterThanOrEqual(DELETE_LANDS_MS);
    await expectWhole();
  });

  it.each(["s3", "r2"] as const)("on %s, leaves no PUT that brings a deleted file back later", async (store) => {
    const { user, memory, copy, settle } = await withSource(1, { can: STORES[store] });
    const late = [];
    const through = intercept(memory, (call, send) => {
      if (late.length > 0 || !writesFile(call)) return send();
      late.push(send);
      throw new BucketFault("unsure", "No answer.");
    });
    await user(through).fork("source", "copy");
    expect(await copy.files.delete("m1000")).toBe(true);
    await settle();
    await late[0]();
    expect(await copy.files.stat("m1000")).toBeNull();
  });
});

describe("a session in use", () => {
  it.each(["s3", "r2", "oldMinio"] as const)(
    "on %s, may be taking back a first write as a file arrives",
    async (store) => {
      const { meeting, memory, clock, expectWhole } = await withSource(1, { can: STORES[store] });
      const key = `${TARGET}files/m1000`;
      const until = clock.now() + CLAIM_MS;
      const claim = () => memory.put(key, claimBody("nonce"), OVERWRITE, { metadata: claimMetadata(until) });
      await meeting(writesFile, claim).fork("source", "copy");
      expect((await memory.head(key)).modifiedAt).toBeGreaterThanOrEqual(until);
      await expectWhole();
    },
  );

  it("is out of the reach of any cursor", async () => {
    const { user, memory, copy, settle } = await withSource(MANY);
    const { cursor: another } = await user().fork("source", "third", { stepwise: true });
    await copy.files.write("m1000", "mine");
    await settle();
    const before = await snapshot(memory, TARGET);
    const cursors = cursorsOf([USER, "fork", "source", "copy", undefined, "main", true], { id: "", waits: 0 });
    const { fork } = JSON.parse((await contentsOf(memory, `${USER}sessions/third/session.json`)).values().next().value);
    for (const cursor of ["0:", another])
      await expectError(user().fork("source", "copy", { cursor }), "invalid_cursor");
    for (const id of ["0", fork.id])
      await expectError(user().fork("source", "copy", cursors.at({ id })), "invalid_cursor", "Fork without a cursor");
    await expectError(user().fork("source", "copy", cursors.at({ waits: 1 })), "already_exists");
    expect(await snapshot(memory, TARGET)).toEqual(before);
  });

  it("may be only files that another tool wrote", async () => {
    const { user, memory } = await withSource(1);
    await memory.put(`${TARGET}files/theirs`, toBytes("theirs"), OVERWRITE);
    await expectError(user().fork("source", "copy"), "already_exists");
    expect(await keysIn(memory, TARGET)).toEqual([`${TARGET}files/theirs`]);
  });

  it("may have begun after the fork looked", async () => {
    const { meeting, copy } = await withSource(5);
    const claims = (call: Call) => call.writes && call.keys[0] === `${TARGET}session.json`;
    await expectError(meeting(claims, () => copy.history().append(["mine"])).fork("source", "copy"), "already_exists");
    expect([(await copy.history().read()).entries, (await copy.files.list())?.entries]).toEqual([["mine"], []]);
  });
});
