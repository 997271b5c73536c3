import type { Folder } from "../../bucket/scope.ts";
import { shareKey } from "../../layout/keys.ts";
import { CLOCK_SKEW_MS } from "../../layout/times.ts";
import { readTerms } from "./stored.ts";

/** Removes a share that has expired. Its URL holds the time too, and so goes on naming the cause. */
export async function sweepShare(
  session: Folder,
  id: string,
  dryRun: boolean,
): Promise<{ orphans: number; dueAt?: number }> {
  const { expiresAt = Number.POSITIVE_INFINITY } = (await readTerms(session, id)) ?? {};
  const isOver = expiresAt + CLOCK_SKEW_MS < session.runtime.clock.now();
  if (isOver && !dryRun) await session.bucket.delete([shareKey(id)]);
  return isOver ? { orphans: 1 } : { orphans: 0, dueAt: expiresAt + CLOCK_SKEW_MS + 1 };
}
