import type { Chunk } from "../../layout/keys.ts";
import type { LogFolder } from "../folder.ts";
import { type Block, joinBlocks } from "../format/block.ts";
import { cut, runToMerge } from "../format/chunk-sizes.ts";
import type { Span } from "../format/sequence.ts";
import {
  isChunk,
  loadPiece,
  type Piece,
  pieceSize,
  piecesIn,
  type Sequence,
  sliceSpans,
  spanOf,
  spansOf,
} from "../format/sequence.ts";

/** Replaces `remove` lines at `from`. In a list of them, positions rise and refer to the unedited sequence. */
export interface Replacement {
  from: number;
  remove: number;
  insert: readonly Piece[];
}

/** The spans of a sequence after the replacements. */
export function replaced(sequence: Sequence, replacements: readonly Replacement[]): Span[] {
  const whole = spansOf(sequence);
  let position = 0;
  const spans = replacements.flatMap(({ from, remove, insert }) => {
    const before = sliceSpans(whole, position, from);
    position = from + remove;
    return [...before, ...insert.map(spanOf)];
  });
  return [...spans, ...sliceSpans(whole, position)];
}

/** Joins neighbouring blocks and cuts them to size. What ends the sequence stays inline if it is small. */
export function arrange(pieces: readonly Piece[], tailBytes: number): { sealed: Piece[]; tail: Block } {
  const sealed: Piece[] = [];
  let run: Block[] = [];
  for (const piece of pieces) {
    if (isChunk(piece)) {
      if (run.length) sealed.push(...cut(joinBlocks(run), false));
      sealed.push(piece);
      run = [];
    } else run.push(piece);
  }
  const last = joinBlocks(run);
  return last.bytes.length <= tailBytes
    ? { sealed, tail: last }
    : { sealed: [...sealed, ...cut(last, true)], tail: joinBlocks([]) };
}

/** No merge crosses the line `parting`, so that a reader who starts there downloads little of what lies before it. */
function chooseMerge(sealed: readonly Piece[], parting: number): ReturnType<typeof runToMerge> {
  const sizes = sealed.map(pieceSize);
  let lines = 0;
  const before = sealed.filter(({ count }) => {
    lines += count;
    return lines <= parting;
  }).length;
  const later = runToMerge(sizes.slice(before));
  return later ? { from: before + later.from, to: before + later.to } : runToMerge(sizes.slice(0, before + 2));
}

/** Builds the edited sequence, calling `seal` for each chunk that it needs, all in one wave. */
export async function rewrite(
  folder: LogFolder,
  sequence: Sequence,
  replacements: readonly Replacement[],
  tailBytes: number,
  seal: (block: Block) => Promise<Chunk>,
  parting = 0,
): Promise<Sequence> {
  if (replacements.length === 0) return sequence;
  const { sealed, tail } = arrange(await piecesIn(folder, replaced(sequence, replacements)), tailBytes);
  // Merging rides on a commit that has chunks to write anyway.
  const run = sealed.every(isChunk) ? undefined : chooseMerge(sealed, parting);
  if (run) {
    const blocks = await Promise.all(sealed.slice(run.from, run.to).map((piece) => loadPiece(folder, piece)));
    sealed.splice(run.from, blocks.length, joinBlocks(blocks));
  }
  return { chunks: await Promise.all(sealed.map((piece) => (isChunk(piece) ? piece : seal(piece)))), tail };
}
