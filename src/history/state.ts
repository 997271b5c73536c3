import type { Scope } from "../bucket/scope.ts";
import { HaversackError } from "../contract/errors.ts";
import type { Id } from "../contract/ids.ts";
import type { RawState } from "../contract/state.ts";
import { identify, type LogEdit, NO_CHANGE, requireVersion } from "../log/commit/log-write.ts";
import { writeToLog } from "../log/commit/write.ts";
import { namedLog } from "../log/folder.ts";
import { parseBlock } from "../log/format/block.ts";
import type { Head } from "../log/format/head.ts";
import { read, readyToWrite } from "./read.ts";

/** A state document is a log of one entry, or of none once deleted, so it shares the ring and is no hot key. */
export function openState(session: Scope, name: Id): RawState {
  const log = namedLog(session, "state", name);
  const { clock, limits } = session.runtime;
  return {
    async get() {
      const { entries, version } = await readyToWrite(log, read);
      return entries[0] === undefined ? null : { value: entries[0], version };
    },

    async put(json, options = {}) {
      const block = parseBlock([json], limits);
      const { version } = await writeToLog(log, {
        identity: identify(clock, options, ["put"], block),
        plan(head) {
          requireVersion(head, options.ifVersion);
          if (options.ifAbsent && head.count > 0)
            throw new HaversackError("precondition_failed", `The state "${name}" already exists.`);
          return { replacements: [{ from: 0, remove: head.count, insert: [block] }] };
        },
      });
      return { version };
    },

    async delete(options = {}) {
      // A tombstone goes to the anchor, so it could not be conditional on the newest commit. An erasing splice can.
      function plan(head: Head): LogEdit {
        requireVersion(head, options.ifVersion);
        return head.count ? { replacements: [{ from: 0, remove: head.count, insert: [] }], erase: true } : NO_CHANGE;
      }
      const { first } = await writeToLog(log, { identity: identify(clock, options, ["delete"]), plan }, true);
      // `first` is the length before the change, and a repeat gets it from the receipt.
      return first > 0;
    },
  };
}
