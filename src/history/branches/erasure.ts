import type { LogFolder } from "../../log/folder.ts";
import { shortHash } from "../../log/format/digest.ts";
import { idOf } from "../../log/format/entry-ids.ts";
import type { Head } from "../../log/format/head.ts";
import { type Span, sliceSpans } from "../../log/format/sequence.ts";
import { eachLine, marksToClose } from "../changes/removed-ids.ts";
import type { Limb, Tree } from "./tree.ts";

/** What tells that two entries are versions of one: an id, or else the whole text. */
function signsOf(line: string, { idFields }: Head): string[] {
  const ids = ["id", "uuid", ...idFields].flatMap((field) => {
    const id = idOf(line, field);
    return id === undefined ? [] : [`${field} ${id}`];
  });
  return ids.length ? ids : [shortHash([line])];
}

/** Drops the branches at and behind an erasing splice, and any other that holds a version of an erased entry. */
export async function dropErased(
  log: LogFolder,
  head: Head,
  tree: Tree,
  from: number,
  erased: readonly Span[],
): Promise<void> {
  // safeguard: branches-behind
  tree.drop((limb) => !limb.parent && limb.position >= from);
  if (tree.limbs.length === 0) return;
  const signs = new Set<string>();
  await eachLine(log, erased, (line) => {
    for (const sign of signsOf(line, head)) signs.add(sign);
  });
  const owners = tree.limbs.flatMap((limb) => Array<Limb>(limb.count).fill(limb));
  const tainted = new Set<Limb | undefined>();
  let index = 0;
  const spans = tree.limbs.flatMap((limb) => limb.spans);
  await eachLine(log, spans, (line) => {
    if (signsOf(line, head).some((sign) => signs.has(sign))) tainted.add(owners[index]);
    index++;
  });
  tree.drop((limb) => tainted.has(limb));
}

/** A merge cannot bring back what lies in a branch. These marks keep it so once the branch has gone. */
export function marksOfDropped(log: LogFolder, head: Head, { dropped, trunk }: Tree): Promise<string[]> {
  const first = dropped.reduce((least, { position }) => Math.min(least, position), Number.POSITIVE_INFINITY);
  const gone = dropped.flatMap(({ spans }) => spans);
  return marksToClose(log, head, gone, sliceSpans(trunk, first));
}
