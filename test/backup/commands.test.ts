import { readdirSync, rmSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { diskBucket } from "../../src/bucket/disk/disk.ts";
import { fileNameOf } from "../../src/bucket/disk/file.ts";
import { s3Bucket } from "../../src/bucket/s3/s3.ts";
import { sweep } from "../../src/operations/sweep/sweep.ts";
import { createStore } from "../../src/store.ts";
import { systemClock } from "../../src/wire/clock.ts";
import { PATIENTLY, useFolder, useServedFolder } from "../cli/run.ts";
import { MINIO_BIN, startMinio } from "../support/minio.ts";
import { keysIn, numbered } from "../support/sessions.ts";
import { s3Variables } from "../support/worker.ts";
import { fill, seenIn } from "./site.ts";

describe("on a local folder", PATIENTLY, () => {
  const { run, at, write, path } = useFolder();

  test("a deleted session comes back, a fault fails, and a wrong place is refused", async () => {
    const bucket = diskBucket(at(".haversack"));
    const user = createStore({ bucket }).user({ tenant: "local", user: "me" });
    for (let index = 0; index < 7; index++) await user.session(`s${index}`).files.write("a.txt", "kept");
    await bucket.close();
    write({ "documents/letter.txt": "mine" });
    expect(await run("backup documents")).toMatchObject({ code: 2, stderr: expect.stringContaining("other files") });
    expect(await run("restore nowhere")).toMatchObject({ code: 2, stderr: expect.stringContaining("no backup") });
    expect(await run("backup copy", { terminal: true })).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^Backed up 7 sessions and workspaces: copied 14 objects/),
      stderr: expect.stringContaining("copied"),
    });
    expect(await run("restore copy --session s0")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("--overwrite"),
    });
    await run("rm s0 --session");
    expect((await run("restore copy --session s0")).code).toBe(0);
    expect((await run("cat s0 a.txt")).stdout).toBe("kept");
    expect((await run("restore copy --data fresh --json")).json()).toMatchObject([{ restored: 7 }]);
    const key = "tenants/local/users/me/sessions/s1/files/a.txt";
    rmSync(at(`copy/objects/${fileNameOf(key)}`));
    expect(await run("verify copy")).toMatchObject({ code: 1, stderr: `haversack: The object ${key} is missing.\n` });
    expect(readdirSync(path).sort()).toEqual([".haversack", "copy", "documents", "fresh"]);
  });
});

describe("on a folder that a server holds", PATIENTLY, () => {
  const served = useServedFolder();

  test("backup and verify read through the server, which gives no object for an API token", async () => {
    const reference = await fill(served.user.session("s"));
    await served.user.session("s").files.write("large", new Uint8Array(600_000));
    for (const command of ["backup copy", "verify", "verify copy", "restore copy --data fresh"])
      expect(await served.run(command), command).toMatchObject({ code: 0, stderr: "" });
    expect(await served.run("restore copy")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("Stop it first"),
    });
    const bucket = diskBucket(served.at("fresh"));
    const copy = createStore({ bucket }).user({ tenant: "local", user: "me" }).session("s");
    expect(await seenIn(copy, reference)).toEqual(await seenIn(served.user.session("s"), reference));
    await bucket.close();
    const token = (await served.run("token --scope admin")).stdout.trim();
    const request = { method: "POST", headers: { Authorization: `Bearer ${token}` }, body: '"haversack.json"' };
    expect((await fetch(`${served.url}/upkeep/objects/get`, request)).status).toBe(401);
  });
});

