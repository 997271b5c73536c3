import type { CacheSection } from "../../bucket/cache.ts";
import type { LogFolder } from "../folder.ts";

/** A rival's turn is a read and then a commit, and this is about how many commits long that is. */
const TURN_LENGTH = 1.6;
const LONGEST_TURN_MS = 400;
const MOST_TURNS = 5;

/** A writer that returns sooner than this has not paused by itself. */
const BACK_TO_BACK_MS = 50;

/** This instance's last commit: how many of others went ahead of it, how long it took, and when it ended. */
const turns = (log: LogFolder): CacheSection<{ ahead: number; took: number; at: number }> =>
  log.runtime.cache.section("turns");

export function noteTurn(log: LogFolder, ahead: number, began: number): void {
  const at = log.runtime.clock.now();
  if (log.bucket.throttlesKeys) turns(log).set(log.bucket.identity, { ahead, took: at - began, at });
}

/**
 * The last winner needs no read before its next commit, so it would keep winning, and on a slow store the others would
 * run out of time. One that had to queue and comes straight back therefore lets as many go first. True if it waited.
 */
export async function giveWay(log: LogFolder): Promise<boolean> {
  const { clock } = log.runtime;
  const last = turns(log).get(log.bucket.identity);
  if (!last || last.ahead <= 0 || Math.abs(clock.now() - last.at) > BACK_TO_BACK_MS) return false;
  const turn = Math.min(Math.max(last.took, 0) * TURN_LENGTH, LONGEST_TURN_MS);
  await clock.sleep(Math.min(last.ahead, MOST_TURNS) * turn * (1 + clock.random() / 2));
  return true;
}
