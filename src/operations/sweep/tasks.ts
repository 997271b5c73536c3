import type { Step } from "../../bucket/budget.ts";
import { type Folder, subfolder, unfenced } from "../../bucket/scope.ts";
import { type Member, parseKey, pastPrefix, type SessionAddress } from "../../layout/keys.ts";
import { idOfSegment } from "../../layout/segment.ts";
import { type SessionFolder, sessionAt } from "../../sessions/folder.ts";
import { type Leftovers, PARTS, type SessionPart, sweepWorkspace } from "../../sessions/parts.ts";
import { sweepCatalogKey, sweepSession } from "./chores.ts";
import type { Sweeping } from "./report.ts";

/** One chore. Tasks are done in the order of `until`, which is also the cursor once the task is done. */
export interface Task {
  until: string;
  /** Tasks of one session or workspace run in turn; those of different ones may run at once. */
  group: string;
  /** Returns false to pass over the rest of its group. */
  run(sweeping: Sweeping): Promise<boolean>;
}

/** The chores that an object in the bucket calls for. Its neighbours call for the same ones. */
export function tasksFor(root: Step<Folder>, key: string): Task[] {
  const parsed = parseKey(key);
  if (parsed.type === "catalog") {
    const user = subfolder(root, parsed.userPrefix);
    const run: Task["run"] = (sweeping) => sweepCatalogKey(user, parsed.name, sweeping).then(() => true);
    return [{ until: key, group: key, run }];
  }
  if (parsed.type === "shared workspace") {
    return [folderTask(parsed, parsed.prefix, sweepWorkspace, () => subfolder(root, parsed.prefix))];
  }
  if (!parsed.session) return [];
  const { prefix, tenant, user } = parsed.session;
  const session = (): Step<SessionFolder> => sessionAt(root, parsed.session as SessionAddress);
  const run: Task["run"] = (sweeping) =>
    sweepSession(session(), { tenant: idOfSegment(tenant), user: idOfSegment(user) }, sweeping);
  const own = { until: prefix, group: prefix, run };
  return parsed.type === "session part" ? [own, folderTask(parsed, prefix, PARTS[parsed.part].sweep, session)] : [own];
}

/** Sweeps the folder that an object lies in, and steps over the rest of its objects. */
function folderTask({ prefix, folder }: Member, group: string, sweep: SessionPart["sweep"], owner: () => Folder): Task {
  async function run({ dryRun, counts }: Sweeping): Promise<boolean> {
    for (const [kind, count] of Object.entries(await sweep(unfenced(owner()), folder, dryRun)))
      counts[kind as keyof Leftovers] += count;
    return true;
  }
  return { until: pastPrefix(`${prefix}${folder}/`), group, run };
}
