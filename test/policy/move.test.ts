// The recipe "Moving a tenant" of docs/tenants.md, step by step, while writers go on.
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { sweep } from "../../src/operations/sweep/sweep.ts";
import { createStore } from "../../src/store.ts";
import { fill, seenIn, site } from "../backup/site.ts";
import { contentsOf, keysIn } from "../support/sessions.ts";

const TENANT = "moving";
const MINUTE = 60_000;

test("moving a tenant loses no write, and leaves nothing behind", { timeout: 60_000 }, async () => {
  const { clock, live: old, other: next, store, user, backUp, restore, verify, settle } = site();
  const reference = await fill(user(old, "ann", TENANT).session("full"));
  const before = await seenIn(user(old, "ann", TENANT).session("full"), reference);
  await user(old, "ann", "staying").session("s").files.write("a.md", "stays");
  await store(old).tenant(TENANT).setPolicy({ quotaBytes: 1e9 });
  const { userRevokedAt } = await store(old).tenant(TENANT).revoke({ user: "eve" });

  // Each replica keeps its cache, and is given the new bucket at a time of its own.
  const replicas = [0, 1, 2].map(() => {
    const replica = { bucket: old, store: createStore({ bucket: () => replica.bucket, clock, ring: 4 }) };
    return replica;
  });
  const written = replicas.map(() => ({ entries: [], files: new Set<string>(), tries: 0, refusals: 0 }));
  let isWriting = true;
  async function write(index: number) {
    const own = written[index];
    for (; isWriting; own.tries++, await setImmediate()) {
      const session = replicas[index].store.user({ tenant: TENANT, user: "ann" }).session(`s${index}`);
      const [name, [oldest]] = [`${own.tries}.md`, own.files];
      try {
        if (own.tries % 3 === 0)
          own.entries.push(
            await session
              .history()
              .append([own.tries])
              .then(() => own.tries),
          );
        else if (own.files.size > 5) own.files.delete(await session.files.delete(oldest).then(() => oldest));
        else own.files.add(await session.files.write(name, name).then(() => name));
      } catch (error) {
        if (error.code !== "tenant_suspended") throw error;
        own.refusals++;
      }
    }
  }
  const writing = Promise.all(replicas.map((_, index) => write(index)));
  async function letWrite(milliseconds = 0) {
    for (let left = milliseconds; left >= 0; left -= 10_000) {
      const tries = written.map((own) => own.tries);
      while (written.some((own, index) => own.tries < tries[index] + 4)) await Promise.race([writing, setImmediate()]);
      clock.advance(Math.min(left, 10_000));
    }
  }
  const counts = () => written.map(({ entries }) => entries.length);

  await letWrite(MINUTE);
  expect((await backUp({ tenant: TENANT })).faults).toEqual([]);
  await store(old).tenant(TENANT).setPolicy({ suspended: true });
  const atSuspension = counts();
  await letWrite(2 * MINUTE);
  // Replicas hear of it late, which is why the recipe waits.
  expect(counts()).not.toEqual(atSuspension);
  expect((await backUp({ tenant: TENANT })).copied).toBeGreaterThan(0);
  expect(await backUp({ tenant: TENANT })).toMatchObject({ copied: 0, dropped: 0, faults: [] });
  expect(await restore({ bucket: next })).toMatchObject({ kept: 0, faults: [] });
  expect((await verify(next, { tenant: TENANT })).faults).toEqual([]);
  const atRestore = counts();
  for (const replica of replicas) {
    replica.bucket = next;
    await letWrite();
  }
  expect(counts()).toEqual(atRestore);
  await store(next).tenant(TENANT).setPolicy({ suspended: false });
  await letWrite();
  await store(old).tenant(TENANT).erase();
  await letWrite();
  isWriting = false;
  await writing;
  await settle();
  clock.advance(65 * MINUTE);
  await sweep({ bucket: old, clock, maxCalls: 1e6 });
  await store(old).tenant(TENANT).deletePolicy();

  for (const [index, { entries, files, refusals }] of written.entries()) {
    const session = user(next, "ann", TENANT).session(`s${index}`);
    expect([refusals > 0, entries.length > atRestore[index]]).toEqual([true, true]);
    expect((await session.history().read()).entries).toEqual(entries);
    expect((await session.files.list()).entries.map(({ name }) => name)).toEqual([...files].sort());
  }
  expect(await seenIn(user(next, "ann", TENANT).session("full"), reference)).toEqual(before);
  const policy = { quotaBytes: 1e9, suspended: false, userRevokedAt };
  expect(await store(next).tenant(TENANT).policy({ user: "eve" })).toMatchObject(policy);
  expect([...(await contentsOf(old))].filter((object) => object.join().includes(TENANT))).toEqual([]);
  expect((await store(old).tenants()).tenants).toEqual(["staying"]);
  expect(await keysIn(next, "tenants/staying/")).toEqual([]);
});
