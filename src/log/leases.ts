import type { CacheSection } from "../bucket/cache.ts";
import { hasLapsed } from "../bucket/store-time.ts";
import type { LogFolder } from "./folder.ts";
import type { Head, HeadValue } from "./format/head.ts";
import type { Ring } from "./ring.ts";
import { keyOfSlot } from "./slots.ts";

/** The ring's head, with its date noted in the leases that have none. Others' commits then do not prolong a lease. */
export function withLeasesDated({ head, writtenAt }: Ring): Head {
  const dated = (value: HeadValue): HeadValue =>
    value.lease && !value.lease.writtenAt ? { ...value, lease: { ...value.lease, writtenAt } } : value;
  return {
    ...head,
    values: Object.fromEntries(Object.entries(head.values).map(([key, value]) => [key, dated(value)])),
  };
}

/** How far the store's clock was ahead of this replica's when it was last asked. */
const offsets = (log: LogFolder): CacheSection<number> => log.runtime.cache.section("store offset");

/** Whether a lease in the ring's head has certainly run out. It costs no call while this replica's clock says no. */
export async function isLapsed(log: LogFolder, ring: Ring, lease: NonNullable<HeadValue["lease"]>): Promise<boolean> {
  const { clock } = log.runtime;
  if (clock.now() < lease.until) return false;
  const { head } = ring;
  const writtenAt =
    lease.writtenAt ?? ring.writtenAt ?? (await log.bucket.head(keyOfSlot(head, head.commit % head.slots)))?.modifiedAt;
  // A replica whose clock is fast would otherwise ask the store at every poll. A guess only ever says "not yet".
  async function storeTime(): Promise<number> {
    const guess = clock.now() + (offsets(log).get(log.bucket.identity) ?? Number.POSITIVE_INFINITY);
    if (guess < (writtenAt ?? 0) + lease.duration) return guess;
    const time = await log.storeTime();
    offsets(log).set(log.bucket.identity, time - clock.now());
    return time;
  }
  // safeguard: value-lapsed
  return writtenAt !== undefined && hasLapsed({ ...log, storeTime }, { ...lease, writtenAt });
}
