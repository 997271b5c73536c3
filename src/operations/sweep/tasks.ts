import type { Step } from "../../bucket/budget.ts";
import { type Folder, subfolder, unfenced } from "../../bucket/scope.ts";
import { indexOwnerOf, type Member, parseKey, pastPrefix } from "../../layout/keys.ts";
import { idOfSegment } from "../../layout/segment.ts";
import { sessionAt } from "../../sessions/folder.ts";
import { sweepShard } from "../../sessions/index/upkeep.ts";
import { type Leftovers, PARTS, type SessionPart, sweepWorkspace } from "../../sessions/parts.ts";
import { type Sequel, sweepCatalogKey, sweepSession } from "./chores.ts";
import type { Sweeping } from "./report.ts";

/** One chore. Tasks are done in the order of `until`, which is also the cursor once the task is done. */
export interface Task {
  until: string;
  /** Tasks of one session or workspace run in turn; those of different ones may run at once. */
  group: string;
  run(root: Step<Folder>, sweeping: Sweeping): Promise<Sequel>;
}

/** The chores that an object in the bucket calls for. Its neighbours call for the same ones. */
export function tasksFor(key: string): Task[] {
  const owner = indexOwnerOf(key);
  if (owner) {
    const run: Task["run"] = async (root, { dryRun, counts }) => {
      if (await sweepShard(subfolder(root, owner), key.slice(owner.length), dryRun)) counts.stalePacks++;
      return "go on";
    };
    return [{ until: key, group: owner, run }];
  }
  const parsed = parseKey(key);
  if (parsed.type === "catalog") {
    const run: Task["run"] = (root, sweeping) =>
      sweepCatalogKey(subfolder(root, parsed.userPrefix), parsed.name, sweeping).then(() => "go on");
    return [{ until: key, group: key, run }];
  }
  if (parsed.type === "shared workspace") {
    return [folderTask(parsed, parsed.prefix, sweepWorkspace, (root) => subfolder(root, parsed.prefix))];
  }
  const { session } = parsed;
  if (!session) return [];
  const { prefix, tenant, user } = session;
  const run: Task["run"] = (root, sweeping) =>
    sweepSession(sessionAt(root, session), { tenant: idOfSegment(tenant), user: idOfSegment(user) }, sweeping);
  const own = { until: prefix, group: prefix, run };
  if (parsed.type !== "session part") return [own];
  return [own, folderTask(parsed, prefix, PARTS[parsed.part].sweep, (root) => sessionAt(root, session))];
}

/** Sweeps the folder that an object lies in, and steps over the rest of its objects. */
function folderTask(
  { prefix, folder }: Member,
  group: string,
  sweep: SessionPart["sweep"],
  owner: (root: Step<Folder>) => Step<Folder>,
): Task {
  const run: Task["run"] = async (root, { dryRun, counts }) => {
    for (const [kind, count] of Object.entries(await sweep(unfenced(owner(root)), folder, dryRun)))
      counts[kind as keyof Leftovers] += count;
    return "go on";
  };
  return { until: pastPrefix(`${prefix}${folder}/`), group, run };
}
