import { HaversackError } from "../contract/errors.ts";
import type { Commit, MergeOptions } from "../contract/history.ts";
import { checkInteger } from "../contract/limits.ts";
import { identify } from "../log/commit/log-write.ts";
import { writeToLog } from "../log/commit/write.ts";
import type { NamedLog } from "../log/folder.ts";
import { blockOf, entriesIn, parseBlock } from "../log/format/block.ts";
import type { Head } from "../log/format/head.ts";
import { versionOf } from "../log/format/version.ts";
import { viewOf } from "../wire/messages.ts";
import { comparing, type LineKeys, lookUp } from "./lookup.ts";

/** What a message says. A client that rebuilds a transcript keeps that, but not ids, times, names or reasoning. */
function contentOf(line: string): string {
  const view = viewOf(JSON.parse(line));
  if (!view) return `=${line}`;
  const { role, text, calls, results } = view;
  return JSON.stringify([role, text, calls.map(({ id, name }) => [id, name]), results.map(({ id }) => id)]);
}

const BY_CONTENT: LineKeys = { name: "content", keyOf: contentOf };

/**
 * Those of a transcript's lines that are to be added to the log. Each stored entry stands for one line with its
 * content, in any order, since a client may leave out tool calls, old turns or an answer that it had regenerated.
 */
async function missingFrom(log: NamedLog, head: Head, lines: string[], isLoaded: boolean): Promise<string[]> {
  const contents = lines.map(contentOf);
  const copies = new Map<string, number>();
  let isThisLog = false;
  await lookUp(log, head.entries, BY_CONTENT, new Set(contents), ({ key, position }) => {
    copies.set(key, (copies.get(key) ?? 0) + 1);
    // An "OK" that happens to stand in the middle of the log does not make these lines a transcript of it.
    isThisLog ||= position === 0 || position === head.count - 1;
  });
  // A splice leaves no mark of an entry without an id, so what the log lacks may be what was removed.
  if (head.generation > 0 && !isLoaded && lines.length > 0) {
    if (isThisLog) return [];
    const message =
      "Entries were changed or removed, and the resent ones hold neither the log's first nor its last, so this merge could undo that. Load the log again.";
    throw new HaversackError("precondition_failed", message, { version: versionOf(head) });
  }
  if (!isThisLog) return lines;
  return lines.filter((_, index) => {
    const content = contents[index] as string;
    const left = copies.get(content) ?? 0;
    copies.set(content, left - 1);
    return left <= 0;
  });
}

/** A merge of entries without ids, of which the first `resent` may be in the log already. */
export function mergeResent(
  log: NamedLog,
  entries: readonly string[],
  resent: number,
  options: MergeOptions,
): Promise<Commit> {
  checkInteger("resent", resent);
  if (resent > entries.length)
    throw new HaversackError("invalid_request", `resent is ${resent}, and there are ${entries.length} entries.`);
  if (options.idField !== undefined || options.replace?.length)
    throw new HaversackError("invalid_request", "resent goes with neither idField nor replace.");
  const block = parseBlock(entries, log.runtime.limits);
  const lines = entriesIn(block);
  return writeToLog(log, {
    identity: identify(log.runtime.clock, options, ["merge", resent], block),
    async plan(head) {
      const isLoaded = options.loadedVersion === versionOf(head);
      const missing = await comparing(log, resent, () => missingFrom(log, head, lines.slice(0, resent), isLoaded));
      const added = missing.concat(lines.slice(resent));
      return { replacements: added.length ? [{ from: head.count, remove: 0, insert: [blockOf(added)] }] : [] };
    },
  });
}
