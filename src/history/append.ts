import type { AppendOptions, Commit } from "../contract/history.ts";
import { identify, NO_CHANGE, requireVersion } from "../log/commit/log-write.ts";
import { writeToLog } from "../log/commit/write.ts";
import type { NamedLog } from "../log/folder.ts";
import { parseBlock } from "../log/format/block.ts";

export async function append(log: NamedLog, entries: readonly string[], options: AppendOptions = {}): Promise<Commit> {
  const block = parseBlock(entries, log.runtime.limits);
  return writeToLog(log, {
    identity: identify(log.runtime.clock, options, ["append"], block),
    sharedBytes: block.bytes.length,
    plan(head) {
      requireVersion(head, options.ifVersion);
      return block.count ? { replacements: [{ from: head.count, remove: 0, insert: [block] }] } : NO_CHANGE;
    },
  });
}
