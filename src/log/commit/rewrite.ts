import type { Chunk } from "../../layout/keys.ts";
import type { LogFolder } from "../folder.ts";
import { type Block, joinBlocks, sliceBlock } from "../format/block.ts";
import { cut, runToMerge, TAIL_BYTES } from "../format/chunk-sizes.ts";
import { isChunk, loadPiece, type Piece, pieceSize, type Sequence, spansOf } from "../format/sequence.ts";

/** Replaces `remove` lines at `from`. In a list of them, positions rise and refer to the unedited sequence. */
export interface Replacement {
  from: number;
  remove: number;
  insert: readonly Piece[];
}

/** The sequence after the replacements. Only a chunk that one of them cuts into is read. */
function apply(folder: LogFolder, sequence: Sequence, replacements: readonly Replacement[]): Promise<Piece[]> {
  const loading = new Map<Piece, Promise<Block>>();
  const kept = (start: number, end?: number): (Piece | Promise<Piece>)[] =>
    spansOf(sequence, start, end).map(({ piece, from, to }) => {
      if (to - from === piece.count) return piece;
      const block = loading.get(piece) ?? loadPiece(folder, piece);
      loading.set(piece, block);
      return block.then((whole) => sliceBlock(whole, from, to));
    });

  let position = 0;
  const pieces = replacements.flatMap(({ from, remove, insert }) => {
    const before = kept(position, from);
    position = from + remove;
    return [...before, ...insert];
  });
  return Promise.all([...pieces, ...kept(position)]);
}

/** Joins neighbouring blocks and cuts them to size. What ends the sequence stays inline if it is small. */
function arrange(pieces: readonly Piece[], tailBytes: number): { sealed: Piece[]; tail: Block } {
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

/** Builds the edited sequence, calling `seal` for each chunk that it needs, all in one wave. */
export async function rewrite(
  folder: LogFolder,
  sequence: Sequence,
  replacements: readonly Replacement[],
  seal: (block: Block) => Promise<Chunk>,
): Promise<Sequence> {
  if (replacements.length === 0) return sequence;
  const { sealed, tail } = arrange(await apply(folder, sequence, replacements), TAIL_BYTES[folder.kind]);
  // Merging rides on a commit that has chunks to write anyway.
  const run = sealed.every(isChunk) ? undefined : runToMerge(sealed.map(pieceSize));
  if (run) {
    const blocks = await Promise.all(sealed.slice(run.from, run.to).map((piece) => loadPiece(folder, piece)));
    sealed.splice(run.from, blocks.length, joinBlocks(blocks));
  }
  return { chunks: await Promise.all(sealed.map((piece) => (isChunk(piece) ? piece : seal(piece)))), tail };
}
