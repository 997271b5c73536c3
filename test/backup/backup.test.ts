import { describe, expect, it } from "vitest";
import { type Bucket, OVERWRITE } from "../../src/bucket/bucket.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { toBytes } from "../../src/contract/bytes.ts";
import { claimBody, claimMetadata } from "../../src/files/changes/claims.ts";
import { shareKey } from "../../src/layout/keys.ts";
import { sweep } from "../../src/operations/sweep/sweep.ts";
import format1 from "../fixtures/format-1.json" with { type: "json" };
import { PREFIX } from "../support/deployment.ts";
import { contentsOf, expectError, idsOf, keysHolding, keysIn, numbered } from "../support/sessions.ts";
import { fill, killedAfter, seenIn, site } from "./site.ts";

const ONE = { tenant: "t", user: "u", session: "s" };
const listed = async (user) => idsOf((await user.sessions()).sessions);
const textOf = async (files, path: string) => (await files.read(path))?.text();
const chunksIn = async (bucket: Bucket) => (await keysIn(bucket)).filter((key) => /main\/[0-9a-f]+\/\d/.test(key));

async function backedUp() {
  const at = site();
  const reference = await fill(at.user().session("s"));
  await at.user().workspace("tenant", "w").write("a.txt", "shared");
  expect(await at.backUp()).toMatchObject({ units: 2, faults: [] });
  return { ...at, reference, before: await seenIn(at.user().session("s"), reference) };
}

/** Runs `meanwhile` once, just before a key that matches is read. */
function before(bucket: Bucket, key: RegExp, meanwhile: () => Promise<unknown>) {
  let once: Promise<unknown> | undefined;
  return intercept(bucket, async (call, send) => {
    if (call.method !== "get" || !key.test(call.keys[0])) return send();
    once ??= meanwhile();
    await once;
    return send();
  });
}

/** The bucket, with one bit of an object flipped on the way out. */
const rotten = (bucket: Bucket, name: string): Bucket => ({
  ...bucket,
  async get(key, range) {
    const object = await bucket.get(key, range);
    if (!object || !key.endsWith(name)) return object;
    const bytes = (await object.bytes()).map((byte, index) => (index ? byte : byte ^ 1));
    return { ...object, bytes: async () => bytes, stream: () => new Blob([bytes]).stream() };
  },
});

