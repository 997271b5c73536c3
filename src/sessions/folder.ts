import type { Bucket } from "../bucket/bucket.ts";
import { NO_FENCE, type Runtime, type Scope } from "../bucket/scope.ts";
import { withPrefix } from "../bucket/wrappers/prefix.ts";
import type { Id } from "../contract/ids.ts";
import { segmentOf } from "../layout/segment.ts";

export const TENANTS = "tenants/";
export const USERS = "users/";
const SESSIONS = "sessions/";
export const RECENT = "recent/";
export const WORKSPACES = "workspaces/";
export const NOTES = "notes/";
export const RECORD = "session.json";

export const tenantPrefix = (tenant: Id): string => `${TENANTS}${segmentOf(tenant)}/`;
export const userPrefix = (user: Id): string => `${USERS}${segmentOf(user)}/`;
export const workspacePrefix = (name: Id): string => `${WORKSPACES}${segmentOf(name)}/`;

/** A bucket narrowed to one owner: a tenant, a user or a workspace. */
export interface Folder {
  readonly bucket: Bucket;
  readonly runtime: Runtime;
}

export const subfolder = <T extends Folder>(folder: T, prefix: string): T => ({
  ...folder,
  bucket: withPrefix(folder.bucket, prefix),
});

/** For a shared workspace, and for upkeep, which is not activity in a session. */
export const unfenced = ({ bucket, runtime }: Folder): Scope => ({ bucket, runtime, fence: NO_FENCE });

/** A session's prefix, and its user's catalog. */
export interface SessionFolder extends Folder {
  readonly segment: string;
  readonly catalog: Bucket;
}

export const sessionFolder = (user: Folder, segment: string): SessionFolder => ({
  bucket: withPrefix(user.bucket, `${SESSIONS}${segment}/`),
  runtime: user.runtime,
  segment,
  catalog: withPrefix(user.bucket, RECENT),
});

/** A key that sorts just after everything below `prefix`, since "0" follows "/". */
export const pastPrefix = (prefix: string): string => `${prefix.slice(0, -1)}0`;
