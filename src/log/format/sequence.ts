import type { Chunk } from "../../layout/keys.ts";
import type { LogFolder } from "../folder.ts";
import { type Block, EMPTY_BLOCK, entriesIn, sliceBlock } from "./block.ts";
import { loadChunk } from "./chunk.ts";

/** Lines in order: the sealed chunks, then the newest inline in the head. */
export interface Sequence {
  chunks: readonly Chunk[];
  tail: Block;
}

export const EMPTY_SEQUENCE: Sequence = { chunks: [], tail: EMPTY_BLOCK };

export type Piece = Chunk | Block;

export const isChunk = (piece: Piece): piece is Chunk => "name" in piece;

export const pieceSize = (piece: Piece): number => (isChunk(piece) ? piece.size : piece.bytes.length);

export const loadPiece = async (folder: LogFolder, piece: Piece): Promise<Block> =>
  isChunk(piece) ? loadChunk(folder, piece) : piece;

/** Lines `from` up to `to` of one piece, the first of them at `position` in the sequence. */
export interface Span {
  piece: Piece;
  from: number;
  to: number;
  position: number;
}

/** The part of consecutive spans from their line `from` up to `to`. */
export function sliceSpans(spans: readonly Span[], from = 0, to = Number.POSITIVE_INFINITY): Span[] {
  const slices: Span[] = [];
  let start = 0;
  for (const span of spans) {
    const length = span.to - span.from;
    const [first, end] = [Math.max(from - start, 0), Math.min(to - start, length)];
    if (first < end) slices.push({ ...span, from: span.from + first, to: span.from + end, position: start + first });
    start += length;
  }
  return slices;
}

export const spanOf = (piece: Piece): Span => ({ piece, from: 0, to: piece.count, position: 0 });

/** The pieces that hold positions `from` up to `to`. */
export const spansOf = ({ chunks, tail }: Sequence, from?: number, to?: number): Span[] =>
  sliceSpans([...chunks, tail].map(spanOf), from, to);

export const linesIn = (spans: readonly Span[]): number => spans.reduce((sum, { from, to }) => sum + to - from, 0);

export const lengthOf = (sequence: Sequence): number => linesIn(spansOf(sequence));

/** The spans as pieces of their own. Only a chunk that is cut into is read, and only once. */
export function piecesIn(folder: LogFolder, spans: readonly Span[]): Promise<Piece[]> {
  const loading = new Map<Piece, Promise<Block>>();
  return Promise.all(
    spans.map(({ piece, from, to }) => {
      if (to - from === piece.count) return piece;
      const block = loading.get(piece) ?? loadPiece(folder, piece);
      loading.set(piece, block);
      return block.then((whole) => sliceBlock(whole, from, to));
    }),
  );
}

const READ_AHEAD_BYTES = 12 * 1024 * 1024;

/** Runs `load` for each span, in parallel up to a bound on their bytes, and yields the results in order. */
export async function* readAhead<T>(spans: readonly Span[], load: (span: Span) => Promise<T>): AsyncGenerator<T> {
  const running: { result: Promise<T>; size: number }[] = [];
  let bytes = 0;
  for (const span of spans) {
    const size = pieceSize(span.piece);
    while (bytes + size > READ_AHEAD_BYTES) {
      const oldest = running.shift();
      if (!oldest) break;
      bytes -= oldest.size;
      yield oldest.result;
    }
    const result = load(span);
    // The reader may stop before it gets this far.
    result.catch(() => {});
    running.push({ result, size });
    bytes += size;
  }
  for (const { result } of running) yield result;
}

/** A block, and the position of its first line. */
export type PlacedBlock = Block & { position: number };

/** Bytes in memory for each byte of a block that is decoded and kept as text. */
const TEXT_COPIES = 3;

export async function* readSpans(folder: LogFolder, spans: readonly Span[]): AsyncGenerator<PlacedBlock> {
  const sizes = spans.map(({ piece }) => pieceSize(piece));
  const total = sizes.reduce((sum, size) => sum + size, 0);
  const largest = sizes.reduce((most, size) => Math.max(most, size), 0);
  const release = await folder.runtime.hold(Math.min(total, READ_AHEAD_BYTES) + TEXT_COPIES * largest);
  try {
    yield* readAhead(spans, async ({ piece, from, to, position }) => ({
      ...sliceBlock(await loadPiece(folder, piece), from, to),
      position,
    }));
  } finally {
    release();
  }
}

/** All the blocks' lines at once. They are held until the request ends. */
export async function gatherLines(folder: LogFolder, blocks: AsyncIterable<Block>): Promise<string[]> {
  const lines: string[] = [];
  for await (const block of blocks) {
    await folder.runtime.hold(TEXT_COPIES * block.bytes.length);
    for (const line of entriesIn(block)) lines.push(line);
  }
  return lines;
}

export const readLines = (folder: LogFolder, spans: readonly Span[]): Promise<string[]> =>
  gatherLines(folder, readSpans(folder, spans));
