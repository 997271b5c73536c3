import { hasLapsed } from "../bucket/store-time.ts";
import { slotKey } from "../layout/keys.ts";
import type { LogFolder } from "./folder.ts";
import type { Head, HeadValue } from "./format/head.ts";
import type { Ring } from "./ring.ts";

/** The ring's head, with its date noted in the leases that have none. Others' commits then do not prolong a lease. */
export function withLeasesDated({ head, writtenAt }: Ring): Head {
  const dated = (value: HeadValue): HeadValue =>
    value.lease && !value.lease.writtenAt ? { ...value, lease: { ...value.lease, writtenAt } } : value;
  return {
    ...head,
    values: Object.fromEntries(Object.entries(head.values).map(([key, value]) => [key, dated(value)])),
  };
}

/** Whether a lease in the ring's head has certainly run out. It costs no call while this replica's clock says no. */
export async function isLapsed(log: LogFolder, ring: Ring, lease: NonNullable<HeadValue["lease"]>): Promise<boolean> {
  if (log.runtime.clock.now() < lease.until) return false;
  const { incarnation, commit, slots } = ring.head;
  const writtenAt =
    lease.writtenAt ?? ring.writtenAt ?? (await log.bucket.head(slotKey(incarnation, commit % slots)))?.modifiedAt;
  // safeguard: value-lapsed
  return writtenAt !== undefined && hasLapsed(log, { ...lease, writtenAt });
}
