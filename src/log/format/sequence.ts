import type { Chunk } from "../../layout/keys.ts";
import type { LogFolder } from "../folder.ts";
import { type Block, EMPTY_BLOCK, sliceBlock } from "./block.ts";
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

/** The pieces that hold positions `from` up to `to`. */
export function spansOf(sequence: Sequence, from = 0, to = Number.POSITIVE_INFINITY): Span[] {
  const spans: Span[] = [];
  let start = 0;
  for (const piece of [...sequence.chunks, sequence.tail]) {
    const span = { piece, from: Math.max(from - start, 0), to: Math.min(to - start, piece.count) };
    if (span.from < span.to) spans.push({ ...span, position: start + span.from });
    start += piece.count;
  }
  return spans;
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

export function readSpans(folder: LogFolder, spans: readonly Span[]): AsyncGenerator<PlacedBlock> {
  return readAhead(spans, async ({ piece, from, to, position }) => ({
    ...sliceBlock(await loadPiece(folder, piece), from, to),
    position,
  }));
}
