import type { NamedLog } from "../log/commit/committer.ts";
import type { LogFolder } from "../log/folder.ts";
import { importJsonl } from "../wire/import.ts";
import { openLog } from "./log.ts";
import { exportJsonl } from "./read.ts";

/** Appends the first `count` entries of one log to another, in one commit. Doing it again adds nothing. */
export async function copyLog(from: LogFolder, to: NamedLog, count?: number): Promise<void> {
  const { body } = await exportJsonl(from, { limit: count });
  await importJsonl(openLog(to), body, to.runtime.limits, { idempotencyKey: "haversack:copy" });
}
