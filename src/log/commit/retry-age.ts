import type { CacheSection } from "../../bucket/cache.ts";
import { CLOCK_SKEW_MS } from "../../layout/times.ts";
import type { LogFolder } from "../folder.ts";
import type { Head } from "../format/head.ts";
import { issued, noReceipts, type Receipts } from "../format/receipts.ts";
import type { Ring } from "../ring.ts";
import { keyOfSlot } from "../slots.ts";

// A repeat whose receipt is not in the head is stored only if its first attempt began after all that the head has
// forgotten. Where replicas' clocks cannot tell, the store's does.

/** A repeat's age leaves out the time that the repeat itself was under way. */
const TRANSIT_MS = 2_000;

/** One receipt in so many gets a date by the store's clock. */
const DATED_EVERY = 32;

/** Rounded up, also for a store that rounds its dates down. */
const secondAfter = (time: number): number => Math.floor(time / 1000) + 1;

const undated = (receipts: Receipts): number => issued(receipts) - (receipts.dates?.at(-1)?.[0] ?? 0);

/** What this instance has learnt of a commit of its own, for a later one to note. */
const learnt = (log: LogFolder): CacheSection<{ incarnation: string; count: number; writtenAt: number }> =>
  log.runtime.cache.section("receipt date");

/** The receipts of the ring's head, with one more date if that is due and known. */
export function withDate(log: LogFolder, { head, writtenAt }: Ring): Receipts {
  const { keyed, incarnation } = head;
  const known = writtenAt ? { incarnation, count: issued(keyed), writtenAt } : learnt(log).get(log.bucket.identity);
  const isNews = known?.incarnation === incarnation && undated(keyed) - (issued(keyed) - known.count) >= DATED_EVERY;
  return isNews ? { ...keyed, dates: [...(keyed.dates ?? []), [known.count, secondAfter(known.writtenAt)]] } : keyed;
}

/** A PUT does not tell its date. A lone writer never reads one, so when it is this busy it asks, after its answer. */
export function learnDate(log: LogFolder, head: Head): void {
  const { keyed, incarnation } = head;
  const [, , , , , at = 0] = keyed.recent.at(-DATED_EVERY) ?? [];
  const isBusy = log.runtime.clock.now() - at * 1000 < CLOCK_SKEW_MS;
  if (!isBusy || undated(keyed) === 0 || undated(keyed) % DATED_EVERY > 0) return;
  async function ask(): Promise<void> {
    const writtenAt = (await log.bucket.head(keyOfSlot(head, head.commit % head.slots)))?.modifiedAt;
    if (writtenAt) learnt(log).set(log.bucket.identity, { incarnation, count: issued(keyed), writtenAt });
  }
  log.runtime.defer(ask());
}

/** The receipts that a log starts with. A delete forgot all writes up to when its tombstone landed, not when it was made. */
export function afterDelete(log: LogFolder, { head, writtenAt }: Ring): Receipts {
  // safeguard: tombstone-landed
  if (head.life === 0) return head.keyed;
  return { ...noReceipts(secondAfter(log.runtime.clock.now())), dates: writtenAt ? [[0, secondAfter(writtenAt)]] : [] };
}

/** Whether a write that began at that time of this replica's clock may have been stored and then forgotten. */
export async function mayBeForgotten(log: LogFolder, receipts: Receipts, began: number): Promise<boolean> {
  const { horizon, dropped, dates = [] } = receipts;
  // safeguard: retry-skew
  if (horizon === 0 || horizon * 1000 < began - TRANSIT_MS - CLOCK_SKEW_MS) return false;
  const [, forgottenBy] = dates.find(([count]) => count >= dropped) ?? [];
  if (forgottenBy === undefined) return true;
  const storeNow = await log.storeTime();
  return forgottenBy * 1000 >= storeNow - (log.runtime.clock.now() - began) - TRANSIT_MS;
}
