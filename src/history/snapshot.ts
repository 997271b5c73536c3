import { HaversackError } from "../contract/errors.ts";
import type { HistoryWindow, SnapshotParts, SnapshotQuery } from "../contract/history.ts";
import { checkInteger } from "../contract/limits.ts";
import type { LogFolder } from "../log/folder.ts";
import type { Head } from "../log/format/head.ts";
import { lengthOf, readLines, spansOf } from "../log/format/sequence.ts";
import { describeBranches, readLimbs } from "./branches/stored.ts";
import { keyOf, readValues } from "./changes/values.ts";
import { checkWindow, readyToWrite, withHead } from "./read.ts";

/** A window as `entriesOf` gives it, and all else that the query asks for, from one head. */
export async function snapshot<Window>(
  log: LogFolder,
  entriesOf: (log: LogFolder, head: Head, window: HistoryWindow) => Promise<Window>,
  query: SnapshotQuery = {},
): Promise<Window & SnapshotParts<string>> {
  const { journalFrom, afterValue } = query;
  const after = afterValue === undefined ? undefined : keyOf(query.space, afterValue);
  if (after && (query.from ?? query.last) !== undefined)
    throw new HaversackError("invalid_request", "afterValue goes with neither from nor last.");
  checkWindow(query);
  checkInteger("journalFrom", journalFrom);
  const read = (log: LogFolder): Promise<Window & SnapshotParts<string>> =>
    withHead(log, async (head, ring) => {
      const [window, values, limbs, events] = await Promise.all([
        entriesOf(log, head, after ? { ...query, from: head.values[after]?.upTo } : query),
        readValues(log, ring, query.space, query.values),
        query.branches ? readLimbs(log, head) : [],
        journalFrom === undefined ? [] : readLines(log, spansOf(head.journal, journalFrom)),
      ]);
      const journal = { events, count: lengthOf(head.journal) };
      return { ...window, values, branches: describeBranches(limbs), journal, createdInFormat: head.createdInFormat };
    });
  // A read of no entries is a poll, and no sign of a write to come.
  return query.last === 0 ? read(log) : readyToWrite(log, read);
}
