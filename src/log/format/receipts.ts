/**
 * What a head remembers of one write: enough to give a repeat the same answer. `at` is in seconds. A write that can set
 * values or keep a branch also notes its commit's number, and whether it kept one.
 */
export type Receipt = readonly [
  id: string,
  body: string,
  first: number,
  count: number,
  generation: number,
  at: number,
  commit?: number,
  kept?: 0 | 1,
];

export interface Receipts {
  recent: readonly Receipt[];
  /** How many older ones have been dropped. */
  dropped: number;
  /** The time, in seconds by some replica's clock, up to which a write may have been forgotten. */
  horizon: number;
  /** Each says that so many receipts had been issued by that second of the store's clock. Oldest first. */
  dates?: readonly (readonly [issued: number, at: number])[];
}

const KEPT = 128;

export const noReceipts = (horizon: number): Receipts => ({ recent: [], dropped: 0, horizon });

export const issued = (receipts: Receipts): number => receipts.dropped + receipts.recent.length;

export const findReceipt = (receipts: Receipts, id: string): Receipt | undefined =>
  receipts.recent.find((receipt) => receipt[0] === id);

export function withReceipt(receipts: Receipts, receipt: Receipt): Receipts {
  const { recent, dropped, horizon, dates } = receipts;
  const oldest = recent.length >= KEPT ? recent[0] : undefined;
  if (!oldest) return { ...receipts, recent: [...recent, receipt] };
  return {
    recent: [...recent.slice(1), receipt],
    dropped: dropped + 1,
    horizon: Math.max(horizon, oldest[5]),
    dates: dates?.filter(([count]) => count > dropped),
  };
}
