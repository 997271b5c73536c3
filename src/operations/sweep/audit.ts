import { attempt, type ObjectInfo, OVERWRITE } from "../../bucket/bucket.ts";
import type { Step } from "../../bucket/budget.ts";
import { type Folder, subfolder } from "../../bucket/scope.ts";
import { unitOfKey } from "../../layout/backup-keys.ts";
import { AUDITED, type SweepShard, shardAuditedKey, USAGE } from "../../layout/due-keys.ts";
import { indexOwnerOf, parseKey, pastPrefix, TENANTS } from "../../layout/keys.ts";
import { TOMBSTONE_MS } from "../../layout/times.ts";
import { markAfresh } from "../../sessions/due/mark.ts";
import { sweepShard } from "../../sessions/index/upkeep.ts";
import { dropEmptyPage } from "../usage/page.ts";
import { sweepCatalogKey, sweepProbes } from "./chores.ts";
import type { Pace } from "./pace.ts";
import { openPlace } from "./place.ts";
import { type Progress, parseProgress } from "./progress.ts";
import { recordVisits, type Served } from "./record.ts";
import { noteProblem, type Sweeping } from "./report.ts";
import { isInShard } from "./shard.ts";
import { visitUnit } from "./visit.ts";

/** However little of its budget is left, a step gets this far. */
const FEWEST_WAVES = 2;

/** A unit to visit, or one object outside any. Tasks come in the order of `until`. */
interface Task {
  /** The unit's prefix, or the object's key. */
  name: string;
  until: string;
  /** What decides its shard. The chores of one user's index must not run at once. */
  group: string;
  chore?(root: Folder, sweeping: Sweeping): Promise<unknown>;
}

/** A task, and the cursor for as long as it is the first one left. */
type Waiting = Task & { after: string; progress?: Progress };

function taskFor({ key, modifiedAt }: ObjectInfo, now: number): Task | undefined {
  const unit = unitOfKey(key);
  if (unit) return { name: unit, until: pastPrefix(unit), group: unit };
  const task = (chore: Task["chore"], group = key): Task => ({ name: key, until: key, group, chore });
  if (key.startsWith(USAGE) && now - modifiedAt > TOMBSTONE_MS)
    return task(async (root, { dryRun }) => dryRun || dropEmptyPage(root, key));
  const owner = indexOwnerOf(key);
  if (owner) {
    return task(async (root, { dryRun, counts }) => {
      if (await sweepShard(subfolder(root, owner), key.slice(owner.length), dryRun)) counts.stalePacks++;
    }, owner);
  }
  const parsed = parseKey(key);
  if (parsed.type !== "catalog") return undefined;
  return task((root, sweeping) => sweepCatalogKey(subfolder(root, parsed.userPrefix), parsed.name, sweeping));
}

/** The tasks that the next page of keys calls for, and the cursor once they are done. The ledger comes last. */
async function nextTasks(root: Folder, after: string, shard: SweepShard): Promise<{ tasks: Waiting[]; next?: string }> {
  const prefix = after.startsWith(USAGE) ? USAGE : TENANTS;
  const page = await root.bucket.list({ prefix, after: after === prefix ? undefined : after });
  const called = page.objects.flatMap((object) => taskFor(object, root.runtime.clock.now()) ?? []);
  const all = [...new Map(called.map((task) => [task.until, task])).values()];
  const tasks = all.filter(({ group }) => isInShard(shard, group));
  const last = all.at(-1)?.until ?? "";
  const next = page.next !== undefined && last > page.next ? last : page.next;
  return {
    tasks: tasks.map((task, index) => ({ ...task, after: tasks[index - 1]?.until ?? after })),
    next: next ?? (prefix === TENANTS ? USAGE : undefined),
  };
}

/** A cursor is a key. If the visit to the next unit has begun, that unit and its progress follow on lines of their own. */
const cursorAt = ({ after, name, progress }: Waiting): string =>
  progress ? [after, name, JSON.stringify(progress)].join("\n") : after;

/** From now on the ledger can say how recent it is. */
async function noteAudited({ bucket }: Folder, shard: SweepShard): Promise<void> {
  if (await bucket.head(AUDITED)) return;
  const { count } = shard;
  const notes = count > 1 ? Array.from({ length: count }, (_, index) => shardAuditedKey({ index, count })) : [];
  if (notes.length) {
    await bucket.put(shardAuditedKey(shard), new Uint8Array(), OVERWRITE);
    const present = new Set((await bucket.list({ prefix: "sweep/" })).objects.map(({ key }) => key));
    if (!notes.every((key) => present.has(key))) return;
  }
  if ((await attempt(bucket.put(AUDITED, new Uint8Array(), OVERWRITE))).outcome === "won") await bucket.delete(notes);
}

/**
 * One step of a pass over the whole bucket, which finds what no mark leads to. Returns where the pass goes on, unless
 * it has ended. `from` takes the place of the stored cursor.
 */
export async function audit(
  root: Step<Folder>,
  pace: Pace,
  sweeping: Sweeping,
  from: string | undefined,
): Promise<string | undefined> {
  const { dryRun, shard, visited } = sweeping;
  const place = await openPlace(root, shard, dryRun);
  let cursor: string | undefined = (from ?? place.stored) || TENANTS;
  if (cursor === TENANTS && isInShard(shard, TENANTS)) await sweepProbes(root, sweeping);
  const unsaved: Served[] = [];

  /** Returns the task again if it has more to do. */
  async function run(task: Waiting, step: Step<Folder>): Promise<Waiting[]> {
    if (task.chore)
      await task.chore(step, sweeping).catch((error: unknown) => noteProblem(sweeping, task.group, error));
    if (task.chore || visited.has(task.name)) return [];
    const visit = await visitUnit(step, task.name, sweeping, task.progress);
    if ("isPaused" in visit) return [{ ...task, progress: visit.progress }];
    unsaved.push({ visit, calls: [] });
    return [];
  }

  async function record(): Promise<void> {
    // The cursor moves on, so the due list must take over what the ledger did not.
    for (const { visit } of await recordVisits(root, unsaved.splice(0), sweeping))
      await markAfresh(subfolder(root, visit.unit));
  }

  let waves = 0;
  const hasRoom = (): boolean => waves < FEWEST_WAVES || pace.left(unsaved.length) > 0;
  do {
    const [after = TENANTS, begun, progress = ""]: string[] = cursor.split("\n");
    let { tasks, next } = await nextTasks(root, after, shard);
    if (tasks[0] && tasks[0].name === begun) tasks[0].progress = parseProgress(progress);
    do {
      const repeated = tasks.findIndex(({ group }, index) => group === tasks[index - 1]?.group);
      const wave = pace.wave(repeated < 0 ? tasks : tasks.slice(0, repeated), unsaved.length);
      const again = await Promise.all(wave.map(([task, step]) => run(task, step)));
      waves++;
      tasks = [...again.flat(), ...tasks.slice(wave.length)];
      cursor = tasks[0] ? cursorAt(tasks[0]) : next;
      if (cursor !== undefined && hasRoom() && pace.takeSave()) {
        await record();
        // Another sweep may be keeping the key busy; the step's last save reports an outage.
        await place.save(cursor).catch(() => {});
      }
    } while (tasks.length && hasRoom());
  } while (cursor !== undefined && hasRoom());

  await record();
  if (cursor === undefined && !dryRun) await noteAudited(root, shard);
  await place.save(cursor);
  return cursor;
}
