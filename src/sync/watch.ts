import { HaversackError, hasCode } from "../contract/errors.ts";
import { systemClock } from "../wire/clock.ts";
import { runSync } from "./sync.ts";
import type { SyncOptions, SyncReport, SyncSource } from "./types.ts";

/** What `watch` takes. */
export interface WatchOptions extends Omit<SyncOptions, "dryRun"> {
  /** The pause between two syncs; 2 by default. */
  seconds?: number;
  /** Told of an outage, after which the watch goes on. Any other failure ends it. */
  onOutage?: (error: unknown) => void;
}

/**
 * Syncs again and again, and gives each sync's report, until `signal` aborts or the loop is left.
 *
 * @example
 * for await (const { conflicts } of watch(session, "/work", { signal })) console.log(conflicts);
 */
export async function* watch(
  source: SyncSource,
  folder: string,
  options: WatchOptions = {},
): AsyncGenerator<SyncReport> {
  const { seconds = 2, signal, onOutage } = options;
  if (!(seconds > 0)) throw new HaversackError("invalid_request", `seconds must be more than 0, not ${seconds}.`);
  let isRepeat = false;
  while (!signal?.aborted) {
    const report: SyncReport | undefined = await runSync(source, folder, options, isRepeat).catch((error: unknown) => {
      if (signal?.aborted) return undefined;
      // An ignore file may be saved just as it is read.
      if (!hasCode(error, "unavailable", "precondition_failed")) throw error;
      onOutage?.(error);
      return undefined;
    });
    isRepeat ||= !!report;
    if (report) yield report;
    await systemClock.sleep(seconds * 1000, signal);
  }
}
