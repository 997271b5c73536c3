import type { Chunk } from "../layout/keys.ts";
import { arrange } from "../log/commit/rewrite.ts";
import { tailBytes } from "../log/commit/seal.ts";
import type { LogFolder } from "../log/folder.ts";
import { blockOf } from "../log/format/block.ts";
import type { Head, SequenceName } from "../log/format/head.ts";
import { type Piece, piecesIn, type Sequence, type Span, spanOf, spansOf } from "../log/format/sequence.ts";
import { readLimbs, recordLine, treeOf } from "./branches/stored.ts";

type Content = Pick<Head, "generation" | "count" | "idFields" | "values" | Exclude<SequenceName, "journal">>;

/**
 * What a copy of the first `count` entries holds: all closed ids, the branches that hang among those entries, and the
 * values that are not transient. With `count`, a value must say that it describes no more. `place` names each chunk.
 */
export async function copiedHead(
  log: LogFolder,
  head: Head,
  count: number | undefined,
  place: (piece: Piece) => Chunk,
): Promise<Content> {
  let { kept, branches } = { kept: spansOf(head.kept), branches: spansOf(head.branches) };
  if (count !== undefined) {
    const tree = treeOf(log, head, await readLimbs(log, head));
    tree.drop((limb) => !limb.parent && limb.position >= count);
    kept = tree.limbs.flatMap(({ spans }) => spans);
    branches = [spanOf(blockOf(tree.limbs.map(recordLine)))].filter(({ to }) => to > 0);
  }
  async function copied(name: SequenceName, spans: Span[]): Promise<Sequence> {
    const { sealed, tail } = arrange(await piecesIn(log, spans), tailBytes(log, name));
    return { chunks: sealed.map(place), tail };
  }
  const values = Object.entries(head.values)
    .filter(
      ([, { transient, upTo = Number.POSITIVE_INFINITY }]) => !transient && (count === undefined || upTo <= count),
    )
    .map(([key, { content, upTo }]) => [
      key,
      { commit: 0, upTo, content: { ...content, chunks: content.chunks.map(place) } },
    ]);
  return {
    generation: head.generation,
    count: count ?? head.count,
    idFields: head.idFields,
    values: Object.fromEntries(values),
    entries: await copied("entries", spansOf(head.entries, 0, count)),
    closed: await copied("closed", spansOf(head.closed)),
    kept: await copied("kept", kept),
    branches: await copied("branches", branches),
  };
}
