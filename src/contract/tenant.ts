import type { PageOptions, Progress, StepOptions } from "./calls.ts";

/** Totals so far; complete when there is no cursor. */
export interface Usage extends Progress {
  bytes: number;
  objects: number;
}

/** What the sweep has measured. A quota goes by this. */
export interface RecordedUsage {
  bytes: number;
  objects: number;
  /** Every write that was acknowledged before this time is counted. ISO 8601; absent until the sweep has seen all. */
  asOf?: string;
}

/** A field that is left out stays as it is. */
export interface PolicyChanges {
  /** From this many bytes on, writes that add data throw `quota_exceeded`. Null removes the quota. */
  quotaBytes?: number | null;
  /** While true, writes and deletes throw `tenant_suspended`. */
  suspended?: boolean;
}

/** What an operator has decided for a tenant. Times are ISO 8601. */
export interface TenantPolicy {
  quotaBytes?: number;
  /** Whether the recorded usage has reached the quota. */
  overQuota: boolean;
  suspended: boolean;
  /** The tokens and links of all its users that were issued before this time are void. */
  revokedAt?: string;
  /** The same for the user that the call named. */
  userRevokedAt?: string;
  /** How many users have a revocation of their own. */
  revokedUsers: number;
}

/** Narrows a call from the whole tenant to one of its users. */
export interface UserChoice {
  user?: string;
}

/** An operator's view of one tenant. Over HTTP it needs the `admin` scope. */
export interface Tenant {
  /** One page of the tenant's user ids. */
  users(options?: PageOptions): Promise<Progress & { users: string[] }>;
  /** Counts the bytes and objects of the tenant, or of one user. It is exact, and lists every object. */
  usage(options?: StepOptions & UserChoice): Promise<Usage>;
  /** The usage that the sweep has recorded, in two requests however much is stored. */
  recordedUsage(options?: UserChoice): Promise<RecordedUsage>;
  /** The quota, the suspension and the revocations. */
  policy(options?: UserChoice): Promise<TenantPolicy>;
  /** Sets or lifts the quota and the suspension. Every replica follows within a minute. */
  setPolicy(changes: PolicyChanges): Promise<TenantPolicy>;
  /** Voids every token, link and share that has been issued so far. Every replica follows within a minute. */
  revoke(options?: UserChoice): Promise<TenantPolicy>;
  /** Lifts the tenant's revocation, or that of one user. What it had voided counts again. */
  unrevoke(options?: UserChoice): Promise<TenantPolicy>;
  /** Lifts the quota, the suspension and every revocation, and removes the policy from the bucket. */
  deletePolicy(): Promise<void>;
  /** Deletes a user's sessions and shared workspaces. Safe to repeat. */
  eraseUser(user: string, options?: StepOptions): Promise<Progress>;
  /** Deletes all that the tenant has stored, but not its policy. Safe to repeat. */
  erase(options?: StepOptions): Promise<Progress>;
}

/** Something that an operator has asked for, as it is logged. */
export interface OperatorAction extends UserChoice {
  name: "setPolicy" | "revoke" | "unrevoke" | "deletePolicy" | "eraseUser" | "erase";
  tenant: string;
  changes?: PolicyChanges;
}
