import { OVERWRITE } from "../../bucket/bucket.ts";
import type { Folder } from "../../bucket/scope.ts";
import { toBytes, toText } from "../../contract/bytes.ts";
import { auditCursorKey, type SweepShard, USAGE } from "../../layout/due-keys.ts";
import { TENANTS } from "../../layout/keys.ts";
import { KEY_INTERVAL_MS } from "../../layout/times.ts";

/** The audit's cursor in the bucket. */
export interface AuditPosition {
  readonly stored: string | undefined;
  /** Undefined ends the pass. */
  save(cursor: string | undefined): Promise<void>;
}

export async function openPlace(
  { bucket, runtime }: Folder,
  shard: SweepShard,
  dryRun: boolean,
): Promise<AuditPosition> {
  const { clock } = runtime;
  const key = auditCursorKey(shard);
  const bytes = await (await bucket.get(key))?.bytes();
  let saved = bytes && toText(bytes);
  let savedAt = Number.NEGATIVE_INFINITY;
  return {
    // A damaged cursor starts a new pass.
    stored: saved?.startsWith(TENANTS) || saved?.startsWith(USAGE) ? saved : undefined,
    async save(cursor) {
      if (dryRun || cursor === saved) return;
      const wait = bucket.throttlesKeys ? Math.min(savedAt + KEY_INTERVAL_MS - clock.now(), KEY_INTERVAL_MS) : 0;
      if (wait > 0) await clock.sleep(wait);
      await (cursor === undefined ? bucket.delete([key]) : bucket.put(key, toBytes(cursor), OVERWRITE));
      [saved, savedAt] = [cursor, clock.now()];
    },
  };
}
