import assert from "node:assert";
import { OVERWRITE } from "../../../src/bucket/bucket.ts";
import { openBucket } from "../../../src/bucket/open.ts";
import { rootFolder } from "../../../src/bucket/store-time.ts";
import { toBytes } from "../../../src/contract/bytes.ts";
import { changePolicy } from "../../../src/operations/policy/change.ts";
import { policyMethods } from "../../../src/operations/policy/methods.ts";
import { reconsiderQuota } from "../../../src/operations/policy/quota.ts";
import { runtimeOf } from "../../../src/sessions/options.ts";
import { createStore, openStore } from "../../../src/store.ts";
import { begin, send, sendWrite } from "../rig/operation.ts";
import type { Replica } from "../rig/replica.ts";
import { MINUTE, SECOND, START } from "../rig/time.ts";
import type { World } from "../rig/world.ts";
import { digest, FORMAT, POLICY } from "./witness.ts";

export const QUOTA = 100;

/** The tenant's total. The ledger has a simulation of its own, so here it is a number that takes a while to read. */
export const usage = new WeakMap<World, number>();

function rootOf({ options }: Replica) {
  const runtime = runtimeOf(options);
  return rootFolder(openBucket(options.bucket, runtime), runtime);
}

const sessionOn = ({ options }: Replica) => createStore(options).user({ tenant: "t", user: "u" }).session("s");

export function callsOf(world: World) {
  const { random, time, witness } = world;

  async function readBytes() {
    const bytes = usage.get(world) ?? 0;
    await time.wait(random.between(1, 200));
    return bytes;
  }

  function call(kind: string, effect: string | undefined, work, request = {}) {
    const [operation, replica] = [begin(world, { kind }), world.replica()];
    operation.request = { effect, replica: replica.name, ...request };
    return send(world, operation, replica, (on) => work(on, operation.id));
  }

  /** An operator repeats a call until it is answered, as the sweep does. */
  async function operate(kind: string, work) {
    const tenantOn = (replica: Replica) => policyMethods(rootOf(replica), "t", readBytes, () => {});
    for (;;) {
      const attempt = await call(kind, undefined, (replica) => work(tenantOn(replica), replica));
      if (attempt.outcome === "ok" || attempt.outcome === "crash") return attempt;
      await time.wait(SECOND);
    }
  }

  const measure = (kind: string, bytes: number) => {
    usage.set(world, bytes);
    return operate(kind, (_, replica) => reconsiderQuota(rootOf(replica), "t", readBytes));
  };

  /** By the revoking replica's clock, a token from just before is void, and the call lasts until a new one is not. */
  const revoke = (kind: string, user?: string) =>
    operate(kind, async (tenant, { clock }) => {
      const wholeSeconds = () => Math.floor(clock.now() / SECOND) * SECOND;
      const [before, began] = [wholeSeconds(), time.now];
      await tenant.revoke({ user });
      const times = witness
        .between(began, time.tick())
        .map((policy) => (user ? policy.revokedUsers?.[digest(user, 20)] : policy.revokedAt));
      assert(
        times.some((at) => at > before),
        "A token from just before the revocation still counts.",
      );
      assert(wholeSeconds() > before, "A token from just after the revocation is void.");
    });

  function byToken(kind: string, work) {
    const credential = { kind: "token", tenant: "t", user: "u", issuedAt: START - 2 * MINUTE };
    return call(
      kind,
      kind === "writeByToken" ? "adds" : undefined,
      async ({ options }, id) => {
        // As the service does it.
        const store = openStore(options, undefined, credential);
        store.credentialGate.confirmCredential().catch(() => {});
        const [answer] = await Promise.allSettled([work(store.user(credential).session("s"), id)]);
        await store.credentialGate.confirmCredential();
        if (answer.status === "rejected") throw answer.reason;
      },
      { hasToken: true },
    );
  }

  async function* slowly() {
    await time.wait(100 * SECOND);
    yield toBytes("x");
  }

  function append(kind: string) {
    const operation = begin(world, { kind });
    operation.request = { effect: "adds" };
    return [
      operation,
      (replica, retry) =>
        sessionOn(replica)
          .history()
          .append([`entry ${operation.id}.`], retry),
    ];
  }

  return {
    suspend: () => operate("suspend", (tenant) => tenant.setPolicy({ suspended: true })),
    resume: () => operate("resume", (tenant) => tenant.setPolicy({ suspended: false })),
    limit: () => operate("limit", (tenant) => tenant.setPolicy({ quotaBytes: QUOTA })),
    unlimit: () => operate("unlimit", (tenant) => tenant.setPolicy({ quotaBytes: null })),
    fill: () => measure("fill", 2 * QUOTA),
    empty: () => measure("empty", 0),
    revoke: () => revoke("revoke"),
    revokeUser: () => revoke("revokeUser", random.pick(["u", "v"])),
    unrevoke: () => operate("unrevoke", (tenant) => tenant.unrevoke(random.pick([{}, { user: "u" }]))),

    write: () => call("write", "adds", (on, id) => sessionOn(on).files.write(`${id}.txt`, "x")),
    slowWrite: () =>
      call("slowWrite", "adds", (on, id) => sessionOn(on).files.write(`${id}.txt`, ReadableStream.from(slowly()))),
    // A delete would measure the session, and bring the real ledger into it.
    mark: () => call("mark", "keeps", (on) => sessionOn(on).files.setExecutable("0.txt", true)),
    writeByToken: () => byToken("writeByToken", (session, id) => session.files.write(`${id}.txt`, "x")),
    readByToken: () => byToken("readByToken", (session) => session.files.stat("0.txt")),
    append() {
      const [operation, work] = append("append");
      return sendWrite(world, operation, world.replica(), work);
    },
    async repeatedAppend() {
      const [operation, work] = append("repeatedAppend");
      const [idempotencyKey, began] = [`key-${operation.id}`, time.now];
      await send(world, operation, world.replica(), (on) => work(on, { idempotencyKey }));
      await time.wait(MINUTE);
      await send(world, operation, world.replica(), (on) => work(on, { idempotencyKey, retryAge: time.now - began }));
    },
    open: () =>
      call("open", "adds", (on) =>
        sessionOn(on)
          .history("turn")
          .commit({ space: "haversack", values: { lease: { value: 1, leaseMs: MINUTE } } }),
      ),
    close: () =>
      call("close", "ends", (on) =>
        sessionOn(on)
          .history("turn")
          .commit({ space: "haversack", entries: ["answer"], ifValues: { lease: "*" }, values: { lease: null } }),
      ),

    /** Time passes first, for a store that throttles keys and for writes that may still land. */
    async damage() {
      await time.wait(2 * MINUTE);
      await world.bucket.put(POLICY, toBytes("torn"), OVERWRITE);
    },
    async loseList() {
      await time.wait(2 * MINUTE);
      await world.bucket.delete([FORMAT]);
      // Any write of a new instance makes the file again.
      await call("other tenant", undefined, ({ options }) => {
        const cold = { options: { ...options, cache: undefined } };
        return changePolicy(rootOf(cold), "other", () => ({ quotaBytes: 1 }));
      });
    },
  };
}
