import type { Scope } from "../bucket/scope.ts";
import { segmentOf } from "../bucket/segment.ts";
import type { RawLog } from "../contract/history.ts";
import type { Id } from "../contract/ids.ts";
import { append } from "./append.ts";
import { bury } from "./bury.ts";
import { collect } from "./collect.ts";
import type { NamedLog } from "./commit.ts";
import { stat } from "./directory.ts";
import { type LogKind, logFolder } from "./folder.ts";
import { follow } from "./follow.ts";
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
      const { existed } = await bury(log);
      await collect(log);
      return existed;
    },
  };
}
