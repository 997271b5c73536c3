import { HaversackError } from "../../contract/errors.ts";
import type { Change } from "../../contract/history.ts";
import { checkInteger, type Limits } from "../../contract/limits.ts";
import type { LogEdit } from "../../log/commit/log-write.ts";
import type { LogFolder } from "../../log/folder.ts";
import { type Block, blockOf, entriesIn, parseBlock } from "../../log/format/block.ts";
import { idOf } from "../../log/format/entry-ids.ts";
import type { Head } from "../../log/format/head.ts";
import type { Span } from "../../log/format/sequence.ts";
import { linesIn, piecesIn, sliceSpans, spanOf } from "../../log/format/sequence.ts";
import { dropErased, marksOfDropped } from "../branches/erasure.ts";
import { readLimbs, storeLimbs, treeOf } from "../branches/stored.ts";
import type { Tree } from "../branches/tree.ts";
import { eachLine, marksToClose } from "./removed-ids.ts";

/** What a change does to entries and branches, checked. */
export interface Splicing extends Pick<Change<string>, "from" | "remove" | "erase" | "keep" | "keepFrom" | "switchTo"> {
  block: Block;
  keepAs?: Block;
  added?: { position: number; block: Block };
}

function refuse(message: string): never {
  throw new HaversackError("invalid_request", message);
}

export function parseSplicing(change: Change<string, string>, limits: Limits): Splicing {
  const { from, remove, erase, keep, keepFrom, keepAs, switchTo, addBranch } = change;
  if (from !== undefined && !change.ifVersion)
    throw new HaversackError("precondition_required", "A splice needs the version that its positions refer to.");
  checkInteger("from", from);
  checkInteger("remove", remove);
  checkInteger("keepFrom", keepFrom, from);
  if (from !== undefined && switchTo !== undefined) refuse("Give either from or switchTo.");
  if (from === undefined && remove !== undefined) refuse("remove needs from.");
  if (keep && (erase || remove !== undefined))
    refuse("keep goes with neither erase nor remove: it keeps the log's end.");
  if ((keepFrom ?? keepAs) !== undefined && (!keep || from === undefined))
    refuse("keepFrom and keepAs need keep and from.");
  const block = parseBlock(change.entries ?? [], limits);
  if (keepFrom !== undefined && keepFrom - (from ?? 0) > block.count)
    refuse("Give an entry for each one before keepFrom.");
  if (addBranch) checkInteger("position", addBranch.position ?? Number.NaN);
  if (addBranch?.entries.length === 0) refuse("A branch needs at least one entry.");
  return {
    ...{ from, remove, erase, keep, keepFrom, switchTo, block },
    keepAs: keepAs === undefined ? undefined : parseBlock([keepAs], limits),
    added: addBranch && { position: addBranch.position, block: parseBlock(addBranch.entries, limits) },
  };
}

function requireReach(position: number, count: number): void {
  if (position > count) refuse(`The splice reaches position ${position}, and the log has ${count} entries.`);
}

/**
 * Through a splice that keeps nothing, a branch stays beside the entry that it is an alternative to, if that comes back
 * with its id. Otherwise it stays at its position, unless the entry before it has gone.
 */
async function followSplice(log: LogFolder, tree: Tree, from: number, removed: Span[], block: Block): Promise<void> {
  if (tree.limbs.length === 0) return;
  const places = new Map(entriesIn(block).map((line, index) => [idOf(line, "id"), from + index]));
  places.delete(undefined);
  const moved: (number | undefined)[] = [];
  await eachLine(log, removed, (line) => moved.push(places.get(idOf(line, "id"))));
  const end = from + moved.length;
  tree.follow((position) => {
    if (position > end || (position === end && position < linesIn(tree.trunk) && block.count >= moved.length))
      return position + block.count - moved.length;
    return moved[position - from] ?? (position <= from + block.count ? position : undefined);
  });
}

/** Splices the tree. Returns how many entries it replaced, the marks of the ids that it closes, and whether it erases. */
async function cutTree(
  log: LogFolder,
  head: Head,
  tree: Tree,
  { block, keep, keepAs, ...splicing }: Splicing,
  from: number,
): Promise<{ remove: number; marks: string[]; erase: boolean }> {
  const remove = splicing.remove ?? Math.max(head.count - from, 0);
  const { keepFrom = from } = splicing;
  requireReach(Math.max(from + remove, keepFrom), head.count);
  if (keep) tree.keep(keepFrom, keepAs && spanOf(keepAs));
  const removed = sliceSpans(tree.trunk, from, from + remove);
  const erase = !keep && splicing.erase !== false && remove > 0;
  if (erase) await dropErased(log, head, tree, from, removed);
  else if (!keep) await followSplice(log, tree, from, removed, block);
  const isClear = !keep && from === 0 && remove === head.count && block.count === 0;
  if (isClear) tree.drop(() => true);
  tree.trunk = [...sliceSpans(tree.trunk, 0, from), spanOf(block), ...sliceSpans(tree.trunk, from + remove)];
  // A redacted entry keeps its id and is closed all the same. One that was merely replaced stays open.
  const marks = await marksToClose(log, head, removed, erase ? [] : [spanOf(block)]);
  return { remove, marks, erase: erase || (isClear && splicing.erase !== false && tree.dropped.length > 0) };
}

/** What the change does to this head's entries and branches. */
export async function planSplicing(log: LogFolder, head: Head, splicing: Splicing): Promise<LogEdit> {
  const { block, switchTo, added, from = head.count } = splicing;
  if ((splicing.from ?? switchTo ?? added) === undefined)
    return { replacements: block.count ? [{ from, remove: 0, insert: [block] }] : [] };

  const limbs = await readLimbs(log, head);
  const tree = treeOf(log, head, limbs);
  const first = switchTo === undefined ? from : tree.switchTo(switchTo, splicing.keep !== false);
  const cut = switchTo === undefined ? await cutTree(log, head, tree, splicing, from) : undefined;
  if (!cut) tree.trunk = [...tree.trunk, spanOf(block)];
  if (added) {
    requireReach(added.position, linesIn(tree.trunk));
    tree.add(added.position, [spanOf(added.block)]);
  }
  const [insert, beside, dropped] = await Promise.all([
    cut ? [block] : piecesIn(log, sliceSpans(tree.trunk, first)),
    storeLimbs(log, head, limbs, tree.limbs),
    marksOfDropped(log, head, tree),
  ]);
  const remove = cut?.remove ?? head.count - first;
  return {
    replacements: remove || insert.some(({ count }) => count) ? [{ from: first, remove, insert }] : [],
    first,
    beside,
    close: blockOf([...new Set([...(cut?.marks ?? []), ...dropped])]),
    erase: cut?.erase ?? (splicing.keep === false && splicing.erase !== false),
    keeps: tree.limbs.some(({ offset }) => offset === undefined) || undefined,
  };
}