describe("backup", () => {
  it("keeps all that a session holds, and a sweep of the restored bucket finds nothing to mend", async () => {
    const { user, other, restore, verify, backup, reference, before, clock } = await backedUp();
    expect(before).toMatchObject({
      attachment: "scan",
      step: 2,
      executable: true,
      branches: [[{ id: "first answer" }]],
    });
    clock.advance(3_600_000);
    expect(await restore({ bucket: other })).toMatchObject({ restored: 2, kept: 0, faults: [] });
    expect(await keysIn(other, "restore/")).toEqual([]);
    const keys = await keysIn(other);
    clock.advance(3_600_000);
    expect((await sweep({ bucket: other, clock, cursor: "" })).problems).toEqual([]);
    expect(await keysIn(other)).toEqual(keys);
    const session = user(other).session("s");
    expect(await seenIn(session, reference)).toEqual(before);
    expect(await listed(user(other))).toEqual(["s"]);
    expect(await textOf(user(other).workspace("tenant", "w"), "a.txt")).toBe("shared");
    expect(await session.files.undo("turn")).toMatchObject({ restored: ["report.md"], conflicts: [] });
    expect(await textOf(session.files, "report.md")).toBe("old");
    for (const entry of numbered(6, { from: 100 })) await session.history().append([entry]);
    for (const bucket of [backup, other]) expect(await verify(bucket)).toMatchObject({ units: 2, faults: [] });
  });

  it("reads no session that has not changed, and copies only what has", async () => {
    const { user, live, backUp } = await backedUp();
    const calls: string[] = [];
    const bucket = intercept(live, (call, send) => {
      calls.push(`${call.method} ${call.keys}`);
      return send();
    });
    expect(await backUp({ bucket })).toMatchObject({ units: 2, copied: 0, dropped: 0 });
    expect(calls.filter((call) => call !== "get haversack.json")).toEqual(["list tenants/", "list policies/"]);
    await user().session("s").history().append([1]);
    await user().session("s").files.write("run.sh", "pwd");
    expect(await backUp()).toMatchObject({ copied: 2, dropped: 0 });
  });

  it("drops what was redacted, deleted and erased", async () => {
    const { user, store, backup, backUp, verify } = await backedUp();
    await user(undefined, "gone").session("s").files.write("a", "SECRET");
    await user().session("deleted").history().append(["SECRET"]);
    const session = user().session("s");
    await session.files.write("secret.txt", "SECRET");
    const { version } = await session.history("long").append(["SECRET", ...numbered(40)]);
    await backUp();
    expect(await keysHolding(backup, "SECRET")).toHaveLength(4);
    await session.history("long").splice({ ifVersion: version, from: 0, remove: 1, erase: true });
    await session.files.delete("secret.txt");
    await user().session("deleted").delete();
    await store().tenant("t").eraseUser("gone");
    await backUp();
    expect(await keysHolding(backup, "SECRET")).toEqual([]);
    expect((await keysIn(backup)).join()).not.toMatch(/gone|deleted|secret/);
    expect(await verify(backup)).toMatchObject({ units: 2, faults: [] });
  });

  it("takes a log that is spliced, and a file that is moved, under it", async () => {
    const { user, live, other, backUp, restore } = site();
    const session = user().session("s");
    const { version } = await session.history().append(numbered(40));
    await session.files.write("z.txt", "moved");
    const splice = () => session.history().splice({ ifVersion: version, from: 0, remove: 1, erase: true });
    const bucket = before(before(live, /main\/[0-9a-f]+\/\d/, splice), /z.txt/, () =>
      session.files.move("z.txt", "a.txt"),
    );
    expect((await backUp({ bucket })).faults).toEqual([]);
    await restore({ bucket: other });
    expect((await user(other).session("s").history().read()).entries).toEqual(numbered(39, { from: 1 }));
    expect(await textOf(user(other).session("s").files, "a.txt")).toBe("moved");
  });

  it("drops a file that came and went while it ran", async () => {
    const { user, live, backup, backUp } = site();
    const session = user().session("s");
    await session.history().append([1]);
    await backUp({ bucket: before(live, /head.jsonl/, () => session.files.write("brief", "SECRET")) });
    expect(await keysHolding(backup, "SECRET")).toHaveLength(1);
    await session.files.delete("brief");
    await backUp();
    expect(await keysHolding(backup, "SECRET")).toEqual([]);
  });

  it("leaves out claims and shares, and takes what another tool has written", async () => {
    const { user, live, backup, other, backUp, restore } = await backedUp();
    await live.put(`${PREFIX}files/deleted.txt`, claimBody("1"), OVERWRITE, { metadata: claimMetadata(0) });
    await live.put(PREFIX + shareKey("1"), toBytes("grant"), OVERWRITE);
    const foreign = ["tenants/t/users/u/sessions/tool/files/a", "tenants/t/loose", "tenants/t/workspaces/w/g"];
    for (const key of foreign) await live.put(key, toBytes("theirs"), OVERWRITE, { metadata: { by: "tool" } });
    expect(await backUp()).toMatchObject({ units: 3, faults: [] });
    expect((await keysIn(backup)).join()).not.toMatch(/deleted.txt|share/);
    expect((await restore({ bucket: other })).faults).toEqual([]);
    for (const key of foreign) expect((await other.head(key))?.metadata?.by).toBe("tool");
    expect(await listed(user(other))).toContain("tool");
  });

  it("killed at any write, still holds each log whole, and the next run finishes it", async () => {
    for (let writes = 0, isDone = false; !isDone; writes++) {
      const { user, backup, other, backUp, restore, verify } = site();
      const log = user().session("s").history();
      const { version } = await log.append(numbered(40));
      await backUp();
      await log.splice({ ifVersion: version, from: 0, remove: 40, entries: numbered(50, { from: 40 }), erase: true });
      await user().session("s").files.write("a", "a");
      isDone = await backUp({ backup: killedAfter(backup, writes) }).then(Boolean, () => false);
      const { faults } = await restore({ bucket: other });
      expect(faults.map(({ key }) => key)).toEqual(isDone || writes === 0 ? [] : ["backup.json"]);
      const { entries } = await user(other).session("s").history().read();
      expect([numbered(40), numbered(50, { from: 40 })]).toContainEqual(entries);
      expect((await backUp()).copied).toBeLessThanOrEqual(writes > 4 ? 1 : 4);
      expect((await verify(backup)).faults).toEqual([]);
      expect(await keysHolding(backup, '"m0"')).toEqual([]);
    }
  });

  it("names damage in the bucket, and keeps the sound copy", async () => {
    const { user, live, other, backUp, restore, reference, before } = await backedUp();
    await live.delete([`${PREFIX}history/main/head.jsonl`]);
    await user().session("s").notes.write("é.md", "changed");
    const { faults } = await backUp({ bucket: rotten(live, "é.md") });
    expect(faults.map(({ key }) => key)).toEqual([`${PREFIX}history/main/`, `${PREFIX}notes/files/é.md`]);
    await restore({ bucket: other });
    expect(await seenIn(user(other).session("s"), reference)).toEqual(before);
  });

  it("of a user holds nobody else, and refuses to replace other data", async () => {
    const { user, live, backup, other, backUp } = await backedUp();
    await user(live, "u2").session("s").files.write("a", "a");
    await expectError(backUp({ backup: other, tenant: "typo" }), "not_found");
    expect(await backUp({ backup: other, tenant: "t", user: "u" })).toMatchObject({ units: 1 });
    const held = await contentsOf(backup, "");
    await expectError(backUp({ tenant: "t" }), "misconfigured", "would replace it");
    await expectError(backUp({ backup: live }), "misconfigured", "is no backup");
    await live.delete(await keysIn(live, ""));
    await expectError(backUp(), "misconfigured", "emptied");
    expect(await contentsOf(backup, "")).toEqual(held);
  });

  it("takes a bucket in format 1", async () => {
    const { user, live, other, backUp, restore, verify } = site();
    for (const [key, { body, ...attributes }] of Object.entries(format1))
      await live.put(key, toBytes(body), OVERWRITE, attributes);
    expect((await verify()).faults).toEqual([]);
    expect((await backUp()).faults).toEqual([]);
    expect((await restore({ bucket: other })).faults).toEqual([]);
    const [old, copy] = [live, other].map((bucket) => user(bucket, "Ann@example.com", "acme"));
    expect(await listed(copy)).toEqual(["é".repeat(30), "Trip/1"]);
    const entries = async (of) => (await of.session("Trip/1").history().raw.read()).entries;
    expect(await entries(copy)).toEqual(await entries(old));
  });
});

