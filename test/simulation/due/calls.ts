import { intercept } from "../../../src/bucket/wrappers/intercept.ts";
import { type SweepOptions, sweep } from "../../../src/operations/sweep/sweep.ts";
import { measureNow } from "../../../src/operations/usage/usage.ts";
import { openStore } from "../../../src/store.ts";
import { begin, send } from "../rig/operation.ts";
import { HOUR, MINUTE } from "../rig/time.ts";
import { sessionPrefix, USER } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";

export const WORKSPACE = `${USER}workspaces/w/`;
export const DAY = 24 * HOUR;

export function callsOf(world: World, session = world.random.pick(["a", "b"])) {
  const { random, time } = world;
  const replica = world.replica();
  const { user, options } = replica;
  const handle = user.session(session);
  const text = () => "x".repeat(random.between(1, 500));
  const path = () => random.pick(["p", "q"]);
  const call = (kind: string, work: () => Promise<unknown>, target = sessionPrefix(session)) =>
    send(world, begin(world, { kind, session, target }), replica, work);
  const store = () => openStore(options);

  return {
    write: (kind = "write") => call(kind, () => handle.files.write(path(), text())),
    /** A failed write is sent again, to any replica, once the faults have paused. */
    async repeatedWrite() {
      if ((await callsOf(world, session).write()).outcome === "ok") return;
      world.stormy = false;
      await callsOf(world, session).write("repeat");
      await time.wait(MINUTE);
      world.stormy = true;
    },
    append: () => call("append", () => handle.history().append([text()])),
    remove: () => call("remove", () => handle.files.delete(path())),
    shared: () => call("shared", () => user.workspace("user", "w").write(path(), text()), WORKSPACE),
    upload: () => call("upload", () => handle.files.uploads.start("large")),
    branch: () =>
      call("branch", async () => {
        const { version } = await handle.history().append([text()]);
        await handle.history().splice({ ifVersion: version, from: 0, keep: true });
      }),
    expire: () =>
      call("expire", () => {
        const expiresAt = new Date(time.now + random.pick([5 * MINUTE, 5 * HOUR, 900 * DAY]));
        return handle.update({ expiresAt: expiresAt.toISOString() });
      }),
    delete: () => call("delete", () => handle.delete()),
    fork: () => call("fork", () => user.fork(session, "c"), sessionPrefix("c")),
    erase: () => call("erase", () => store().tenant("t").eraseUser("u"), USER),
    measure: () =>
      call("measure", () => measureNow(store().folderOf({ tenant: "t", user: "u" }), sessionPrefix(session))),
    stalledSweep() {
      const spot = random.pick([/^get usage\/\w+\/(?!total)/, /^get usage.*total/, /^put usage/]);
      let stall: Promise<void> | undefined;
      const bucket = intercept(options.bucket, async ({ method, keys }, go) => {
        if (spot.test(`${method} ${keys[0]}`)) stall ??= time.wait(8 * MINUTE);
        await stall;
        return go();
      });
      return call("sweep", () => sweep({ ...options, bucket, auditCalls: 0, maxCalls: 1 }), "");
    },
    sweep: (step: Partial<SweepOptions> = {}) => call("sweep", () => sweep({ ...options, auditCalls: 0, ...step }), ""),
  };
}
