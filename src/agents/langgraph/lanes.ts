import { sleep } from "../../wire/clock.ts";
import type { PendingWrite } from "./log-end.ts";

/** A Worker drops a request without notice, and with it the commit that it led. After this long a waiter takes over. */
const PATIENCE_MS = 5_000;

/** Stores the changes that `waiting` gives at that moment, in one commit. */
export type Commit = (waiting: () => PendingWrite[]) => Promise<void>;

interface Lane {
  waiting: Map<PendingWrite, { resolve(): void; reject(error: unknown): void }>;
  leader?: { since: number };
}

/**
 * A graph runs ahead of its saver, and hands over writes at once but checkpoints one at a time. Writes are of no use
 * before their checkpoint, so they wait for it: the log then ends with the latest step and nothing else.
 */
function nextBatch(changes: readonly PendingWrite[]): PendingWrite[] {
  const checkpoints = changes.filter(({ kind }) => kind === "checkpoint");
  const writes = changes.filter(({ kind }) => kind === "writes");
  const ids = (some: PendingWrite[]): string[] => some.map(({ id }) => id).sort();
  const upTo = ids(checkpoints).at(-1) ?? ids(writes)[0] ?? "";
  return [...checkpoints, ...writes.filter(({ id }) => id <= upTo)];
}

/** Queues each log's changes, so that those of one step share a commit, over HTTP too. */
export class Lanes {
  readonly #lanes = new Map<string, Lane>();

  /** Resolves once the change is stored. */
  async submit(key: string, change: PendingWrite, commit: Commit): Promise<void> {
    const lane: Lane = this.#lanes.get(key) ?? { waiting: new Map() };
    this.#lanes.set(key, lane);
    const stored = new Promise<void>((resolve, reject) => lane.waiting.set(change, { resolve, reject }));
    const leadIfVacant = (): void => {
      if (!lane.leader || Math.abs(Date.now() - lane.leader.since) >= PATIENCE_MS) void this.#lead(key, lane, commit);
    };
    leadIfVacant();
    const watch = setInterval(leadIfVacant, PATIENCE_MS);
    await stored.finally(() => clearInterval(watch));
  }

  async #lead(key: string, lane: Lane, commit: Commit): Promise<void> {
    const leader = { since: 0 };
    for (lane.leader = leader; lane.leader === leader && lane.waiting.size > 0; ) {
      leader.since = Date.now();
      // A step's checkpoint follows its last writes within the same turn of the event loop.
      await sleep(0);
      const batch = nextBatch([...lane.waiting.keys()]);
      try {
        await commit(() => batch.filter((change) => lane.waiting.has(change)));
        for (const change of batch) lane.waiting.get(change)?.resolve();
      } catch (error) {
        for (const change of batch) lane.waiting.get(change)?.reject(error);
      }
      for (const change of batch) lane.waiting.delete(change);
    }
    if (lane.leader === leader) this.#lanes.delete(key);
  }
}
