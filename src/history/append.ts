import type { AppendOptions, Commit } from "../contract/history.ts";
import { parseBlock } from "./block.ts";
import { identify, NO_CHANGE, requireVersion } from "./change.ts";
import type { NamedLog } from "./commit.ts";
import { write } from "./erase.ts";

export async function append(log: NamedLog, entries: readonly string[], options: AppendOptions = {}): Promise<Commit> {
  const block = parseBlock(entries, log.runtime.limits);
  return write(log, {
    identity: identify(log.runtime.clock, options, ["append"], block),
    sharedBytes: block.bytes.length,
    plan(head) {
      requireVersion(head, options.ifVersion);
      return block.count ? { replacements: [{ from: head.count, remove: 0, insert: [block] }] } : NO_CHANGE;
    },
  });
}