describe("restore", () => {
  it("brings back a deleted session, listed, to replicas that knew it, and none of its old versions or handles", async () => {
    const { user, backUp, restore, reference, before } = await backedUp();
    const [warm, pin] = [user(), {}];
    await user().session("s", { pin }).files.write("a", "a");
    const { version } = await warm.session("s").history().read();
    await backUp();
    await user().session("s").delete();
    expect(await listed(warm)).toEqual([]);
    expect(await restore(ONE)).toMatchObject({ restored: 1, faults: [] });
    expect(await listed(warm)).toEqual(["s"]);
    expect(await seenIn(warm.session("s"), reference)).toEqual(before);
    await expectError(warm.session("s").history().append([1], { ifVersion: version }), "precondition_failed");
    await expectError(user().session("s", { pin }).files.write("b", "b"), "session_deleted");
    await expectError(restore({ ...ONE, session: "typo" }), "not_found");
  });

  it("lifts the expiry of a session that is asked for by name", async () => {
    const { user, clock, other, backUp, restore } = site();
    await user()
      .session("s")
      .update({ expiresAt: new Date(clock.now() + 3_600_000).toISOString() });
    await backUp();
    clock.advance(7_200_000);
    await restore({ ...ONE, bucket: other });
    await sweep({ bucket: other, clock, cursor: "", idleSeconds: 600 });
    expect(await listed(user(other))).toEqual(["s"]);
  });

  it("overwrites only when told to, and never with a damaged copy", async () => {
    const { user, live, backup, restore, settle, reference, before } = await backedUp();
    await user().session("s").history().append(["later"]);
    await user().workspace("tenant", "w").write("a.txt", "later");
    await settle();
    const held = await contentsOf(live);
    expect(await restore()).toMatchObject({ restored: 0, kept: 2 });
    const { faults } = await restore({ overwrite: true, backup: rotten(rotten(backup, "files/run.sh"), "a.txt") });
    expect(faults).toHaveLength(2);
    expect(await contentsOf(live)).toEqual(held);
    expect(await restore({ overwrite: true })).toMatchObject({ restored: 2, faults: [] });
    expect(await seenIn(user().session("s"), reference)).toEqual(before);
    expect(await textOf(user().workspace("tenant", "w"), "a.txt")).toBe("shared");
  });

  it("killed at any write, lists no half session and lets nobody write to one, and the next run finishes", async () => {
    const { user, clock, restore, reference, before } = await backedUp();
    let refusals = 0;
    for (let writes = 0, isDone = false; !isDone; writes++) {
      const bucket = memoryBucket({ clock });
      await user(bucket, "u2").session("probed").update({});
      isDone = await restore({ bucket: killedAfter(bucket, writes) }).then(Boolean, () => false);
      const session = user(bucket).session("s");
      if ((await listed(user(bucket))).length) expect(await seenIn(session, reference)).toEqual(before);
      else if (await bucket.head(`${PREFIX}session.json`)) {
        expect(await session.info()).toBeNull();
        await expectError(session.files.write("a", "a"), "session_forking");
        refusals++;
      }
      clock.advance(120_000);
      expect((await restore({ bucket })).faults).toEqual([]);
      expect(await seenIn(user(bucket).session("s"), reference)).toEqual(before);
      expect(await textOf(user(bucket).workspace("tenant", "w"), "a.txt")).toBe("shared");
    }
    expect(refusals).toBeGreaterThan(10);
  });

  it("going on after a kill does not overwrite again what was written since", async () => {
    const { user, live, restore } = await backedUp();
    const dies = intercept(live, async (call, send) => {
      if (call.method === "delete" && call.keys[0].startsWith("restore/")) throw new Error("killed");
      return send();
    });
    await expect(restore({ ...ONE, bucket: dies, overwrite: true })).rejects.toThrow("killed");
    await user().session("s").files.write("since", "kept");
    await restore({ ...ONE, overwrite: true });
    expect(await textOf(user().session("s").files, "since")).toBe("kept");
  });

  it("leaves nothing of a session whose copy is damaged", async () => {
    const { user, backup, other, restore } = await backedUp();
    const { faults } = await restore({ bucket: other, backup: rotten(backup, "files/run.sh") });
    expect(faults).toEqual([{ key: PREFIX, message: expect.stringContaining("run.sh does not match") }]);
    expect(await listed(user(other))).toEqual([]);
    expect(await keysHolding(other, "answer")).toEqual([]);
  });
});

