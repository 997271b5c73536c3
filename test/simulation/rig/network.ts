import { type Bucket, BucketFault } from "../../../src/bucket/bucket.ts";
import { type Call, intercept } from "../../../src/bucket/wrappers/intercept.ts";
import type { Replica } from "./replica.ts";
import { SECOND } from "./time.ts";
import type { World } from "./world.ts";

export const FAULTS = ["409", "429", "5xx", "lost answer", "late write", "outage"] as const;

/** Even a conditional DELETE takes new data of the same content, so the lease's margin must cover both kinds. */
const LATEST_DELETE_MS = 12 * SECOND;
const LATEST_PUT_MS = 90 * SECOND;

/** One key fails for longer than a call is retried. */
const OUTAGE_MS = 4 * SECOND;

const WEAK_RATE = 0.4;

function applies(fault: (typeof FAULTS)[number], call: Call) {
  // A 409 needs a competing write, and nobody else writes where the probe tries an ability.
  if (fault === "409" && /^probe\/.*-can-/.test(call.keys[0])) return false;
  if (fault === "409") return call.mode !== undefined && call.mode.kind !== "overwrite";
  return call.writes || fault !== "late write";
}

/** The bucket as one replica reaches it: each call is delayed on the way there and back, and may meet a fault. */
export function network(world: World, replica: Replica): Bucket {
  const { random, time, scenario } = world;
  const isWeak = ({ method, keys }: Call) => scenario.weakSpots.some((spot) => spot.test(`${method} ${keys[0]}`));

  function latency(call: Call) {
    const stalls = world.stormy && random.chance(isWeak(call) ? WEAK_RATE : scenario.stallRate);
    return random.between(1, stalls ? scenario.stallMs : 30);
  }

  const downUntil = new Map<string, number>();

  function faultFor(call: Call) {
    if (world.stormy && time.now < (downUntil.get(call.keys[0]) ?? 0)) return "5xx";
    const usual = call.writes ? scenario.faultRate : scenario.faultRate / 3;
    const rate = usual && isWeak(call) ? WEAK_RATE : usual;
    const fault = world.stormy && random.chance(rate) ? random.pick(scenario.faults) : undefined;
    if (fault === "outage") downUntil.set(call.keys[0], time.now + OUTAGE_MS);
    return fault && applies(fault, call) ? fault : undefined;
  }

  async function exchange<T>(call: Call, send: () => Promise<T>) {
    const fault = faultFor(call);
    const latest = call.method.startsWith("delete") || scenario.isLeased?.(call) ? LATEST_DELETE_MS : LATEST_PUT_MS;
    const sentAt = time.now;
    const land = () => {
      world.trace?.(
        `${replica.name} ${call.method} ${call.keys.join(" ")} (sent ${time.now - sentAt} ms ago) ${fault ?? ""}`,
      );
      return send();
    };
    if (fault) world.count(fault);
    if (fault === "late write") {
      const delay = random.between(1, random.pick([200, 3 * SECOND, latest]));
      time
        .wait(delay)
        .then(land)
        .catch(() => {});
    }
    await time.wait(Math.min(latency(call), latest));
    if (!fault) return land();
    if (fault === "lost answer") await land();
    else world.trace?.(`${replica.name} is answered "${fault}" to ${call.method} ${call.keys.join(" ")}`);
    if (fault === "409") return null as T;
    // An answer that is lost may be waited for, while the log moves on.
    if (fault === "lost answer" && random.chance(0.3)) await time.wait(random.between(0, 2 * SECOND));
    throw new BucketFault(fault === "429" ? "throttled" : "unsure", `Simulated ${fault}.`);
  }

  return intercept(world.bucket, async (call, send) => {
    if (replica.alive && world.stormy && random.chance(scenario.killRate)) {
      // Half of the time the call has already left.
      if (random.chance(0.5)) exchange(call, send).catch(() => {});
      replica.kill();
    }
    if (!replica.alive) return new Promise<never>(() => {});
    world.count("bucket calls");
    return exchange(call, send).finally(() => replica.clock.sleep(latency(call)));
  });
}
