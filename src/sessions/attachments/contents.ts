import type { ObjectInfo } from "../../bucket/bucket.ts";
import { listPages } from "../../bucket/listing.ts";
import { type Folder, type Scope, subfolder } from "../../bucket/scope.ts";
import { HaversackError } from "../../contract/errors.ts";
import type { Workspace } from "../../contract/files.ts";
import { withoutClaims } from "../../files/changes/claims.ts";
import { openWorkspace } from "../../files/workspace.ts";
import { FILES, pathOf } from "../../layout/keys.ts";
import { SESSION_PARTS } from "../../layout/parts.ts";

/** Attachments lie in a workspace of their own, and so are written, uploaded and deleted as safely as any file. */
export const contentsOf = <T extends Folder>(session: T): T => subfolder(session, SESSION_PARTS.attachments);

export const filesIn = (scope: Scope): Workspace =>
  openWorkspace(scope, () => Promise.reject(new HaversackError("not_supported", "These files have no links.")));

/** The id in an attachment's path, if it is one. */
export const idAt = (path: string): string | undefined => /^([0-9a-f]{32})\/[^/]+$/.exec(path)?.[1];

/** An attachment as a listing shows it. */
export interface Listed extends ObjectInfo {
  id: string;
  path: string;
}

export async function listAttachments(session: Scope): Promise<Listed[]> {
  const listed: Listed[] = [];
  for await (const { objects } of listPages(withoutClaims(contentsOf(session)).bucket, { prefix: FILES })) {
    for (const object of objects) {
      const path = pathOf(object.key);
      const id = idAt(path);
      if (id) listed.push({ ...object, id, path });
    }
  }
  return listed;
}

/** Whether the session has attachments, or has lately had any. */
export async function hasAttachments(session: Folder): Promise<boolean> {
  return (await contentsOf(session).bucket.list({ prefix: "", limit: 1 })).objects.length > 0;
}
