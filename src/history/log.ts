import type { Scope } from "../bucket/scope.ts";
import type { RawLog } from "../contract/history.ts";
import type { Id } from "../contract/ids.ts";
import { segmentOf } from "../layout/segment.ts";
import { removeOrphans } from "../log/cleanup/orphans.ts";
import { writeTombstone } from "../log/cleanup/tombstone.ts";
import type { NamedLog } from "../log/commit/committer.ts";
import { type LogKind, logFolder } from "../log/folder.ts";
import { append } from "./append.ts";
import { follow } from "./follow.ts";
import { stat } from "./listing.ts";
import { merge } from "./merge.ts";
import { exportJsonl, read, readyToWrite } from "./read.ts";
import { search } from "./search.ts";
import { splice } from "./splice.ts";
import { commitStaged, discardStaged, stage } from "./staging.ts";

export const namedLog = (session: Scope, kind: LogKind, name: Id): NamedLog => ({
  ...logFolder(session, kind, segmentOf(name)),
  name,
});

export function openLog(log: NamedLog): Omit<RawLog, "followLink"> {
  return {
    append: (entries, options) => append(log, entries, options),
    splice: (request) => splice(log, request),
    merge: (entries, options) => merge(log, entries, options),
    read: (window) => readyToWrite(log, read(log, window)),
    export: (window) => readyToWrite(log, exportJsonl(log, window)),
    follow: (options) => follow(log, options),
    search: (query) => search(log, query),
    stat: () => stat(log),
    stage: (entries) => stage(log, entries),
    commitStaged: (tickets, entries, options) => commitStaged(log, tickets, entries, options),
    discardStaged: (tickets) => discardStaged(log, tickets),
    async delete() {
      const { existed } = await writeTombstone(log);
      await removeOrphans(log);
      return existed;
    },
  };
}
