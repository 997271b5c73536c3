import { describe, expect, it } from "vitest";
import { BucketFault, OVERWRITE } from "../../../src/bucket/bucket.ts";
import { type Call, intercept } from "../../../src/bucket/wrappers/intercept.ts";
import { toBytes } from "../../../src/contract/bytes.ts";
import { claimBody, claimMetadata } from "../../../src/files/changes/claims.ts";
import { CLAIM_MS, DELETE_LANDS_MS, FORK_IDLE_MS } from "../../../src/layout/times.ts";
import { createStore } from "../../../src/store.ts";
import { cursorsOf } from "../../../src/wire/cursor.ts";
import { unzip } from "../../simulation/forks/unzip.ts";
import { STORES } from "../../support/abilities.ts";
import { snapshot } from "../../support/service.ts";
import { contentsOf, expectError, keysHolding, keysIn } from "../../support/sessions.ts";
import { down, MANY, reads, TARGET, USER, withSource, writesFile } from "./source.ts";

const claims = (call: Call) => call.writes && call.keys[0] === `${TARGET}session.json`;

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

  it("shows readers nothing, and everything once it is whole", async () => {
    const { user } = await withSource(MANY);
    const { cursor } = await user().fork("source", "copy", { stepwise: true });
    const readAll = async ({ files, history }) => [
      await (await files.read("m1000"))?.text(),
      (await files.stat("m1000"))?.size,
      (await files.readLines("m1000"))?.totalLines,
      (await files.readMany(["m1000"]))[0]?.size,
      (await files.list("", { limit: 1 }))?.entries[0]?.name,
      (await files.search({ pattern: "text 0" })).results[0]?.path,
      [...(await unzip(await files.zip())).keys()][0],
      (await history().read()).entries[0],
    ];
    const reader = user().session("copy");
    expect((await readAll(reader)).filter(Boolean)).toEqual([]);
    await user().fork("source", "copy", { cursor });
    expect((await readAll(reader)).filter(Boolean)).toHaveLength(8);
  });

  it("is not read in part by a call that meets its last step", async () => {
    const { user, meeting } = await withSource(MANY);
    const { cursor } = await user().fork("source", "copy", { stepwise: true });
    const reader = meeting(reads(`${TARGET}session.json`), () => user().fork("source", "copy", { cursor }));
    expect((await reader.session("copy").files.list("")).entries).toHaveLength(MANY);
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

  it("may be such files beside a record that holds the id for an upload link", async () => {
    const { user, memory, clock } = await withSource(1);
    const signLink = async () => "link";
    const linking = createStore({ bucket: memory, clock, signLink }).user({ tenant: "t", user: "u" });
    await linking.session("copy").files.link("upload", { kind: "upload" });
    await memory.put(`${TARGET}files/theirs`, toBytes("theirs"), OVERWRITE);
    await expectError(user().fork("source", "copy"), "already_exists");
    expect(await keysIn(memory, TARGET)).toEqual([`${TARGET}files/theirs`, `${TARGET}session.json`]);
  });

  it("may have begun after the fork looked", async () => {
    const { meeting, copy } = await withSource(5);
    await expectError(meeting(claims, () => copy.history().append(["mine"])).fork("source", "copy"), "already_exists");
    expect([(await copy.history().read()).entries, (await copy.files.list())?.entries]).toEqual([["mine"], []]);
  });

  it("is not told that an append stands, when the fork has replaced its log", async () => {
    const { user, memory, copy } = await withSource(0);
    const [reread, forked] = [Promise.withResolvers(), Promise.withResolvers()];
    let isStored = false;
    const slow = intercept(memory, async (call, send) => {
      const result = await send();
      if (!isStored && call.writes) {
        isStored = true;
        throw new BucketFault("unsure", "No answer.");
      }
      if (isStored && reads(`${TARGET}session.json`)(call)) {
        setTimeout(reread.resolve);
        await forked.promise;
      }
      return result;
    });
    let appending: Promise<unknown>;
    const overtaken = intercept(memory, async (call, send) => {
      if (claims(call) || call.keys[0].startsWith(`${TARGET}history/`)) {
        appending ??= user(slow).session("copy").history().append(["mine"]);
        await reread.promise;
      }
      return send();
    });
    await user(overtaken).fork("source", "copy");
    forked.resolve();
    await expectError(appending, "outcome_unknown");
    expect((await copy.history().read()).entries).toEqual([{ id: "first" }]);
  });
});
