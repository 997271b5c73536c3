import { type Folder, folderAt } from "../../bucket/scope.ts";
import { inParallel } from "../../files/parallel.ts";
import { abortUpload } from "../../files/uploads/uploads.ts";
import { uploadOfKey } from "../../layout/keys.ts";

/** Deletes objects, and the parts of any unfinished uploads among them, which no listing shows. */
export async function removeObjects(folder: Folder, keys: readonly string[]): Promise<void> {
  await inParallel(
    keys.flatMap((key) => uploadOfKey(folder.prefix + key) ?? []),
    ({ workspace, id }) => abortUpload(folderAt(folder, workspace).bucket, id),
  );
  // These keys may be used again. A resend that succeeded would end the lease while the first DELETE can still land.
  // safeguard: delete-once
  if (keys.length) await folder.bucket.delete(keys, { once: true });
}
