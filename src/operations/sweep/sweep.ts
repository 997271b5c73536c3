import { type Bucket, OVERWRITE } from "../../bucket/bucket.ts";
import { STEP_CALLS, type Step, startStep } from "../../bucket/budget.ts";
import { openBucket } from "../../bucket/open.ts";
import type { Folder } from "../../bucket/scope.ts";
import { rootFolder } from "../../bucket/store-time.ts";
import { toBytes, toText } from "../../contract/bytes.ts";
import { hasCode, messageOf } from "../../contract/errors.ts";
import { checkInteger } from "../../contract/limits.ts";
import { SWEEP_CURSOR, TENANTS } from "../../layout/keys.ts";
import { type RuntimeOptions, runtimeOf } from "../../sessions/options.ts";
import { sweepProbes } from "./chores.ts";
import { emptyCounts, type Sweeping, type SweepReport } from "./report.ts";
import { type Task, tasksFor } from "./tasks.ts";

/** What `sweep` takes. */
export interface SweepOptions extends RuntimeOptions {
  bucket: Bucket;
  /** Sessions with no write for this long expire. By default only those with an `expiresAt` do. */
  idleSeconds?: number;
  /** The step takes on no more work after this many bucket calls. */
  maxCalls?: number;
  /** Count, and change nothing, not even the stored cursor. */
  dryRun?: boolean;
  /** Where to go on, in place of the cursor stored in the bucket; "" starts a new pass. */
  cursor?: string;
}

const GROUPS_AT_ONCE = 6;
const TASKS_AT_ONCE = 18;
const MIN_IDLE_SECONDS = 60;

/** The tasks that the next page of keys calls for, and the cursor once they are done. */
async function nextTasks(root: Step<Folder>, after: string | undefined): Promise<{ tasks: Task[]; next?: string }> {
  const page = await root.bucket.list({ prefix: TENANTS, after });
  const called = page.objects.flatMap(({ key }) => tasksFor(root, key)).filter(({ until }) => until > (after ?? ""));
  const tasks = [...new Map(called.map((task) => [task.until, task])).values()];
  const last = tasks.at(-1)?.until ?? "";
  return { tasks, next: page.next !== undefined && last > page.next ? last : page.next };
}

/** Removes the first few tasks, grouped. */
function takeGroups(tasks: Task[]): Task[][] {
  const groups = new Map<string, Task[]>();
  for (const task of tasks.slice(0, TASKS_AT_ONCE)) {
    if (groups.size === GROUPS_AT_ONCE && !groups.has(task.group)) break;
    groups.set(task.group, [...(groups.get(task.group) ?? []), task]);
    tasks.shift();
  }
  return [...groups.values()];
}

async function runGroup(tasks: readonly Task[], sweeping: Sweeping, problems: SweepReport["problems"]): Promise<void> {
  for (const task of tasks) {
    try {
      if ((await task.run(sweeping)) === false) return;
    } catch (error) {
      // An outage ends the step with its cursor unmoved. One bad object must not stop every pass.
      if (hasCode(error, "unavailable", "unsafe_bucket")) throw error;
      problems.push({ prefix: task.group, message: messageOf(error) });
    }
  }
}

/**
 * One bounded step of a pass over the bucket: expiry, and whatever crashes and races have left. It may be killed at
 * any point, and two may run at once.
 */
export async function sweep(options: SweepOptions): Promise<SweepReport> {
  const { idleSeconds, maxCalls = STEP_CALLS, dryRun = false } = options;
  checkInteger("idleSeconds", idleSeconds, MIN_IDLE_SECONDS);
  checkInteger("maxCalls", maxCalls, 1);
  const runtime = runtimeOf(options);
  // The sweep steps over the files that it lists, so only its calls count.
  const allowance = { calls: maxCalls, keys: Number.POSITIVE_INFINITY };
  const step = startStep(rootFolder(options.bucket, runtime), allowance);
  const root = { ...step, ...rootFolder(openBucket(step.bucket, runtime), runtime) };
  const sweeping = { dryRun, idleMs: (idleSeconds ?? Number.POSITIVE_INFINITY) * 1000, counts: emptyCounts() };
  const problems: SweepReport["problems"] = [];

  const stored = await (await root.bucket.get(SWEEP_CURSOR))?.bytes();
  let cursor = (options.cursor ?? (stored && toText(stored))) || undefined;
  if (cursor === undefined) await sweepProbes(root, sweeping);
  do {
    const { tasks, next } = await nextTasks(root, cursor);
    do {
      const groups = takeGroups(tasks);
      await Promise.all(groups.map((group) => runGroup(group, sweeping, problems)));
      cursor = tasks.length ? groups.at(-1)?.at(-1)?.until : next;
    } while (tasks.length && !root.budget.isSpent);
  } while (cursor !== undefined && !root.budget.isSpent);

  if (!dryRun && cursor !== undefined) await root.bucket.put(SWEEP_CURSOR, toBytes(cursor), OVERWRITE);
  if (!dryRun && cursor === undefined && stored) await root.bucket.delete([SWEEP_CURSOR]);
  return { ...sweeping.counts, finished: cursor === undefined, cursor, calls: root.budget.callsMade, problems };
}
