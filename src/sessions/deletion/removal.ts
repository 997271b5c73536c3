import type { ObjectInfo } from "../../bucket/bucket.ts";
import type { Step } from "../../bucket/budget.ts";
import { type Folder, folderAt } from "../../bucket/scope.ts";
import { hasCode } from "../../contract/errors.ts";
import { mayBeClaim, outwaitClaims } from "../../files/changes/claims.ts";
import { inParallel } from "../../files/parallel.ts";
import { abortUpload } from "../../files/uploads/uploads.ts";
import { logOfKey, uploadOfKey } from "../../layout/keys.ts";

/** A log takes a read and a tombstone, and an upload three calls; the rest is for the removals. */
const CALLS_EACH = 3.5;

/** However little of its budget is left, a step takes on this many. */
const FEWEST = 8;

/**
 * The keys of the first of these objects, once they may be removed. They are as many as the budget affords: logs,
 * uploads and the claims of files that are being deleted cost calls of their own.
 */
export async function removable(folder: Step<Folder>, objects: readonly ObjectInfo[]): Promise<string[]> {
  const most = Math.max(folder.budget.affords(CALLS_EACH), FEWEST);
  const costly = new Set<string>();
  const end = objects.findIndex((object) => {
    const key = folder.prefix + object.key;
    const log = logOfKey(key);
    if (log || uploadOfKey(key) || mayBeClaim(object)) costly.add(log ? log.prefix + log.folder : key);
    return costly.size > most;
  });
  const taken = end < 0 ? objects : objects.slice(0, end);
  await outwaitClaims(folder, taken);
  return taken.map(({ key }) => key);
}

/** Deletes objects, and the parts of any unfinished uploads among them, which no listing shows. */
export async function removeObjects(folder: Folder, keys: readonly string[]): Promise<void> {
  await inParallel(
    keys.flatMap((key) => uploadOfKey(folder.prefix + key) ?? []),
    ({ workspace, id }) =>
      abortUpload(folderAt(folder, workspace).bucket, id).catch((error: unknown) => {
        // A damaged record no longer leads to its parts, and goes with the rest.
        if (hasCode(error, "unavailable", "unsafe_bucket")) throw error;
      }),
  );
  // These keys may be used again. A resend that succeeded would end the lease while the first DELETE can still land.
  // safeguard: delete-once
  if (keys.length) await folder.bucket.delete(keys, { once: true });
}
