import { readAdmitted } from "../bucket/scope.ts";
import type { RawLog } from "../contract/history.ts";
import { removeOrphans } from "../log/cleanup/orphans.ts";
import { writeTombstone } from "../log/cleanup/tombstone.ts";
import type { NamedLog } from "../log/folder.ts";
import { append } from "./append.ts";
import { eraseBranch, listBranches, readBranch, switchBranch } from "./branches/branches.ts";
import { commit, splice } from "./changes/change.ts";
import { follow } from "./follow.ts";
import { stat } from "./listing.ts";
import { merge } from "./merge.ts";
import { exportJsonl, pageOf, read, readyToWrite, streamOf } from "./read.ts";
import { search } from "./search.ts";
import { snapshot } from "./snapshot.ts";
import { commitStaged, discardStaged, stage } from "./staging.ts";

export function openLog(log: NamedLog): Omit<RawLog, "followLink"> {
  return {
    append: (entries, options) => append(log, entries, options),
    splice: (request) => splice(log, request),
    merge: (entries, options) => merge(log, entries, options),
    commit: (change) => commit(log, change),
    snapshot: (query) => snapshot(log, pageOf, query),
    exportSnapshot: (query) => snapshot(log, streamOf, query),
    branches: () => listBranches(log),
    readBranch: (id) => readBranch(log, id),
    switchBranch: (id, options) => switchBranch(log, id, options),
    eraseBranch: (id, options) => eraseBranch(log, id, options),
    read: (window) => readyToWrite(log, (log) => read(log, window)),
    export: (window) => readyToWrite(log, (log) => exportJsonl(log, window)),
    follow: (options) => follow(log, options),
    search: (query) => search(log, query),
    stat: () => stat(log),
    stage: (entries) => stage(log, entries),
    commitStaged: (tickets, entries, options) => commitStaged(log, tickets, entries, options),
    discardStaged: (tickets) => discardStaged(log, tickets),
    async delete({ ifVersion } = {}) {
      // It is refused where a write would be. The session is read beside the log.
      const admitted = readAdmitted(log.fence, async () => {});
      admitted.catch(() => {});
      const dropVersions = log.replyVersions?.prepareDelete();
      const beforeWrite = (): Promise<void> => admitted.then(dropVersions);
      // safeguard: tombstone-first
      const { existed } = await writeTombstone(log, beforeWrite, ifVersion);
      // safeguard: purge-log
      await removeOrphans(log);
      // safeguard: delete-copies
      await log.dropCopies?.(log.withinSession, "delete");
      return existed;
    },
  };
}
