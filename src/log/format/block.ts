import { toBytes, toText } from "../../contract/bytes.ts";
import { checkLimit, type Limits } from "../../contract/limits.ts";
import { checkEntryCount, NEWLINE, parseEntry, splitLines } from "../../wire/jsonl.ts";
import { concat } from "../../wire/streams.ts";

/** Whole JSONL lines in memory. */
export interface Block {
  bytes: Uint8Array;
  count: number;
}

export const EMPTY_BLOCK: Block = { bytes: new Uint8Array(), count: 0 };

const LINE_END = Uint8Array.of(NEWLINE);

/** Lines are encoded in runs of about this many characters, so that no string of the whole is made. */
const RUN_LENGTH = 256 * 1024;

export function blockOf(lines: readonly string[]): Block {
  const runs: Uint8Array[] = [];
  let [first, length] = [0, 0];
  for (const [index, line] of lines.entries()) {
    length += line.length;
    if (length < RUN_LENGTH && index < lines.length - 1) continue;
    runs.push(toBytes(lines.slice(first, index + 1).join("\n")), LINE_END);
    [first, length] = [index + 1, 0];
  }
  return { bytes: concat(runs), count: lines.length };
}

export const entriesIn = (block: Block): string[] => splitLines(toText(block.bytes));

/** Checks a caller's entries against the syntax and the limits. */
export function parseBlock(entries: readonly string[], limits: Limits): Block {
  checkEntryCount(entries.length, limits);
  const characters = entries.reduce((sum, entry) => sum + entry.length, 0);
  const lines = entries.map((entry, index) => {
    const line = parseEntry(entry, limits, index + 1);
    checkLimit(limits, "appendBytes", characters, "The batch of entries");
    // A character takes at most three bytes, so most lines need no measuring.
    if (line.length * 3 > limits.entryBytes)
      checkLimit(limits, "entryBytes", toBytes(line).length, `Entry ${index + 1}`);
    return line;
  });
  const block = blockOf(lines);
  checkLimit(limits, "appendBytes", block.bytes.length - block.count, "The batch of entries");
  return block;
}

export function countLines(bytes: Uint8Array): number {
  let count = 0;
  for (let end = bytes.indexOf(NEWLINE); end >= 0; end = bytes.indexOf(NEWLINE, end + 1)) count++;
  return count;
}

function offsetOfLine({ bytes, count }: Block, line: number): number {
  let offset = 0;
  if (line <= count / 2) {
    for (let passed = 0; passed < line; passed++) offset = bytes.indexOf(NEWLINE, offset) + 1;
    return offset;
  }
  offset = bytes.length;
  for (let left = count; left > line; left--) offset = bytes.lastIndexOf(NEWLINE, offset - 2) + 1;
  return offset;
}

/** Lines `from` up to `to`, without a copy. */
export function sliceBlock(block: Block, from: number, to: number): Block {
  return { bytes: block.bytes.subarray(offsetOfLine(block, from), offsetOfLine(block, to)), count: to - from };
}

/** Always a copy, so that a small result does not keep a large buffer alive in the cache. */
export function joinBlocks(blocks: readonly Block[]): Block {
  const count = blocks.reduce((sum, block) => sum + block.count, 0);
  return { bytes: concat(blocks.map((block) => block.bytes)), count };
}
