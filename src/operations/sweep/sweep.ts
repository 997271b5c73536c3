import type { Bucket } from "../../bucket/bucket.ts";
import { STEP_CALLS, type Step, startStep } from "../../bucket/budget.ts";
import { openBucket } from "../../bucket/open.ts";
import { type Folder, subfolder } from "../../bucket/scope.ts";
import { rootFolder } from "../../bucket/store-time.ts";
import { checkInteger } from "../../contract/limits.ts";
import type { SweepShard } from "../../layout/due-keys.ts";
import { refreshIndex } from "../../sessions/index/upkeep.ts";
import { type RuntimeOptions, runtimeOf } from "../../sessions/options.ts";
import { startSpan, untilDone } from "../../wire/spans.ts";
import { audit } from "./audit.ts";
import { DueWork } from "./due.ts";
import { Pace } from "./pace.ts";
import { emptyCounts, noteProblem, type Sweeping, type SweepReport } from "./report.ts";
import { checkShard, WHOLE } from "./shard.ts";

/** What `sweep` takes. */
export interface SweepOptions extends RuntimeOptions {
  /** The bucket to sweep. */
  bucket: Bucket;
  /** Sessions with no write for this long expire. By default only those with an `expiresAt` do. */
  idleSeconds?: number;
  /** The step takes on no more work after this many bucket calls. */
  maxCalls?: number;
  /** The most of those calls that the audit may take: by default all that the due list leaves. With 0 there is no audit. */
  auditCalls?: number;
  /** Does only this share of the work, so that `count` sweeps can run side by side. `index` is from 1 to `count`. */
  shard?: SweepShard;
  /** Count, and change nothing, not even the stored cursor. The audit does the counting. */
  dryRun?: boolean;
  /** Where the audit goes on, in place of the cursor stored in the bucket; "" starts a new pass. */
  cursor?: string;
}

const MIN_IDLE_SECONDS = 60;

/** However long the due list is, the audit gets this share of a step. */
const AUDIT_SHARE = 0.1;

/** What one user's index may take of a step. A search adds whatever is left out. */
const INDEX_CALLS = 100;

/** One at a time, since each holds megabytes of text. */
async function refreshIndexes(root: Step<Folder>, pace: Pace, sweeping: Sweeping): Promise<void> {
  for (const owner of sweeping.owners) {
    if (pace.left() <= 0) return;
    const user = startStep(subfolder(root, owner), { calls: Math.min(pace.left(), INDEX_CALLS) });
    await refreshIndex(user).catch((error: unknown) => noteProblem(sweeping, owner, error));
  }
}

async function runStep(options: SweepOptions): Promise<SweepReport> {
  const { idleSeconds, maxCalls = STEP_CALLS, auditCalls = maxCalls, dryRun = false } = options;
  checkInteger("idleSeconds", idleSeconds, MIN_IDLE_SECONDS);
  checkInteger("maxCalls", maxCalls, 1);
  checkInteger("auditCalls", auditCalls);
  const runtime = runtimeOf(options);
  const step = startStep(rootFolder(options.bucket, runtime), { calls: maxCalls, keys: Number.POSITIVE_INFINITY });
  const root = { ...step, ...rootFolder(openBucket(step.bucket, runtime), runtime) };
  const sweeping: Sweeping = {
    dryRun,
    idleMs: (idleSeconds ?? Number.POSITIVE_INFINITY) * 1000,
    shard: checkShard(options.shard ?? WHOLE),
    counts: emptyCounts(),
    problems: [],
    visited: new Map(),
    owners: new Set(),
  };

  const pace = new Pace(root, maxCalls - Math.min(auditCalls, maxCalls * AUDIT_SHARE));
  const due = new DueWork(root, pace, sweeping);
  await due.run();
  if (due.failures.length) throw due.failures[0];
  await refreshIndexes(root, pace, sweeping);

  const dueCalls = root.budget.callsMade;
  pace.limit = Math.min(maxCalls, dueCalls + auditCalls);
  const cursor = auditCalls > 0 ? await audit(root, pace, sweeping, options.cursor) : undefined;
  const calls = root.budget.callsMade;
  return {
    ...sweeping.counts,
    visits: sweeping.visited.size,
    ...due.backlog.report(runtime.clock.now()),
    finished: auditCalls > 0 && cursor === undefined,
    cursor,
    calls,
    auditCalls: calls - dueCalls,
    problems: sweeping.problems,
  };
}

/**
 * One bounded step of upkeep. It visits the sessions and shared workspaces that are due, and then audits a part of the
 * bucket. It may be killed at any point, and two may run at once.
 *
 * @example
 * const { expiredSessions, backlog } = await sweep({ bucket, idleSeconds: 90 * 24 * 3600 });
 */
export const sweep = (options: SweepOptions): Promise<SweepReport> =>
  untilDone(startSpan("sweep"), () => runStep(options));
