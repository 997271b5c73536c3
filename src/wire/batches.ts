import { DEFAULT_LIMITS } from "../contract/limits.ts";

const BATCH_BYTES = 4 * 1024 * 1024;

/** Items cut into runs that each fit one call of `readMany` or `writeMany`. */
export function batchesOf<T>(items: readonly T[], sizeOf: (item: T) => number): T[][] {
  const batches: T[][] = [];
  let bytes = 0;
  for (const item of items) {
    const last = batches.at(-1);
    bytes += sizeOf(item);
    if (last && last.length < DEFAULT_LIMITS.batchFiles && bytes <= BATCH_BYTES) last.push(item);
    else {
      batches.push([item]);
      bytes = sizeOf(item);
    }
  }
  return batches;
}
