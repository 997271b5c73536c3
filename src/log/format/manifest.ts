import { toBytes, toText } from "../../contract/bytes.ts";
import { unsupportedFormat } from "../../contract/errors.ts";
import { type Chunk, incarnationPrefix, parseChunkKey } from "../../layout/keys.ts";
import { NEWLINE } from "../../wire/jsonl.ts";
import { concat } from "../../wire/streams.ts";
import { damaged, type LogFolder } from "../folder.ts";
import { blockOf, entriesIn } from "./block.ts";
import { checksum } from "./digest.ts";
import { FORMAT, type Head, type HeadValue, type SequenceName } from "./head.ts";
import type { Sequence } from "./sequence.ts";

/** A sequence in the manifest. What is empty is left out. */
interface Listed {
  chunks?: string[];
  lines?: string[];
}

/** Format 1 has none of the optional fields. */
interface Manifest extends Omit<Head, SequenceName | "values" | "createdInFormat"> {
  chunks: string[];
  closedChunks: string[];
  closedIds: string[];
  createdInFormat?: number;
  journal?: Listed;
  kept?: Listed;
  branches?: Listed;
  values?: Record<string, Omit<HeadValue, "content"> & Listed>;
}

/** The manifest opens with its format and a checksum of every byte that follows this opening. */
const opening = (format: number, sum: string): string => `{"format":${format},"checksum":"${sum}",`;
const OPENING_BYTES = opening(FORMAT, "00000000").length;

const namesOf = ({ chunks }: Sequence): string[] => chunks.map((chunk) => chunk.name);

function listed(sequence: Sequence): Listed | undefined {
  const { chunks, tail } = sequence;
  if (chunks.length + tail.count === 0) return undefined;
  return { chunks: chunks.length ? namesOf(sequence) : undefined, lines: tail.count ? entriesIn(tail) : undefined };
}

/** One manifest line, then the inline entries. */
export function encodeHead({ entries, closed, journal, kept, branches, values, ...fields }: Head): Uint8Array {
  const named = Object.entries(values).map(([key, { content, ...facts }]) => [key, { ...facts, ...listed(content) }]);
  const manifest: Manifest = {
    ...fields,
    chunks: namesOf(entries),
    closedChunks: namesOf(closed),
    closedIds: entriesIn(closed.tail),
    journal: listed(journal),
    kept: listed(kept),
    branches: listed(branches),
    values: named.length ? Object.fromEntries(named) : undefined,
  };
  const afterOpening = toBytes(`${JSON.stringify(manifest).slice(1)}\n`);
  const bytes = concat([new Uint8Array(OPENING_BYTES), afterOpening, entries.tail.bytes]);
  bytes.set(toBytes(opening(FORMAT, checksum(bytes.subarray(OPENING_BYTES)))));
  return bytes;
}

export function decodeHead(folder: LogFolder, key: string, bytes: Uint8Array): Head {
  const start = toText(bytes.subarray(0, OPENING_BYTES));
  const format = Number(/^\{"format":(\d+)/.exec(start)?.[1] ?? FORMAT);
  if (format !== FORMAT && format !== 1) throw unsupportedFormat(folder.withinSession + key, format, FORMAT);
  if (start !== opening(format, checksum(bytes.subarray(OPENING_BYTES))))
    throw damaged(folder, key, "does not match its checksum");
  try {
    return headIn(bytes);
  } catch {
    throw damaged(folder, key, "has a first line that is not a manifest");
  }
}

function headIn(bytes: Uint8Array): Head {
  const end = bytes.indexOf(NEWLINE);
  const manifest: Manifest = JSON.parse(`{${toText(bytes.subarray(OPENING_BYTES, end))}`);
  const { chunks, closedChunks, closedIds, values = {}, ...fields } = manifest;
  const index = (names: string[]): Chunk[] =>
    names.flatMap((name) => parseChunkKey(incarnationPrefix(fields.incarnation) + name) ?? []);
  const sequence = ({ chunks = [], lines = [] }: Listed = {}): Sequence => ({
    chunks: index(chunks),
    tail: blockOf(lines),
  });
  const sealed = index(chunks);
  const inline = sealed.reduce((left, chunk) => left - chunk.count, fields.count);
  return {
    createdInFormat: 1,
    ...fields,
    entries: { chunks: sealed, tail: { bytes: bytes.subarray(end + 1), count: inline } },
    closed: sequence({ chunks: closedChunks, lines: closedIds }),
    journal: sequence(fields.journal),
    kept: sequence(fields.kept),
    branches: sequence(fields.branches),
    values: Object.fromEntries(
      Object.entries(values).map(([name, { chunks, lines, ...facts }]) => [
        name,
        { ...facts, content: sequence({ chunks, lines }) },
      ]),
    ),
  };
}
