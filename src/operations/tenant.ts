import { listPages } from "../bucket/listing.ts";
import type { PageOptions, Progress } from "../contract/calls.ts";
import { invalidCursor } from "../contract/errors.ts";
import { parseId } from "../contract/ids.ts";
import { checkInteger } from "../contract/limits.ts";
import type { Tenant, Usage } from "../contract/store.ts";
import { idOfSegment } from "../layout/segment.ts";
import { listSessions } from "../sessions/catalog/list.ts";
import { type Folder, RECENT, subfolder, USERS, userPrefix, WORKSPACES } from "../sessions/folder.ts";
import { inSteps } from "../wire/steps.ts";
import { eraseStep } from "./erasure.ts";

const MAX_USERS_PAGE = 100;
const USAGE_PAGES_PER_STEP = 40;

/** The id of the user at `prefix`, unless only tombstones are left there. */
async function userAt(tenant: Folder, prefix: string): Promise<string | undefined> {
  const user = subfolder(tenant, prefix);
  const holds = async (part: string): Promise<boolean> =>
    (await user.bucket.list({ prefix: part, limit: 1 })).objects.length > 0;
  if (!(await holds(RECENT)) && !(await holds(WORKSPACES))) return undefined;
  const segment = prefix.slice(USERS.length, -1);
  return idOfSegment(segment) ?? (await listSessions(user, { limit: 1 })).listed[0]?.record.user ?? segment;
}

async function listUsers(
  tenant: Folder,
  { limit = MAX_USERS_PAGE, cursor }: PageOptions,
): Promise<Progress & { users: string[] }> {
  checkInteger("limit", limit, 1);
  const page = await tenant.bucket.list({
    prefix: USERS,
    shallow: true,
    after: cursor && keyIn(cursor),
    limit: Math.min(limit, MAX_USERS_PAGE),
  });
  const users = (await Promise.all(page.prefixes.map((prefix) => userAt(tenant, prefix)))).filter(
    (user) => user !== undefined,
  );
  return page.next === undefined ? { users } : { users, cursor: page.next };
}

/** A cursor is a key below the tenant. It only says where to list from, so it can reach nothing else. */
function keyIn(cursor: string): string {
  if (/^(users|workspaces)\/[^\p{Cc}]{0,1000}$/u.test(cursor) && !cursor.split("/").includes("..")) return cursor;
  throw invalidCursor("this call");
}

async function usageStep(tenant: Folder, prefix: string, cursor: string | undefined): Promise<Usage> {
  const [, bytes = 0, objects = 0, after] = /^(\d+):(\d+):(.*)$/s.exec(cursor ?? "") ?? [];
  const usage = { bytes: Number(bytes), objects: Number(objects) };
  let pages = 0;
  for await (const page of listPages(tenant.bucket, { prefix, after: cursor && keyIn(after ?? "") })) {
    usage.objects += page.objects.length;
    for (const { size } of page.objects) usage.bytes += size;
    if (++pages === USAGE_PAGES_PER_STEP && page.next !== undefined) {
      return { ...usage, cursor: `${usage.bytes}:${usage.objects}:${page.next}` };
    }
  }
  return usage;
}

export function tenantHandle(tenant: Folder): Tenant {
  const prefixOf = (user: string): string => userPrefix(parseId(user, "user"));
  return {
    users: (options = {}) => listUsers(tenant, options),
    usage: (options = {}) =>
      inSteps(options, async (cursor) =>
        usageStep(tenant, options.user === undefined ? "" : prefixOf(options.user), cursor),
      ),
    eraseUser: (user, options = {}) =>
      inSteps(options, async (cursor) => eraseStep(tenant, prefixOf(user), cursor && keyIn(cursor))),
    erase: (options = {}) => inSteps(options, async (cursor) => eraseStep(tenant, "", cursor && keyIn(cursor))),
  };
}