describe("verify", () => {
  it("names each fault in a bucket, and writes nothing", async () => {
    const { user, live, verify, settle } = await backedUp();
    await user().session("s").files.write("large", new Uint8Array(300_000));
    for (const id of ["record", "unlisted"]) await user().session(id).update({});
    await settle();
    const [chunk] = await chunksIn(live);
    await live.delete([chunk, ...(await keysIn(live)).filter((key) => key.endsWith(".unlisted"))]);
    for (const key of [`${PREFIX}state/!plan/head.jsonl`, "tenants/t/users/u/sessions/record/session.json"])
      await live.put(key, toBytes("{"), OVERWRITE);
    const { faults } = await verify(killedAfter(rotten(live, "large"), 0));
    expect(faults.map(({ key }) => key).sort()).toEqual([
      "tenants/t/users/u/sessions/record/",
      `${PREFIX}files/large`,
      chunk,
      `${PREFIX}state/!plan/`,
      "tenants/t/users/u/sessions/unlisted/",
    ]);
  });

  it("misses no object, and no workspace, that a backup has lost; the next backup mends it", async () => {
    const { backup, verify, backUp } = await backedUp();
    const lost = [await keysIn(backup, "tenants/t/workspaces/"), ...(await keysIn(backup)).map((key) => [key])];
    for (const keys of lost) {
      await backup.delete(keys);
      expect((await verify(backup)).faults, keys.join()).not.toEqual([]);
      await backUp();
      expect((await verify(backup)).faults).toEqual([]);
    }
  });

  it("goes on from a checkpoint to the same result", async () => {
    const { user, live, verify } = site();
    for (let index = 0; index < 14; index++) await user().session(`s${index}`).files.write("a.txt", "a");
    const checkpoints: object[] = [];
    const whole = await verify(rotten(live, "s0/files/a.txt"), { onCheckpoint: (at) => checkpoints.push(at) });
    expect(whole).toMatchObject({ units: 14, faults: [{}] });
    expect(checkpoints).toHaveLength(2);
    for (const resume of checkpoints) expect(await verify(live, { resume })).toEqual(whole);
  });
});
