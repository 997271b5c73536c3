import { idOfSegment } from "../../layout/segment.ts";
import { logFolder, logOfKey } from "../../log/folder.ts";
import {
  type Folder,
  pastPrefix,
  type SessionFolder,
  sessionFolder,
  subfolder,
  unfenced,
} from "../../sessions/folder.ts";
import { sweepCatalogKey, sweepLog, sweepSession, sweepWorkspace } from "./chores.ts";
import type { Sweeping } from "./report.ts";

/** One chore. Tasks are done in the order of `until`, which is also the cursor once the task is done. */
export interface Task {
  until: string;
  /** Tasks of one session or workspace run in turn; those of different ones may run at once. */
  group: string;
  /** Returns false to pass over the rest of its group. */
  run(sweeping: Sweeping): Promise<boolean | undefined>;
}

const IN_USER = /^(tenants\/([^/]+)\/users\/([^/]+)\/)(?:recent\/(.+)|sessions\/([^/]+)\/(.*))$/s;
const IN_SHARED_WORKSPACE = /^(tenants\/[^/]+\/(?:users\/[^/]+\/)?workspaces\/[^/]+\/)(.*)$/s;

const chore = (until: string, group: string, run?: (sweeping: Sweeping) => Promise<void>): Task => ({
  until,
  group,
  run: async (sweeping) => void (await run?.(sweeping)),
});

/** A workspace needs tidying only if it has a pack or an upload. Its files are stepped over, however many. */
function inWorkspace(root: Folder, workspace: string, key: string, group: string): Task[] {
  const [, part] = /^(files|cache|uploads)\//.exec(key) ?? [];
  if (!part) return [];
  const tidy = (sweeping: Sweeping): Promise<void> => sweepWorkspace(subfolder(root, workspace), sweeping);
  return [chore(pastPrefix(`${workspace}${part}/`), group, part === "files" ? undefined : tidy)];
}

/** The chores that an object in the bucket calls for. Its neighbours call for the same ones. */
export function tasksFor(root: Folder, key: string): Task[] {
  const [, workspace, inside = ""] = IN_SHARED_WORKSPACE.exec(key) ?? [];
  if (workspace) return inWorkspace(root, workspace, inside, workspace);

  const [, userPrefix, tenant = "", user = "", catalogKey, segment, rest = ""] = IN_USER.exec(key) ?? [];
  if (!userPrefix) return [];
  if (catalogKey)
    return [chore(key, key, (sweeping) => sweepCatalogKey(subfolder(root, userPrefix), catalogKey, sweeping))];

  const prefix = key.slice(0, key.length - rest.length);
  const session = (): SessionFolder => sessionFolder(subfolder(root, userPrefix), segment ?? "");
  const own: Task = {
    until: prefix,
    group: prefix,
    run: (sweeping) => sweepSession(session(), { tenant: idOfSegment(tenant), user: idOfSegment(user) }, sweeping),
  };
  const log = logOfKey(rest);
  if (log) {
    const until = pastPrefix(`${prefix}${log.kind}/${log.segment}/`);
    return [
      own,
      chore(until, prefix, (sweeping) => sweepLog(logFolder(unfenced(session()), log.kind, log.segment), sweeping)),
    ];
  }
  const notes = /^(notes\/)?/.exec(rest)?.[0] ?? "";
  return [own, ...inWorkspace(root, prefix + notes, rest.slice(notes.length), prefix)];
}
