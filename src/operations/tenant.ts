import { runSteps, startStep } from "../bucket/budget.ts";
import { listPages } from "../bucket/listing.ts";
import { atRoot, type Folder, subfolder } from "../bucket/scope.ts";
import type { PageOptions, Progress, StepOptions } from "../contract/calls.ts";
import { type Id, parseId } from "../contract/ids.ts";
import { checkInteger } from "../contract/limits.ts";
import type { OperatorAction, RecordedUsage, Tenant, Usage } from "../contract/tenant.ts";
import { CATALOG, segmentIn, USERS, userPrefix, WORKSPACES } from "../layout/keys.ts";
import { idOfSegment, segmentOf } from "../layout/segment.ts";
import { recordedUserId } from "../sessions/catalog/owner.ts";
import { cursorsOf } from "../wire/cursor.ts";
import { inSteps } from "../wire/steps.ts";
import { ERASURE_START, eraseStep } from "./erasure.ts";
import { policyMethods } from "./policy/methods.ts";
import { forgetTenant, forgetUser, readTenantBytes, readUsage } from "./usage/usage.ts";

const MAX_USERS_PAGE = 100;

/** Counting holds nothing in memory, so a step may list more than others do. */
const USAGE_KEYS = 40_000;

const prefixOf = (user: string): string => userPrefix(parseId(user, "user"));

/** The id of the user at `prefix`, unless only tombstones are left there. */
async function userAt(tenant: Folder, prefix: string): Promise<string | undefined> {
  const user = subfolder(tenant, prefix);
  const holds = async (part: string): Promise<boolean> =>
    (await user.bucket.list({ prefix: part, limit: 1 })).objects.length > 0;
  if (!(await holds(CATALOG)) && !(await holds(WORKSPACES))) return undefined;
  const segment = segmentIn(USERS, prefix);
  return idOfSegment(segment) ?? (await recordedUserId(user)) ?? segment;
}

async function listUsers(
  tenant: Folder,
  { limit = MAX_USERS_PAGE, cursor }: PageOptions,
): Promise<Progress & { users: string[] }> {
  checkInteger("limit", limit, 1);
  const cursors = cursorsOf([tenant.prefix, "users"], { after: "" });
  const page = await tenant.bucket.list({
    prefix: USERS,
    shallow: true,
    after: cursors.parse(cursor).after || undefined,
    limit: Math.min(limit, MAX_USERS_PAGE),
  });
  const found = await Promise.all(page.prefixes.map((prefix) => userAt(tenant, prefix)));
  const users = found.filter((user) => user !== undefined);
  return { users, ...cursors.at(page.next !== undefined && { after: page.next }) };
}

async function usageStep(tenant: Folder, user: string | undefined, cursor: string | undefined): Promise<Usage> {
  const prefix = user === undefined ? "" : prefixOf(user);
  const { bucket, budget } = startStep(tenant, { keys: USAGE_KEYS });
  const cursors = cursorsOf([tenant.prefix, "usage", prefix], { bytes: 0, objects: 0, after: "" });
  const { after, ...usage } = cursors.parse(cursor);
  for await (const page of listPages(bucket, { prefix, after: after || undefined })) {
    usage.objects += page.objects.length;
    for (const { size } of page.objects) usage.bytes += size;
    if (budget.isSpent && page.next !== undefined) return { ...usage, ...cursors.at({ ...usage, after: page.next }) };
  }
  return usage;
}

async function recordedUsage(tenant: Folder, user: string | undefined): Promise<RecordedUsage> {
  const began = tenant.runtime.clock.now();
  const { asOf, ...recorded } = await readUsage(tenant, user === undefined ? undefined : parseId(user, "user"));
  if (asOf !== undefined) return { ...recorded, asOf: new Date(asOf).toISOString() };
  // The sweep has not yet been through the bucket. What one step can count is counted instead.
  const { cursor, ...counted } = await usageStep(tenant, user, undefined);
  return cursor === undefined ? { ...counted, asOf: new Date(began).toISOString() } : recorded;
}

export function tenantHandle(tenant: Folder, id: Id, onAction?: (action: OperatorAction) => void): Tenant {
  const note = (action: Omit<OperatorAction, "tenant">): void => onAction?.({ ...action, tenant: id });

  function erase(user: Id | undefined, options: StepOptions = {}): Promise<Progress> {
    note({ name: user === undefined ? "erase" : "eraseUser", user });
    const prefix = user === undefined ? "" : userPrefix(user);
    const start = { ...ERASURE_START, began: Math.floor(tenant.runtime.clock.now()) };
    return runSteps(tenant, ["erase", prefix], start, options, async (step, { began, ...at }) => {
      const next = await eraseStep(step, prefix, at);
      if (next) return { ...next, began };
      await (user === undefined ? forgetTenant(tenant, began) : forgetUser(tenant, user, began));
      return false;
    });
  }

  return {
    users: (options = {}) => listUsers(tenant, options),
    usage: (options = {}) => inSteps(options, (cursor) => usageStep(tenant, options.user, cursor)),
    recordedUsage: (options = {}) => recordedUsage(tenant, options.user),
    ...policyMethods(atRoot(tenant), segmentOf(id), () => readTenantBytes(tenant), note),
    eraseUser: async (user, options) => erase(parseId(user, "user"), options),
    erase: async (options) => erase(undefined, options),
  };
}
