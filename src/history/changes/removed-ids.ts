import type { LogFolder } from "../../log/folder.ts";
import { entriesIn } from "../../log/format/block.ts";
import { marksOf } from "../../log/format/entry-ids.ts";
import type { Head } from "../../log/format/head.ts";
import { readSpans, type Span } from "../../log/format/sequence.ts";
import { removedAmong } from "../lookup.ts";

/** What a mark takes in memory. */
const MARK_BYTES = 100;

/** Calls `visit` for each line, with few chunks in memory at a time. */
export async function eachLine(log: LogFolder, spans: readonly Span[], visit: (line: string) => void): Promise<void> {
  for await (const block of readSpans(log, spans)) for (const line of entriesIn(block)) visit(line);
}

/** The marks of the ids in the removed entries, less those of the entries in `spared`. */
export async function marksToClose(
  log: LogFolder,
  { idFields }: Head,
  removed: readonly Span[],
  spared: readonly Span[],
): Promise<string[]> {
  const marks = new Set<string>();
  for await (const block of readSpans(log, removed)) {
    await log.beforeRemoval?.(block);
    const before = marks.size;
    for (const line of entriesIn(block)) for (const mark of marksOf(line, idFields)) marks.add(mark);
    await log.runtime.hold(MARK_BYTES * (marks.size - before));
  }
  await eachLine(log, marks.size ? spared : [], (line) => {
    for (const mark of marksOf(line, idFields)) marks.delete(mark);
  });
  return [...marks];
}

/** The first of these ids that a splice has closed, or that lies in a branch. */
export async function firstRemoved(log: LogFolder, head: Head, ids: readonly string[]): Promise<string | undefined> {
  const { closed, kept } = await removedAmong(log, head, "id", new Set(ids));
  return ids.find((id) => closed.has(id) || kept.has(id));
}
