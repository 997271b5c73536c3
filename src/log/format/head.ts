import { toBytes, toText } from "../../contract/bytes.ts";
import { unsupportedFormat } from "../../contract/errors.ts";
import { type Chunk, incarnationPrefix, parseChunkKey } from "../../layout/keys.ts";
import { NEWLINE } from "../../wire/jsonl.ts";
import { concat } from "../../wire/streams.ts";
import { damaged, type LogFolder } from "../folder.ts";
import { blockOf, entriesIn } from "./block.ts";
import { checksum } from "./digest.ts";
import { noReceipts, type Receipts } from "./receipts.ts";
import { EMPTY_SEQUENCE, type Sequence } from "./sequence.ts";

/** A log as of one commit. A tombstone is the head that the log's next life starts from. */
export interface Head {
  /** The log's original id. */
  name: string;
  /** Rises with each delete, so that a writer can tell whether one has happened. */
  life: number;
  incarnation: string;
  slots: number;
  /** -1 until the log is created. */
  commit: number;
  /** Rises whenever stored entries are changed or removed. */
  generation: number;
  count: number;
  updatedAt: number;
  entries: Sequence;
  /** Digests of the ids that splices have closed to merges. */
  closed: Sequence;
  /** Id fields that merges have used, beyond those that look like one. */
  idFields: readonly string[];
  /** Kept apart, so that writes without an idempotency key never push one out. */
  keyed: Receipts;
  unkeyed: Receipts;
  /** Set by a splice until its removed text has left the bucket. */
  erasing?: { commit: number; at: number };
}

export const isLive = (head: Head): boolean => head.commit >= 0;

export const chunksOf = (head: Head): Chunk[] => [...head.entries.chunks, ...head.closed.chunks];

export const chunkKeysOf = (head: Head): Set<string> => new Set(chunksOf(head).map(({ key }) => key));

export function blankHead(life: number, deletedAt: number): Head {
  const receipts = noReceipts(Math.ceil(deletedAt / 1000));
  return {
    name: "",
    life,
    incarnation: "",
    slots: 1,
    commit: -1,
    generation: 0,
    count: 0,
    updatedAt: deletedAt,
    entries: EMPTY_SEQUENCE,
    closed: EMPTY_SEQUENCE,
    idFields: [],
    keyed: receipts,
    unkeyed: receipts,
  };
}

type Manifest = Omit<Head, "entries" | "closed"> & { chunks: string[]; closedChunks: string[]; closedIds: string[] };

const FORMAT = 1;

/** The manifest opens with its format and a checksum of every byte that follows this opening. */
const opening = (sum: string): string => `{"format":${FORMAT},"checksum":"${sum}",`;
const OPENING_BYTES = opening("00000000").length;

/** One manifest line, then the inline entries. */
export function encodeHead({ entries, closed, ...fields }: Head): Uint8Array {
  const manifest: Manifest = {
    ...fields,
    chunks: entries.chunks.map((chunk) => chunk.name),
    closedChunks: closed.chunks.map((chunk) => chunk.name),
    closedIds: entriesIn(closed.tail),
  };
  const afterOpening = toBytes(`${JSON.stringify(manifest).slice(1)}\n`);
  const bytes = concat([new Uint8Array(OPENING_BYTES), afterOpening, entries.tail.bytes]);
  bytes.set(toBytes(opening(checksum(bytes.subarray(OPENING_BYTES)))));
  return bytes;
}

export function decodeHead(folder: LogFolder, key: string, bytes: Uint8Array): Head {
  const start = toText(bytes.subarray(0, OPENING_BYTES));
  const format = Number(/^\{"format":(\d+)/.exec(start)?.[1] ?? FORMAT);
  if (format !== FORMAT) throw unsupportedFormat(folder.withinSession + key, format, FORMAT);
  if (start !== opening(checksum(bytes.subarray(OPENING_BYTES))))
    throw damaged(folder, key, "does not match its checksum");

  const end = bytes.indexOf(NEWLINE);
  const manifest = `{${toText(bytes.subarray(OPENING_BYTES, end))}`;
  const { chunks, closedChunks, closedIds, ...fields }: Manifest = JSON.parse(manifest);
  const index = (names: string[]): Chunk[] =>
    names.flatMap((name) => parseChunkKey(incarnationPrefix(fields.incarnation) + name) ?? []);
  const sealed = index(chunks);
  const inline = sealed.reduce((left, chunk) => left - chunk.count, fields.count);
  return {
    ...fields,
    entries: { chunks: sealed, tail: { bytes: bytes.subarray(end + 1), count: inline } },
    closed: { chunks: index(closedChunks), tail: blockOf(closedIds) },
  };
}
