import type { Branch } from "../../contract/history.ts";
import type { LogEdit } from "../../log/commit/log-write.ts";
import type { Replacement } from "../../log/commit/rewrite.ts";
import type { LogFolder } from "../../log/folder.ts";
import { blockOf } from "../../log/format/block.ts";
import { idOf } from "../../log/format/entry-ids.ts";
import type { Head } from "../../log/format/head.ts";
import { lengthOf, piecesIn, readLines, sliceSpans, spansOf } from "../../log/format/sequence.ts";
import { stampOf } from "../../log/format/version.ts";
import { type BranchRecord, type Limb, Tree } from "./tree.ts";

/** A longer id would only swell the head. */
const MAX_FIRST_ID = 256;

export async function readLimbs(log: LogFolder, head: Head): Promise<Limb[]> {
  const kept = spansOf(head.kept);
  let end = 0;
  return (await readLines(log, spansOf(head.branches))).map((line) => {
    const record: BranchRecord = JSON.parse(line);
    const offset = end;
    end += record.count;
    return { ...record, offset, spans: sliceSpans(kept, offset, end) };
  });
}

export const treeOf = (log: LogFolder, head: Head, limbs: readonly Limb[]): Tree =>
  new Tree(spansOf(head.entries), limbs, stampOf(head.incarnation, head.commit), Math.floor(log.runtime.clock.now()));

export function describeBranches(limbs: readonly Limb[]): Branch[] {
  return limbs
    .toSorted((a, b) => a.position - b.position || a.rank - b.rank)
    .map(({ id, position, count, parent, firstId, rank, standing, keptAt }) => ({
      id,
      position,
      count,
      ...(parent !== undefined && { parent }),
      ...(firstId !== undefined && { firstId }),
      newer: rank > standing,
      keptAt: new Date(keptAt).toISOString(),
    }));
}

export const recordLine = ({ id, position, count, parent, firstId, keptAt, rank, standing }: Limb): string =>
  JSON.stringify({ id, position, count, parent, firstId, keptAt, rank, standing } satisfies BranchRecord);

async function withFirstId(log: LogFolder, limb: Limb): Promise<Limb> {
  if (limb.offset !== undefined) return limb;
  const [first = "null"] = await readLines(log, sliceSpans(limb.spans, 0, 1));
  const id = idOf(first, "id");
  return id === undefined || id.length > MAX_FIRST_ID ? limb : { ...limb, firstId: id };
}

/** The edits that turn the head's branches, `before`, into `after`. Whole chunks change hands unread. */
export async function storeLimbs(
  log: LogFolder,
  head: Head,
  before: readonly Limb[],
  after: readonly Limb[],
): Promise<NonNullable<LogEdit["beside"]>> {
  const staying = new Set(after.map(({ offset }) => offset));
  const kept: Replacement[] = before
    .filter(({ offset }) => !staying.has(offset))
    .map(({ offset = 0, count }) => ({ from: offset, remove: count, insert: [] }));
  const added = after.filter(({ offset }) => offset === undefined).flatMap(({ spans }) => spans);
  const [insert, named] = await Promise.all([
    piecesIn(log, added),
    Promise.all(after.map((limb) => withFirstId(log, limb))),
  ]);
  if (insert.length) kept.push({ from: lengthOf(head.kept), remove: 0, insert });

  const [old, lines] = [before.map(recordLine), named.map(recordLine)];
  let from = 0;
  while (from < old.length && old[from] === lines[from]) from++;
  const isSame = from === old.length && from === lines.length;
  return { kept, branches: isSame ? [] : [{ from, remove: old.length - from, insert: [blockOf(lines.slice(from))] }] };
}
