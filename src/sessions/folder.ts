import type { Bucket } from "../bucket/bucket.ts";
import { type Folder, folderAt, subfolder } from "../bucket/scope.ts";
import { withPrefix } from "../bucket/wrappers/prefix.ts";
import { CATALOG, type SessionAddress, sessionPrefix } from "../layout/keys.ts";

/** A session's prefix, and its user's catalog. */
export interface SessionFolder extends Folder {
  readonly segment: string;
  readonly catalog: Bucket;
  /** The user's folder, which holds the index. */
  readonly owner: Folder;
}

export const sessionFolder = <T extends Folder>(user: T, segment: string): T & SessionFolder => ({
  ...subfolder(user, sessionPrefix(segment)),
  segment,
  catalog: withPrefix(user.bucket, CATALOG),
  owner: user,
});

/** The session that a parsed key lies in, reached from any folder above it. */
export const sessionAt = <T extends Folder>(above: T, { userPrefix, segment }: SessionAddress): T & SessionFolder =>
  sessionFolder(folderAt(above, userPrefix), segment);
