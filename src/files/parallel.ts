import pLimit from "p-limit";
import type { Runtime } from "../bucket/scope.ts";

/** Enough to keep a Worker's six connections busy, and to use more where there are more. */
const CALLS_AT_ONCE = 16;

/** `work` on each item, a few at a time. A failure starts no more, and is thrown when the running ones have ended. */
export async function inParallel<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const failures: unknown[] = [];
  const results = await pLimit(CALLS_AT_ONCE).map(items, (item) =>
    failures.length ? undefined : work(item).catch((error) => void failures.push(error)),
  );
  if (failures.length) throw failures[0];
  return results as R[];
}

/** Starts `work` once the answer is on its way, so that it takes no connection from it. */
export function afterAnswer({ clock, defer }: Runtime, work: () => Promise<unknown>): void {
  defer(clock.sleep(0).then(work));
}
