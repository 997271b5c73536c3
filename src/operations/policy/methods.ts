import type { Folder } from "../../bucket/scope.ts";
import { HaversackError } from "../../contract/errors.ts";
import { parseId } from "../../contract/ids.ts";
import { checkInteger } from "../../contract/limits.ts";
import type { OperatorAction, PolicyChanges, Tenant, TenantPolicy, UserChoice } from "../../contract/tenant.ts";
import { changePolicy, deletePolicy } from "./change.ts";
import { reconsiderQuota } from "./quota.ts";
import { readPolicy, revokedName, type StoredPolicy } from "./stored.ts";

/** Every instance that serves the tenant reads them all. */
const MAX_REVOKED_USERS = 10_000;

const SECOND = 1000;

function refuse(message: string): never {
  throw new HaversackError("invalid_request", message);
}

/** A misspelt field must not pass for a call that changes nothing, nor for one that is about the whole tenant. */
function checkFields(given: unknown, known: readonly string[]): void {
  if (typeof given !== "object" || given === null) refuse(`Give an object with ${known.join(" or ")}.`);
  const unknown = Object.keys(given).find((name) => !known.includes(name));
  if (unknown !== undefined) refuse(`There is no field "${unknown}". Give ${known.join(" or ")}.`);
}

function userIn(options: UserChoice): string | undefined {
  checkFields(options, ["user"]);
  return options.user === undefined ? undefined : parseId(options.user, "user");
}

function shown(
  { quotaBytes, overQuota, suspended, revokedAt, revokedUsers = {} }: StoredPolicy,
  user?: string,
): TenantPolicy {
  const ofUser = user === undefined ? undefined : revokedUsers[revokedName(user)];
  return {
    ...(quotaBytes !== undefined && { quotaBytes }),
    overQuota: overQuota === true,
    suspended: suspended === true,
    ...(revokedAt !== undefined && { revokedAt: new Date(revokedAt).toISOString() }),
    ...(ofUser !== undefined && { userRevokedAt: new Date(ofUser).toISOString() }),
    revokedUsers: Object.keys(revokedUsers).length,
  };
}

const withChanges = (
  policy: StoredPolicy,
  { quotaBytes = policy.quotaBytes, suspended = policy.suspended }: PolicyChanges,
): StoredPolicy => ({
  ...policy,
  quotaBytes: quotaBytes ?? undefined,
  suspended: suspended || undefined,
});

/** The policy with a revocation at `time`, or with none. A replica whose clock is behind moves no revocation back. */
function withRevocation(policy: StoredPolicy, user: string | undefined, time?: number): StoredPolicy {
  // safeguard: revocation-rises
  const latest = (earlier = 0): number | undefined => time && Math.max(time, earlier);
  if (user === undefined) return { ...policy, revokedAt: latest(policy.revokedAt) };
  const { [revokedName(user)]: earlier, ...users }: Record<string, number> = policy.revokedUsers ?? {};
  if (time) users[revokedName(user)] = latest(earlier) ?? time;
  const count = Object.keys(users).length;
  if (time && count > MAX_REVOKED_USERS) {
    const message = `${MAX_REVOKED_USERS} of the tenant's users are revoked already. Lift some, or revoke the whole tenant.`;
    throw new HaversackError("limit_exceeded", message, { max: MAX_REVOKED_USERS });
  }
  return { ...policy, revokedUsers: count > 0 ? users : undefined };
}

/** `tenant` is the tenant's key segment. `note` is told of each change before it is made. */
export function policyMethods(
  root: Folder,
  tenant: string,
  readBytes: () => Promise<number>,
  note: (action: Omit<OperatorAction, "tenant">) => void,
): Pick<Tenant, "policy" | "setPolicy" | "revoke" | "unrevoke" | "deletePolicy"> {
  const { clock } = root.runtime;
  return {
    async policy(options = {}) {
      const user = userIn(options);
      return shown((await readPolicy(root, tenant)).policy, user);
    },
    async setPolicy(changes) {
      checkFields(changes, ["quotaBytes", "suspended"]);
      checkInteger("quotaBytes", changes.quotaBytes ?? undefined);
      if (![undefined, true, false].includes(changes.suspended)) refuse("suspended must be true or false.");
      note({ name: "setPolicy", changes });
      return shown(await reconsiderQuota(root, tenant, readBytes, (policy) => withChanges(policy, changes)));
    },
    async revoke(options = {}) {
      const user = userIn(options);
      note({ name: "revoke", user });
      // A token's iat counts whole seconds. So all of this second is revoked, and the call lasts until it is over.
      // safeguard: whole-second
      const time = (Math.floor(clock.now() / SECOND) + 1) * SECOND;
      const policy = await changePolicy(root, tenant, (before) => withRevocation(before, user, time));
      // A timer can fire a little early.
      if (clock.now() < time) await clock.sleep(Math.min(time - clock.now(), SECOND) + 5);
      return shown(policy, user);
    },
    async unrevoke(options = {}) {
      const user = userIn(options);
      note({ name: "unrevoke", user });
      return shown(await changePolicy(root, tenant, (before) => withRevocation(before, user)), user);
    },
    async deletePolicy() {
      note({ name: "deletePolicy" });
      await deletePolicy(root, tenant);
    },
  };
}