describe.runIf(MINIO_BIN)("on MinIO", { timeout: 180_000 }, () => {
  const { run, start, path } = useFolder();
  let minio: Awaited<ReturnType<typeof startMinio>>;
  beforeAll(async () => {
    minio = await startMinio();
  }, 60_000);
  afterAll(() => minio.stop());

  function place(prefix: string) {
    const bucket = s3Bucket({ ...minio.options, prefix });
    const store = createStore({ bucket, ring: 4 });
    const user = (tenant = "acme") => store.user({ tenant, user: "u" });
    return { bucket, store, user, env: { ...s3Variables(minio.options), S3_PREFIX: prefix } };
  }

  test("a tenant is backed up beside its writers, and moved without losing a write", async () => {
    const [old, early, moved] = ["old", "early", "new"].map(place);
    const reference = await fill(old.user().session("s"));
    const large = new Uint8Array(6_000_000).fill(7);
    await old.user().session("s").files.track("upload").write("large", large);
    await old.user("neighbour").session("s").history().append(["stays"]);
    const counts = [0, 0, 0];
    let isWriting = true;
    const writers = counts.map(async (_, index) => {
      const session = old.user().session(`busy${index}`);
      while (isWriting) {
        await session.history().append(numbered(1, { from: counts[index], bytes: 12_000 }));
        await session.files.write("count", String(++counts[index]));
      }
    });
    const BACKUP = "backup s3://haversack/move --tenant acme --json";
    const entriesAt = async ({ user }, index: number) =>
      (await user().session(`busy${index}`).history().read()).entries;
    try {
      await vi.waitUntil(() => counts.every((count) => count > 3), PATIENTLY);
      for (let round = 0; round < 2; round++) {
        const acknowledged = [...counts];
        expect(await run(BACKUP, old)).toMatchObject({ code: 0, stderr: "" });
        expect(await run("restore s3://haversack/move --overwrite", early)).toMatchObject({ code: 0, stderr: "" });
        for (const [index, least] of acknowledged.entries()) {
          const entries = await entriesAt(early, index);
          expect(entries).toEqual(numbered(Math.max(entries.length, least), { bytes: 12_000 }));
          expect(counts[index]).toBeGreaterThan(least);
        }
      }
      expect(await run("verify", old)).toMatchObject({ code: 0, stderr: "" });
    } finally {
      isWriting = false;
      await Promise.all(writers);
    }

    expect((await run(BACKUP, old)).code).toBe(0);
    expect((await run(BACKUP, old)).json()).toMatchObject([{ copied: 0, dropped: 0 }]);
    expect((await run("restore s3://haversack/move --json", moved)).json()).toMatchObject([
      { restored: 4, kept: 0, faults: [] },
    ]);
    expect((await run("verify --tenant acme", moved)).code).toBe(0);
    for (const [index, count] of counts.entries()) {
      expect(await entriesAt(moved, index)).toEqual(numbered(count, { bytes: 12_000 }));
      expect(await (await moved.user().session(`busy${index}`).files.read("count"))?.text()).toBe(String(count));
    }
    const session = moved.user().session("s");
    expect(await seenIn(session, reference)).toEqual(await seenIn(old.user().session("s"), reference));
    expect(Buffer.compare(await (await session.files.read("large")).bytes(), large)).toBe(0);
    expect((await session.files.undo("upload")).restored).toEqual(["large"]);
    expect(await keysIn(moved.bucket, "tenants/neighbour/")).toEqual([]);

    await old.store.tenant("acme").erase();
    await sweep({ bucket: old.bucket, cursor: "", clock: { ...systemClock, now: () => Date.now() + 3_700_000 } });
    expect((await run(BACKUP, old)).code).toBe(0);
    for (const { bucket } of [old, place("move")]) expect(await keysIn(bucket, "tenants/acme/")).toEqual([]);
    expect((await old.user("neighbour").session("s").history().read()).entries).toEqual(["stays"]);
  });

  test("verify goes on after a kill", async () => {
    const many = place("many");
    for (const { id } of numbered(90)) await many.user().session(id).update({});
    const first = start(["verify"], many);
    await vi.waitUntil(() => readdirSync(path).some((name) => name.endsWith(".json")), { ...PATIENTLY, interval: 2 });
    await first.stop("SIGKILL");
    expect(await run("verify", many)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^Read 90 /),
      stderr: expect.stringContaining("Going on after"),
    });
  });
});
