import { importJsonl } from "../contract/import.ts";
import type { NamedLog } from "./commit.ts";
import type { LogFolder } from "./folder.ts";
import { openLog } from "./log.ts";
import { exportJsonl } from "./read.ts";

/** Appends the first `count` entries of one log to another, in one commit. Doing it again adds nothing. */
export async function copyLog(from: LogFolder, to: NamedLog, count?: number): Promise<void> {
  const { body } = await exportJsonl(from, { limit: count });
  await importJsonl(openLog(to), body, to.runtime.limits, { idempotencyKey: "haversack:copy" });
}
