import type { Folder } from "../../bucket/scope.ts";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import { policyKey } from "../../layout/keys.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { changePolicy } from "./change.ts";
import { editMarks, markOf } from "./marks.ts";
import type { StoredPolicy } from "./stored.ts";

async function judged(policy: StoredPolicy, readBytes: () => Promise<number>): Promise<StoredPolicy> {
  const isOver = policy.quotaBytes !== undefined && (await readBytes()) >= policy.quotaBytes;
  return { ...policy, overQuota: isOver || undefined };
}

/**
 * Makes the policy say whether the tenant has reached its quota, after `change` if one is given. Call it whenever the
 * total that `readBytes` gives has changed. It is one GET for a tenant that has no quota.
 */
export async function reconsiderQuota(
  root: Folder,
  tenant: string,
  readBytes: () => Promise<number>,
  change: (policy: StoredPolicy) => StoredPolicy = (policy) => policy,
): Promise<StoredPolicy> {
  const { clock } = root.runtime;
  const settle = async (isFirst: boolean): Promise<StoredPolicy | TryAgain> => {
    let before: StoredPolicy | undefined;
    const after = await changePolicy(root, tenant, (policy) => {
      before = policy;
      return judged(isFirst ? change(policy) : policy, readBytes);
    });
    // Whoever changed the total meanwhile may have seen the old policy, and left it as it was.
    // safeguard: quota-again
    if (after === before) return after;
    return new TryAgain(new HaversackError("contended", "The tenant's usage kept crossing its quota."), "at once");
  };
  return retry(clock, settle).catch(async (error: unknown) => {
    // Its quota can no longer be judged. Marked, the tenant is refused with the cause until the policy is repaired.
    if (hasCode(error, "damaged") && error.fields.object === policyKey(tenant))
      await editMarks(root, { ensure: [markOf(tenant, "writes")] });
    throw error;
  });
}
