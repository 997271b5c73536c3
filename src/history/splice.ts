import { HaversackError } from "../contract/errors.ts";
import type { Commit, Splice } from "../contract/history.ts";
import { checkInteger } from "../contract/limits.ts";
import { identify, type LogEdit, NO_CHANGE, requireVersion } from "../log/commit/log-write.ts";
import { writeToLog } from "../log/commit/write.ts";
import type { NamedLog } from "../log/folder.ts";
import { type Block, blockOf, entriesIn, parseBlock } from "../log/format/block.ts";
import { marksOf } from "../log/format/entry-ids.ts";
import type { Head } from "../log/format/head.ts";
import { readSpans, type Span, spansOf } from "../log/format/sequence.ts";

/** The marks of the ids in the removed entries, less those in `spared`. */
async function marksToClose(log: NamedLog, head: Head, removed: Span[], spared: string[]): Promise<Block> {
  const marks = new Set<string>();
  for await (const block of readSpans(log, removed)) {
    for (const mark of entriesIn(block).flatMap((line) => marksOf(line, head.idFields))) marks.add(mark);
  }
  for (const mark of spared.flatMap((line) => marksOf(line, head.idFields))) marks.delete(mark);
  return blockOf([...marks]);
}

export async function splice(log: NamedLog, request: Splice<string>): Promise<Commit> {
  const { ifVersion, from, entries = [], erase = true } = request;
  if (!ifVersion)
    throw new HaversackError("precondition_required", "A splice needs the version that its positions refer to.");
  checkInteger("from", from ?? Number.NaN);
  checkInteger("remove", request.remove);
  const block = parseBlock(entries, log.runtime.limits);
  const identity = identify(log.runtime.clock, request, ["splice", from, request.remove], block);

  async function plan(head: Head): Promise<LogEdit> {
    requireVersion(head, ifVersion);
    const remove = request.remove ?? Math.max(head.count - from, 0);
    if (from + remove > head.count) {
      const message = `The splice reaches position ${from + remove}, and the log has ${head.count} entries.`;
      throw new HaversackError("invalid_request", message);
    }
    if (remove === 0 && block.count === 0) return { ...NO_CHANGE, first: from };
    // A redacted entry keeps its id and is closed all the same. One that was merely replaced stays open.
    const close = await marksToClose(
      log,
      head,
      spansOf(head.entries, from, from + remove),
      erase ? [] : entriesIn(block),
    );
    return { replacements: [{ from, remove, insert: [block] }], first: from, close, erase: erase && remove > 0 };
  }
  return writeToLog(log, { identity, plan }, erase);
}
