import { OVERWRITE } from "../../../src/bucket/bucket.ts";
import { toBytes } from "../../../src/contract/bytes.ts";
import { sweep } from "../../../src/operations/sweep/sweep.ts";
import { begin, send } from "../rig/operation.ts";
import type { Replica } from "../rig/replica.ts";
import type { World } from "../rig/world.ts";
import { recordsOf } from "./past.ts";
import { recordKey, storeOf } from "./places.ts";

/** The calls on a session as a whole, on its user and tenant, and on the bucket. */
export function upkeepCalls(world: World, replica: Replica, session: string) {
  const { random, scenario, time } = world;
  const handle = replica.user.session(session);
  const tenant = storeOf(replica).tenant("t");
  const recentVersion = () => random.pick(recordsOf(world, session).slice(-2)).nonce ?? "none";

  function call(kind: string, request: object, work: (request) => Promise<unknown>) {
    const operation = Object.assign(begin(world, { kind, session }), { request });
    return send(world, operation, replica, () => work(request));
  }

  /** In steps, as over HTTP. A later step is an operation of its own, and may take no new session. */
  async function deleteSession(ifVersion?: string) {
    let { value } = await call("delete", { ifVersion, stepwise: true }, handle.delete);
    for (let steps = 0; value?.cursor && steps < 2; steps++) {
      await time.wait(random.between(0, scenario.thinkMs));
      ({ value } = await call("resume", { ifVersion, stepwise: true, cursor: value.cursor }, handle.delete));
    }
  }

  return {
    update() {
      const request = { title: String(world.operations.length), ifVersion: random.pick([undefined, recentVersion()]) };
      return call("update", request, ({ title, ifVersion }) => handle.update({ title }, { ifVersion }));
    },
    expire: () => call("expire", { expiresAt: new Date(time.now + scenario.expiryMs).toISOString() }, handle.update),
    deleteSession: () => deleteSession(),
    deleteVersion: () => deleteSession(recentVersion()),
    eraseUser: () => call("eraseUser", {}, () => tenant.eraseUser("u")),
    eraseTenant: () => call("eraseTenant", {}, () => tenant.erase()),
    list: () => call("list", {}, () => replica.user.sessions()),
    search: () => call("search", {}, () => replica.user.search({ text: "<" })),
    sweep: (step: object = { maxCalls: random.pick([5, 700, 700]) }) =>
      call("sweep", step, () => sweep({ ...replica.options, idleSeconds: scenario.idleSeconds, ...step })),

    /** Cuts an active session's record short. */
    async tear() {
      if (recordsOf(world, session).at(-1).status !== "active") return;
      const [text] = world.witness.current.get(recordKey(session)).lines;
      const torn = toBytes(text.slice(0, random.between(1, text.length - 1)));
      await world.bucket.put(recordKey(session), torn, OVERWRITE).catch(() => {});
    },
  };
}
