import type { Chunk } from "../../layout/keys.ts";
import type { LogFolder } from "../folder.ts";
import { type Block, EMPTY_BLOCK } from "../format/block.ts";
import { SIDE_BYTES, TAIL_BYTES } from "../format/chunk-sizes.ts";
import { type Head, SEQUENCES, type SequenceName } from "../format/head.ts";
import { pieceSize } from "../format/sequence.ts";
import type { Draft } from "./draft.ts";
import { rewrite } from "./rewrite.ts";

/** All inline values together. The smallest stay, so that a lease is never a chunk away. */
const VALUES_BYTES = 2 * SIDE_BYTES;

export const tailBytes = (log: LogFolder, name: SequenceName): number =>
  name === "entries" ? TAIL_BYTES[log.kind] : SIDE_BYTES;

/** The keys of the values that are too large to stay in the head. */
function oversized({ values }: Head): string[] {
  const sizes = Object.entries(values).map(([key, { content }]) => ({ key, size: content.tail.bytes.length }));
  let total = 0;
  return sizes
    .sort((a, b) => a.size - b.size)
    .flatMap(({ key, size }) => {
      total += size;
      return size > SIDE_BYTES || total > VALUES_BYTES ? [key] : [];
    });
}

/** Whether the first commit of a log would write a chunk. */
export function needsChunks(log: LogFolder, { head, edits }: Draft): boolean {
  const added = (name: SequenceName): number =>
    edits[name].flatMap(({ insert }) => insert).reduce((size, piece) => size + pieceSize(piece), 0);
  return oversized(head).length > 0 || SEQUENCES.some((name) => added(name) > tailBytes(log, name));
}

/** The draft's head with its sequences and values up to date. Its new chunks are written in one wave. */
export async function sealDraft(log: LogFolder, draft: Draft, seal: (block: Block) => Promise<Chunk>): Promise<Head> {
  const values = { ...draft.head.values };
  const head = { ...draft.head, values };
  const large = oversized(head);
  const described = Math.max(0, ...Object.values(values).map(({ upTo = 0 }) => upTo));
  await Promise.all([
    ...SEQUENCES.map(async (name) => {
      const parting = name === "entries" ? described : 0;
      head[name] = await rewrite(log, head[name], draft.edits[name], tailBytes(log, name), seal, parting);
    }),
    ...Object.entries(values).map(async ([key, value]) => {
      if (!large.includes(key)) return;
      values[key] = { ...value, content: { chunks: [await seal(value.content.tail)], tail: EMPTY_BLOCK } };
    }),
  ]);
  return head;
}
