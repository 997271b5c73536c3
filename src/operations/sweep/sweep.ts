import type { Bucket } from "../../bucket/bucket.ts";
import { STEP_CALLS, type Step, shareOf, startStep } from "../../bucket/budget.ts";
import { openBucket } from "../../bucket/open.ts";
import type { Folder } from "../../bucket/scope.ts";
import { rootFolder } from "../../bucket/store-time.ts";
import { hasCode, messageOf } from "../../contract/errors.ts";
import { checkInteger } from "../../contract/limits.ts";
import { TENANTS } from "../../layout/keys.ts";
import { CALLS_PER_DELETE } from "../../sessions/deletion/deletion.ts";
import { type RuntimeOptions, runtimeOf } from "../../sessions/options.ts";
import { type Sequel, sweepProbes } from "./chores.ts";
import { openPlace } from "./place.ts";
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
/** A wave has one task for this many calls made so far. */
const CALLS_PER_WIDTH = 8;
const MIN_IDLE_SECONDS = 60;

/** A task, and the cursor for as long as it is the first one left. */
type Waiting = Task & { after: string };

/** The tasks that the next page of keys calls for, and the cursor once they are done. */
async function nextTasks(root: Step<Folder>, after: string | undefined): Promise<{ tasks: Waiting[]; next?: string }> {
  const page = await root.bucket.list({ prefix: TENANTS, after });
  const called = page.objects.flatMap(({ key }) => tasksFor(key)).filter(({ until }) => until > (after ?? ""));
  const tasks = [...new Map(called.map((task) => [task.until, task])).values()];
  const last = tasks.at(-1)?.until ?? "";
  return {
    tasks: tasks.map((task, index) => ({ ...task, after: tasks[index - 1]?.until ?? after ?? TENANTS })),
    next: page.next !== undefined && last > page.next ? last : page.next,
  };
}

/** Runs a group's tasks in turn, and returns those of `all` that are then no longer waiting. */
async function runGroup(
  root: Step<Folder>,
  tasks: readonly Task[],
  all: readonly Task[],
  sweeping: Sweeping,
  problems: SweepReport["problems"],
): Promise<readonly Task[]> {
  for (const [index, task] of tasks.entries()) {
    const sequel = await task.run(root, sweeping).catch((error: unknown): Sequel => {
      // An outage ends the step. One bad object must not stop every pass.
      if (hasCode(error, "unavailable", "unsafe_bucket")) throw error;
      problems.push({ prefix: task.group, message: messageOf(error) });
      // Nothing is taken from a session whose record cannot be read.
      return task.until === task.group ? "pass over" : "go on";
    });
    if (sequel === "again") return tasks.slice(0, index);
    if (sequel === "pass over") return all.filter(({ group }) => group === task.group);
  }
  return tasks;
}

/** Runs the first `width` tasks, or as many as there is room for, and returns those that are left. */
async function runWave(
  root: Step<Folder>,
  tasks: readonly Waiting[],
  width: number,
  sweeping: Sweeping,
  problems: SweepReport["problems"],
): Promise<Waiting[]> {
  const first = tasks.slice(0, width);
  const names = [...new Set(first.map(({ group }) => group))];
  const groups = names
    .slice(0, Math.min(GROUPS_AT_ONCE, 1 + root.budget.affords(CALLS_PER_DELETE)))
    .map((name) => first.filter(({ group }) => group === name));
  const done = await Promise.all(
    groups.map((group) => runGroup(shareOf(root, groups.length), group, tasks, sweeping, problems)),
  );
  const gone = new Set(done.flat());
  return tasks.filter((task) => !gone.has(task));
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

  const place = await openPlace(root, dryRun);
  let cursor = (options.cursor ?? place.stored) || undefined;
  if (cursor === undefined) await sweepProbes(root, sweeping);
  do {
    let { tasks, next } = await nextTasks(root, cursor);
    do {
      // Waves start small, so that a step which the platform cuts short has got somewhere.
      const width = Math.min(1 + Math.ceil(root.budget.callsMade / CALLS_PER_WIDTH), TASKS_AT_ONCE);
      tasks = await runWave(root, tasks, width, sweeping, problems);
      cursor = tasks[0]?.after ?? next;
      if (cursor !== undefined && !root.budget.isSpent) await place.passed(cursor);
    } while (tasks.length && !root.budget.isSpent);
  } while (cursor !== undefined && !root.budget.isSpent);

  await place.save(cursor);
  return { ...sweeping.counts, finished: cursor === undefined, cursor, calls: root.budget.callsMade, problems };
}
