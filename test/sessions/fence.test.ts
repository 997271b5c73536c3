import { describe, expect, it } from "vitest";
import { OVERWRITE } from "../../src/bucket/bucket.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { toBytes } from "../../src/contract/bytes.ts";
import { createStore } from "../../src/store.ts";
import { deployment, PREFIX } from "../support/deployment.ts";
import { contentsOf, keysIn } from "../support/sessions.ts";

const LARGE = 2 * 1024 * 1024;

const WRITES = {
  "a file": [/files\/late$/, ({ files }) => files.write("late", "late")],
  "a note": [/notes\/files\/late$/, ({ notes }) => notes.write("late", "late")],
  "a stream": [
    /files\/late$/,
    ({ files }) => files.write("late", new Blob([new Uint8Array(LARGE)]).stream(), { size: LARGE }),
  ],
  "a batch": [/files\/late$/, ({ files }) => files.writeMany([{ path: "late", content: "late" }])],
  "a marker": [/files\/late\/$/, ({ files }) => files.createDirectory("late")],
  "an upload's record": [/uploads\//, ({ files }) => files.uploads.start("late")],
};

describe.each(Object.entries(WRITES))("%s that lands behind its session's delete", (_, [key, write]) => {
  it.each([
    ["session_deleting", false],
    ["outcome_unknown", true],
  ])("is gone, and told %s", async (code, isReused) => {
    const { session, memory, clock, settle } = await deployment();
    await session().files.write("old", "old");
    let isHeld = false;
    const slow = intercept(memory, async (call, send) => {
      if (call.method === "put" && key.test(call.keys[0]) && !isHeld) {
        isHeld = true;
        await session().delete();
        if (isReused) await session().files.write("new", "new");
        clock.advance(1000);
      }
      return send();
    });
    await expect(write(session("s", slow))).rejects.toMatchObject({ code });
    await settle();
    expect((await keysIn(memory, PREFIX)).filter((left) => key.test(left))).toEqual([]);
    expect((await session().info()) !== null).toBe(isReused);
  });
});

it("what a dead writer left behind a delete goes when the id is used again, or at the sweep", async () => {
  const { session, memory, sweepAll } = await deployment();
  for (const id of ["reused", "swept"]) {
    await session(id).history("side").append(["late"]);
    const copies = await contentsOf(memory, `tenants/t/users/u/sessions/${id}/history/`);
    await session(id).delete();
    copies.set(`tenants/t/users/u/sessions/${id}/files/late`, "late");
    for (const [key, text] of copies) await memory.put(key, toBytes(text), OVERWRITE);
  }
  await session("reused").files.write("late", "new", { ifAbsent: true });
  expect(await sweepAll()).toMatchObject({ unfinishedDeletes: 1 });
  expect(await session("swept").files.stat("late")).toBeNull();
  for (const id of ["reused", "swept"]) expect(await session(id).logs()).toEqual({ logs: [] });
});

it("writes that reuse an id at once take nothing from each other", async () => {
  const { session } = await deployment();
  await session().files.write("old", "old");
  await session().delete();
  const paths = ["a", "b", "c", "d", "e", "f"];
  await Promise.all(paths.map((path) => session().files.write(path, path)));
  expect((await session().files.list()).entries.map(({ name }) => name)).toEqual(paths);
});

it("a warm writer lifts an expiry that another replica has just set", async () => {
  const { session, clock, sweepAll } = await deployment();
  const warm = session().history();
  for (const entry of [1, 2]) await warm.append([entry]);
  await session().update({ expiresAt: new Date(clock.now() + 2000).toISOString() });
  clock.advance(3000);
  await warm.append([3]);
  expect(await sweepAll()).toMatchObject({ expiredSessions: 0 });
  expect((await session().history().read()).entries).toEqual([1, 2, 3]);
});

it("an activity time far in the future is put right by the next write, and the session is listed once", async () => {
  const { session, user, memory, clock } = await deployment();
  const ahead = { ...clock, now: () => clock.now() + 5 * 3600_000 };
  await createStore({ bucket: memory, clock: ahead }).user({ tenant: "t", user: "u" }).session("s").update({});
  await session().history().append([1]);
  expect((await user().sessions()).sessions).toMatchObject([{ updatedAt: new Date(clock.now()).toISOString() }]);
});

describe.each([1, 4])("with %i slots, and with or without a pin", (ring) => {
  it.each([undefined, {}])("the fence costs no round trip of its own (%o)", async (pin) => {
    const { user, session, clock, measure } = await deployment({ ring });
    await session().history().append([0]);
    for (const idle of [0, 60_000]) {
      clock.advance(idle);
      const cold = user().session("s", { pin: pin && {} });
      await cold.history().read();
      for (const pause of [0, 0, 2000]) {
        clock.advance(pause);
        expect((await measure(() => cold.history().append([1]))).roundTrips).toBe(1);
      }
      expect((await measure(() => cold.files.write(`new ${idle}`, "text"))).roundTrips).toBe(2);
    }
  });
});
