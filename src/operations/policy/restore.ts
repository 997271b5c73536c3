import type { Folder } from "../../bucket/scope.ts";
import { policyKey } from "../../layout/keys.ts";
import { changePolicy } from "./change.ts";
import { decodePolicy, readPolicy, type StoredPolicy } from "./stored.ts";

function withRevocationsOf(saved: StoredPolicy, live: StoredPolicy): StoredPolicy {
  const users = { ...live.revokedUsers };
  for (const [user, time] of Object.entries(saved.revokedUsers ?? {})) users[user] = Math.max(time, users[user] ?? 0);
  return {
    ...live,
    revokedAt: Math.max(saved.revokedAt ?? 0, live.revokedAt ?? 0) || undefined,
    revokedUsers: Object.keys(users).length > 0 ? users : undefined,
  };
}

/**
 * Brings back a policy from a backup. A live one keeps its quota and suspension, and gains the backup's revocations:
 * a restore must not make a revoked token count again.
 */
export async function restorePolicy(root: Folder, tenant: string, bytes: Uint8Array): Promise<void> {
  const saved = decodePolicy(policyKey(tenant), bytes).policy;
  let isLive = false;
  const read: Parameters<typeof changePolicy>[3] = async () => {
    const seen = await readPolicy(root, tenant);
    isLive = seen.etag !== undefined;
    return seen;
  };
  await changePolicy(root, tenant, (live) => (isLive ? withRevocationsOf(saved, live) : saved), read);
}
