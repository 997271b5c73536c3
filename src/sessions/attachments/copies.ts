import type { ObjectHead } from "../../bucket/bucket.ts";
import type { Scope } from "../../bucket/scope.ts";
import { copyPathOf } from "../../contract/attachments.ts";
import { hasCode } from "../../contract/errors.ts";
import { withoutClaims } from "../../files/changes/claims.ts";
import { contentTypeOf } from "../../files/content-type.ts";
import { Original } from "../../files/writes/original.ts";
import { putFile } from "../../files/writes/put.ts";
import { keyOf } from "../../layout/keys.ts";
import { SESSION_PARTS } from "../../layout/parts.ts";
import { filesIn, type Listed } from "./contents.ts";

/** The id of the write that makes the copy. An ETag alone would not do: that of an upload in parts is no digest. */
const writeOf = (path: string): string => path.slice(0, 16);

export async function copyToFiles(session: Scope, path: string): Promise<string> {
  const copy = copyPathOf(path);
  const typeOf = ({ contentType }: ObjectHead): string => contentType ?? contentTypeOf(path);
  const { open } = new Original(session, SESSION_PARTS.attachments + keyOf(path), copy, typeOf);
  await putFile(session, { path: copy, content: open, ifAbsent: true, id: writeOf(path) }).catch((error: unknown) => {
    if (!hasCode(error, "precondition_failed")) throw error;
  });
  return copy;
}

/** What lies at the path of an attachment's copy, and whether it is still as it was made. */
export async function findCopy(
  session: Scope,
  { path, etag }: Listed,
): Promise<(ObjectHead & { isUnchanged: boolean }) | null> {
  const copy = await withoutClaims(session).bucket.head(keyOf(copyPathOf(path)));
  return copy && { ...copy, isUnchanged: copy.etag === etag || copy.metadata?.write === writeOf(path) };
}

/** A copy that has been changed is the agent's own work, and stays. */
export async function removeCopy(session: Scope, attachment: Listed): Promise<void> {
  const copy = await findCopy(session, attachment);
  // safeguard: changed-copy-stays
  if (!copy?.isUnchanged) return;
  await filesIn(session)
    .delete(copyPathOf(attachment.path), { ifVersion: copy.etag })
    .catch((error: unknown) => {
      if (!hasCode(error, "precondition_failed")) throw error;
    });
}
