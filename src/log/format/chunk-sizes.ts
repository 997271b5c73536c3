import type { LogKind } from "../../layout/parts.ts";
import { NEWLINE } from "../../wire/jsonl.ts";
import { type Block, countLines } from "./block.ts";

const KiB = 1024;

/** Every commit uploads the tail again, so it stays small. A state document is rewritten whole anyway. */
export const TAIL_BYTES: Record<LogKind, number> = { history: 32 * KiB, state: 256 * KiB };

/** The same for a value, and for each sequence beside the entries. */
export const SIDE_BYTES = 16 * KiB;

const MAX_CHUNK_BYTES = 2048 * KiB;
const MERGE_COUNT = 4;
const MERGE_REACH = 24;

/** The chunks nearest the end are small, so that reading the last few entries never downloads megabytes. */
const SIZES_FROM_THE_END = [32 * KiB, 32 * KiB, 128 * KiB, 512 * KiB];

/** Cuts a block at line ends into pieces to seal. `newest` says that it ends the log. */
export function cut(block: Block, newest: boolean): Block[] {
  const pieces: Block[] = [];
  for (let end = block.bytes.length; end > 0; ) {
    const size = (newest ? SIZES_FROM_THE_END[pieces.length] : undefined) ?? MAX_CHUNK_BYTES / 2;
    const start = end < 2 * size ? 0 : block.bytes.lastIndexOf(NEWLINE, end - size - 1) + 1;
    const bytes = block.bytes.subarray(start, end);
    pieces.unshift({ bytes, count: countLines(bytes) });
    end = start;
  }
  return pieces;
}

/**
 * The longest run of chunks worth merging, given their sizes. None may be over a third of the result, so a byte is
 * rewritten only a few times however the sizes are mixed. The newest two are left alone.
 */
export function runToMerge(sizes: readonly number[]): { from: number; to: number } | undefined {
  const end = sizes.length - 2;
  let best: { from: number; to: number } | undefined;
  for (let from = Math.max(0, end - MERGE_REACH); from < end; from++) {
    let total = 0;
    let largest = 0;
    for (const [index, size] of sizes.slice(from, end).entries()) {
      total += size;
      largest = Math.max(largest, size);
      const length = index + 1;
      const worthIt = length >= MERGE_COUNT && total <= MAX_CHUNK_BYTES && largest * 3 <= total;
      if (worthIt && length > (best ? best.to - best.from : 0)) best = { from, to: from + length };
    }
  }
  return best;
}
