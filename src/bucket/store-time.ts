import { PROBES } from "../layout/keys.ts";
import { CLOCK_SKEW_MS } from "../layout/times.ts";
import type { Bucket } from "./bucket.ts";
import { BucketFault, OVERWRITE } from "./bucket.ts";
import type { Folder, Runtime } from "./scope.ts";

/** The root of a bucket, as the folder that all others lie in. */
export function rootFolder(bucket: Bucket, runtime: Runtime): Folder {
  // A store tells its time only as the date of an object.
  async function storeTime(): Promise<number> {
    const key = `${PROBES}${runtime.clock.nonce()}-time`;
    await bucket.put(key, new Uint8Array(), OVERWRITE);
    const object = await bucket.head(key);
    runtime.defer(bucket.delete([key]));
    if (object) return object.modifiedAt;
    throw new BucketFault("unsure", "The bucket did not show an object that it had just stored.");
  }
  return { bucket, root: bucket, prefix: "", runtime, storeTime };
}

/** A lease as its object shows it. */
export interface StoredLease {
  /** When it ends, by its holder's clock. */
  until: number;
  /** The `modifiedAt` of the object that holds it, or any later time by the store's clock. */
  writtenAt: number;
  /** How long its holder counts on it after sending that write. */
  duration: number;
}

/**
 * Whether a lease has certainly run out. This replica's clock may be ahead of the holder's, so a lease that has only
 * just ended by it is judged by the store's clock instead.
 */
export async function hasLapsed(folder: Folder, { until, writtenAt, duration }: StoredLease): Promise<boolean> {
  const overdue = folder.runtime.clock.now() - until;
  // So is one that ends later than any sound clock could have said.
  const isImpossible = -overdue > duration + CLOCK_SKEW_MS;
  if ((overdue < 0 && !isImpossible) || overdue > CLOCK_SKEW_MS) return overdue > 0;
  // Some stores round their dates down to whole seconds.
  const rounding = writtenAt % 1000 === 0 ? 1000 : 0;
  // safeguard: store-clock
  return (await folder.storeTime()) >= writtenAt + duration + rounding;
}
