import { FAULTS } from "./network.ts";
import type { Random } from "./random.ts";
import { SECOND } from "./time.ts";

/** The store, the network and the replicas of one seed. A weak spot is a kind of call that is slow, and fails, far more often. */
export function conditionsOf({ between, chance, pick }: Random, weakSpots: readonly RegExp[]) {
  const faults = FAULTS.filter(() => chance(0.6));
  const faultless = chance(0.2);
  return {
    ring: pick([1, 2, 3, 6]),
    throttlesKeys: chance(0.3),
    ifMatchCreates: chance(0.4),
    /** The other abilities, each drawn by itself. */
    abilities: {
      conditionalDelete: chance(0.5),
      copy: chance(0.6),
      copyIfSource: chance(0.7),
      copyIfTarget: chance(0.5),
      conditionalCompletion: chance(0.5),
    },
    /** How far a replica's clock may be from true time, either way. */
    skewMs: pick([SECOND, 30 * SECOND]),
    faults,
    faultRate: faultless || faults.length === 0 ? 0 : pick([0.03, 0.1, 0.25]),
    killRate: faultless ? 0 : pick([0, 0, 0.005, 0.02]),
    stallRate: pick([0, 0.02, 0.05, 0.15]),
    stallMs: pick([300, 300, 3 * SECOND, 60 * SECOND]),
    weakSpots: weakSpots.filter(() => chance(0.2)),
    replicas: between(2, 4),
  };
}
