import { hasCode, messageOf } from "../../contract/errors.ts";
import type { SweepShard } from "../../layout/due-keys.ts";
import type { Leftovers } from "../../sessions/parts.ts";
import type { Size } from "../usage/page.ts";

/** What a sweep removed or repaired; in a dry run, what it would have. */
export interface SweepCounts extends Leftovers {
  expiredSessions: number;
  unfinishedDeletes: number;
  /** Deleted sessions whose last traces are gone. */
  tombstones: number;
  catalogRepairs: number;
}

/** The outcome of one step of the sweep. */
export interface SweepReport extends SweepCounts {
  /** The sessions and shared workspaces that were due, and that this step visited. */
  visits: number;
  /** How many are still due. The count stops after 20,000 keys of each list. */
  backlog: number;
  /** How long the oldest of them has been due; 0 with no backlog. */
  oldestDueSeconds: number;
  /** The audit has ended a pass over the whole bucket; the next step begins a new one. */
  finished: boolean;
  /** Where the audit goes on, unless it has finished. */
  cursor?: string;
  /** The bucket calls that the step made. */
  calls: number;
  /** Those of them that the audit made. */
  auditCalls: number;
  /** What was passed over because it is damaged, too new a format, or busy. */
  problems: { prefix: string; message: string }[];
}

export const emptyCounts = (): SweepCounts => ({
  expiredSessions: 0,
  unfinishedDeletes: 0,
  tombstones: 0,
  orphans: 0,
  unfinishedErasures: 0,
  stalePacks: 0,
  abandonedUploads: 0,
  catalogRepairs: 0,
  expiredBranches: 0,
  expiredVersions: 0,
});

/** A visit to one session or shared workspace, that has ended. */
export interface Visit extends Size {
  unit: string;
  /** It has seen all that landed before this time. */
  began: number;
  /** When its last part began. */
  seenAt: number;
  /** When the next one is due. */
  next: number;
}

/** What each chore is told, and where it counts its work. */
export interface Sweeping {
  readonly dryRun: boolean;
  /** A session with no write for this long expires. */
  readonly idleMs: number;
  readonly shard: SweepShard;
  readonly counts: SweepCounts;
  readonly problems: SweepReport["problems"];
  /** The visits that the due list has called for in this step, by unit. */
  readonly visited: Map<string, Visit>;
  /** The users whose index is to be refreshed, by prefix. */
  readonly owners: Set<string>;
}

/** One bad object must not stop every step, so it is only reported. An outage is thrown again. */
export function noteProblem({ problems }: Sweeping, prefix: string, error: unknown): void {
  if (hasCode(error, "unavailable", "unsafe_bucket")) throw error;
  const message = messageOf(error);
  if (!problems.some((other) => other.prefix === prefix && other.message === message))
    problems.push({ prefix, message });
}
