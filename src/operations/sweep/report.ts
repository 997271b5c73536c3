import type { Leftovers } from "../../sessions/parts.ts";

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
  /** A whole pass over the bucket has ended; the next step begins a new one. */
  finished: boolean;
  /** Where the pass goes on, unless it has finished. */
  cursor?: string;
  calls: number;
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

/** What each chore is told, and where it counts its work. */
export interface Sweeping {
  readonly dryRun: boolean;
  /** A session with no write for this long expires. */
  readonly idleMs: number;
  readonly counts: SweepCounts;
}
