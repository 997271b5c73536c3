import type { Bucket } from "../../../src/bucket/bucket.ts";
import { createCache, type StoreCache } from "../../../src/bucket/cache.ts";
import type { User } from "../../../src/contract/store.ts";
import { createStore } from "../../../src/store.ts";
import type { Clock } from "../../../src/wire/clock.ts";
import { network } from "./network.ts";
import { HOUR, START } from "./time.ts";
import type { World } from "./world.ts";

export const KILLED = new Error("The replica was killed.");

function dial({ random, time, scenario }: World) {
  const skew = random.between(-scenario.skewMs, scenario.skewMs);
  const sound = () => time.now + skew;
  if (!scenario.brokenClocks) return sound;
  return random.pick([sound, () => START, () => 2 * START - time.now, () => time.now + Math.sign(skew) * 5 * HOUR]);
}

/** One process, with a cache and a clock of its own. Once killed, none of its calls or timers comes back. */
export class Replica {
  readonly name: string;
  readonly clock: Clock;
  readonly options: { bucket: Bucket; clock: Clock; cache: StoreCache; ring: number };
  readonly user: User;
  alive = true;
  readonly #world: World;
  readonly #death = Promise.withResolvers<never>();

  constructor(world: World, name: string) {
    const { random, time, scenario } = world;
    this.#world = world;
    this.name = name;
    this.clock = {
      now: dial(world),
      sleep: (milliseconds, signal) =>
        new Promise((wake) => time.wait(milliseconds, signal).then(() => this.alive && wake())),
      random: random.fraction,
      nonce: random.nonce,
    };
    const { clock } = this;
    this.options = { bucket: network(world, this), clock, cache: createCache(clock), ring: scenario.ring };
    this.user = createStore(this.options).user({ tenant: "t", user: "u" });
    this.#death.promise.catch(() => {});
  }

  kill() {
    this.#world.trace?.(`${this.name} is killed`);
    this.#world.count("kills");
    this.alive = false;
    this.#death.reject(KILLED);
  }

  /** What a caller gets from this replica: the answer, or a broken connection. */
  answer<T>(work: Promise<T>) {
    return Promise.race([work, this.#death.promise]);
  }
}
