import { HaversackError } from "../../contract/errors.ts";
import { CLOCK_SKEW_MS } from "../../layout/times.ts";
import { revokedName, type StoredPolicy } from "./stored.ts";

/**
 * What a write does to the tenant's data:
 * - "adds" is refused over quota;
 * - "keeps" adds nothing, and "frees" may make room, so only a suspension refuses them;
 * - "ends" only winds up what is under way, or withdraws access, and is never refused.
 */
export type Effect = "adds" | "keeps" | "frees" | "ends";

/** The token, link or share that a request came with. */
export interface Credential {
  kind: "token" | "link" | "share";
  tenant: string;
  user: string;
  /** Milliseconds since the epoch. */
  issuedAt?: number;
}

/** These messages reach chat pages and models, so they name no id. */
export function refusalOfWrite(policy: StoredPolicy, effect: Exclude<Effect, "ends">): HaversackError | undefined {
  // safeguard: suspension
  if (policy.suspended)
    return new HaversackError("tenant_suspended", "This account is suspended: its data can be read, but not changed.");
  // safeguard: frees-allowed
  if (!policy.overQuota || effect !== "adds") return undefined;
  const max = policy.quotaBytes ?? 0;
  const message = `This account has used up its storage quota of ${max.toLocaleString("en")} bytes. Delete files or conversations to make room.`;
  return new HaversackError("quota_exceeded", message, { max });
}

export const revocationOf = ({ revokedAt = 0, revokedUsers }: StoredPolicy, user?: string): number =>
  Math.max(revokedAt, (user !== undefined && revokedUsers?.[revokedName(user)]) || 0);

export function refusalOfCredential(
  policy: StoredPolicy,
  { kind, user, issuedAt }: Credential,
  now: number,
): HaversackError | undefined {
  const revokedAt = revocationOf(policy, user);
  if (!revokedAt) return undefined;
  const refusal = (message: string): HaversackError =>
    new HaversackError(kind === "token" ? "unauthorized" : "invalid_link", `This ${kind} ${message}`);
  const revocation = `every ${kind} of its account that was issued before ${new Date(revokedAt).toISOString()} has been revoked`;
  if (issuedAt === undefined) return refusal(`has no "iat" to say when it was issued, and ${revocation}.`);
  // In milliseconds by mistake, say. It would escape every revocation.
  if (issuedAt > now + CLOCK_SKEW_MS) return refusal(`has an "iat" in the future, and ${revocation}.`);
  // safeguard: revocation
  return issuedAt < revokedAt ? refusal(`no longer counts: ${revocation}.`) : undefined;
}
