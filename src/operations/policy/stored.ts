import type { CacheSection } from "../../bucket/cache.ts";
import type { Folder } from "../../bucket/scope.ts";
import { toBytes, toText } from "../../contract/bytes.ts";
import { HaversackError, unsupportedFormat } from "../../contract/errors.ts";
import { policyKey } from "../../layout/keys.ts";
import { checksum } from "../../log/format/digest.ts";
import { digestOf } from "../../wire/digest.ts";

const FORMAT = 2;

/** A tenant's policy as it is stored. Times are milliseconds since the epoch, and what does not apply is left out. */
export interface StoredPolicy {
  quotaBytes?: number;
  /** Whether the tenant's recorded usage has reached the quota. */
  overQuota?: true;
  suspended?: true;
  /** Tokens and links that were issued before this time are void. */
  revokedAt?: number;
  /** The same for single users, by `revokedName`. */
  revokedUsers?: Readonly<Record<string, number>>;
}

/** A policy as read. A tenant that has none has an empty one, with no `etag`. */
export interface PolicySeen {
  policy: StoredPolicy;
  etag?: string;
  /** Names the write that stored it. */
  nonce?: string;
  /** When the call that read or wrote it was sent. */
  seenAt: number;
}

/** A revocation outlives its user's erasure, so it must not hold the id. */
export const revokedName = (user: string): string => digestOf(user).slice(0, 20);

export function encodePolicy(policy: StoredPolicy, nonce: string): Uint8Array {
  const content = { nonce, ...policy };
  return toBytes(
    `${JSON.stringify({ format: FORMAT, checksum: checksum(toBytes(JSON.stringify(content))), ...content })}\n`,
  );
}

/** Throws `damaged` for anything that is not a whole policy: taking it for an empty one would lift every restriction. */
export function decodePolicy(object: string, bytes: Uint8Array): Pick<PolicySeen, "policy" | "nonce"> {
  let stored: { format?: number; checksum?: string; nonce?: string } | undefined;
  try {
    stored = JSON.parse(toText(bytes));
  } catch {}
  const { format = 0, checksum: expected, ...content } = stored ?? {};
  if (format > FORMAT) throw unsupportedFormat(object, format, FORMAT);
  const { nonce, ...policy } = content;
  // safeguard: policy-damage
  if (expected === checksum(toBytes(JSON.stringify(content)))) return { policy, nonce };
  const remedy = 'Run "haversack policy --delete" on the bucket, and set it again.';
  throw new HaversackError("damaged", `The object ${object} is not a policy. ${remedy}`, { object });
}

const policies = ({ runtime }: Folder): CacheSection<PolicySeen> => runtime.cache.section("policy");

/** In this folder, `root` is the bucket's root and `tenant` a key segment. */
export const cachedPolicy = (root: Folder, tenant: string): PolicySeen | undefined =>
  policies(root).get(root.bucket.identity + tenant);

export const forgetPolicy = (root: Folder, tenant: string): void =>
  policies(root).delete(root.bucket.identity + tenant);

const BYTES_PER_REVOCATION = 100;

/** `before` is what was cached when the call was sent. A slow answer must not replace what has been learnt since. */
export function rememberPolicy(root: Folder, tenant: string, seen: PolicySeen, before?: PolicySeen): PolicySeen {
  const known = cachedPolicy(root, tenant);
  if (known && known !== before && known.seenAt >= seen.seenAt) return seen;
  const bytes = BYTES_PER_REVOCATION * Object.keys(seen.policy.revokedUsers ?? {}).length;
  policies(root).set(root.bucket.identity + tenant, seen, bytes, seen.seenAt);
  return seen;
}

export async function readPolicy(root: Folder, tenant: string): Promise<PolicySeen> {
  const [key, known, seenAt] = [policyKey(tenant), cachedPolicy(root, tenant), root.runtime.clock.now()];
  const object = await (known?.etag ? root.bucket.getIfChanged(key, known.etag) : root.bucket.get(key));
  if (object === "unchanged") return rememberPolicy(root, tenant, { ...(known as PolicySeen), seenAt }, known);
  const found = object ? { ...decodePolicy(key, await object.bytes()), etag: object.etag } : { policy: {} };
  return rememberPolicy(root, tenant, { ...found, seenAt }, known);
}
