import type { Bucket } from "../../bucket/bucket.ts";
import { withPrefix } from "../../bucket/wrappers/prefix.ts";
import { inParallel } from "../../files/parallel.ts";
import { abortUpload, uploadOf } from "../../files/uploads/uploads.ts";

/** An upload's record in any workspace, seen from a session or from a tenant. */
const UPLOAD_RECORD = /^(|notes\/|(?:users\/[^/]+\/)?workspaces\/[^/]+\/)(uploads\/\w+\.json)$/;

/** Deletes objects, and the parts of any unfinished uploads among them, which no listing shows. */
export async function removeObjects(bucket: Bucket, keys: readonly string[]): Promise<void> {
  const uploads = keys.map((key) => UPLOAD_RECORD.exec(key)).filter((match) => match !== null);
  await inParallel(uploads, ([, workspace = "", record = ""]) =>
    abortUpload(withPrefix(bucket, workspace), uploadOf(record)),
  );
  // These keys may be used again. A resend that succeeded would end the lease while the first DELETE can still land.
  if (keys.length) await bucket.delete(keys, { once: true });
}
