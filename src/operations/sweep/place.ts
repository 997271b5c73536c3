import { OVERWRITE } from "../../bucket/bucket.ts";
import type { Step } from "../../bucket/budget.ts";
import type { Folder } from "../../bucket/scope.ts";
import { toBytes, toText } from "../../contract/bytes.ts";
import { SWEEP_CURSOR, TENANTS } from "../../layout/keys.ts";
import { KEY_INTERVAL_MS } from "../../layout/times.ts";

/** The first save comes well within the 50 subrequests of a free Worker. Later ones come at twice the calls, up to a bound. */
const FIRST_SAVE_CALLS = 16;
const MOST_UNSAVED_CALLS = 256;

/** The sweep's cursor in the bucket. It is saved as a step goes, since a platform's limit ends one without warning. */
export interface SweepPosition {
  readonly stored: string | undefined;
  passed(cursor: string): Promise<void>;
  /** Undefined ends the pass. */
  save(cursor: string | undefined): Promise<void>;
}

export async function openPlace({ bucket, budget, runtime }: Step<Folder>, dryRun: boolean): Promise<SweepPosition> {
  const { clock } = runtime;
  const bytes = await (await bucket.get(SWEEP_CURSOR))?.bytes();
  let saved = bytes && toText(bytes);
  let savedAt = Number.NEGATIVE_INFINITY;
  let dueAt = FIRST_SAVE_CALLS;

  async function save(cursor: string | undefined): Promise<void> {
    if (dryRun || cursor === saved) return;
    const wait = bucket.throttlesKeys ? Math.min(savedAt + KEY_INTERVAL_MS - clock.now(), KEY_INTERVAL_MS) : 0;
    if (wait > 0) await clock.sleep(wait);
    await (cursor === undefined ? bucket.delete([SWEEP_CURSOR]) : bucket.put(SWEEP_CURSOR, toBytes(cursor), OVERWRITE));
    [saved, savedAt] = [cursor, clock.now()];
  }

  return {
    // A damaged cursor starts a new pass.
    stored: saved?.startsWith(TENANTS) ? saved : undefined,
    async passed(cursor) {
      const { callsMade } = budget;
      if (callsMade < dueAt) return;
      dueAt = callsMade + Math.min(callsMade, MOST_UNSAVED_CALLS);
      // Another sweep may be keeping the key busy; the step's last save reports an outage.
      await save(cursor).catch(() => {});
    },
    save,
  };
}
