import type { Shelf } from "../bucket/cache.ts";
import type { LogFolder } from "./folder.ts";

/** About what one commit takes on a store that throttles keys. */
const COMMIT_MS = 400;
const MOST_TURNS = 5;

/** A writer that returns sooner than this has not paused by itself. */
const BACK_TO_BACK_MS = 50;

/** How many commits of others went ahead of this instance's last one, and when that ended. */
const turns = (log: LogFolder): Shelf<{ ahead: number; at: number }> => log.runtime.cache.shelf("turns");

export function noteTurn(log: LogFolder, ahead: number): void {
  if (log.bucket.throttlesKeys) turns(log).set(log.bucket.identity, { ahead, at: log.runtime.clock.now() });
}

/**
 * The last winner needs no read before its next commit, so it would keep winning, and on a slow store the others would
 * run out of time. One that had to queue and comes straight back therefore lets as many go first. True if it waited.
 */
export async function giveWay(log: LogFolder): Promise<boolean> {
  const { clock } = log.runtime;
  const last = turns(log).get(log.bucket.identity);
  if (!last || last.ahead <= 0 || Math.abs(clock.now() - last.at) > BACK_TO_BACK_MS) return false;
  await clock.sleep(Math.min(last.ahead, MOST_TURNS) * COMMIT_MS * (1 + clock.random() / 2));
  return true;
}
