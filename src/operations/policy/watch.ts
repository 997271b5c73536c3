import { BucketFault } from "../../bucket/bucket.ts";
import { type FormatWatch, shared } from "../../bucket/open.ts";
import type { Folder } from "../../bucket/scope.ts";
import { HaversackError } from "../../contract/errors.ts";
import { POLICY_RENEW_MS, POLICY_TRUST_MS, REVOCATION_CHECK_MS } from "../../layout/times.ts";
import { slotsFor } from "../../log/slots.ts";
import { isMarked, markOf, restricts, SUBJECTS, type Subject } from "./marks.ts";
import { cachedPolicy, type PolicySeen, readPolicy, type StoredPolicy } from "./stored.ts";

/** With the record and the format file, a ring of more slots than this fills a Worker's six connections. */
const SLOTS_WITH_ROOM = 3;

/** What an instance knows of one tenant's policy. A policy that it gives is complete only as to the subject asked for. */
export interface PolicyWatch {
  /** The policy, if it was seen recently enough to go by. One that is about to lapse is read again meanwhile. */
  known(subject: Subject): StoredPolicy | undefined;
  /** The same, or else a fresh one. */
  current(subject: Subject): Promise<StoredPolicy>;
  /** The policy as it is now. */
  reread(): Promise<StoredPolicy>;
}

/** The failure belongs to no write, and must not make one seem to be in doubt. */
function unreadable(cause: unknown): never {
  if (!(cause instanceof BucketFault)) throw cause;
  const message = `The tenant's policy could not be read: ${cause.message}`;
  throw new HaversackError("unavailable", message, cause.fields, { cause });
}

/** With `isEager`, a new instance asks for revocations beside the list, where its first wave has room. */
export function watchPolicy(root: Folder, format: FormatWatch, tenant: string, isEager: boolean): PolicyWatch {
  const { clock, cache, defer } = root.runtime;
  const ageOf = ({ seenAt }: { seenAt: number }): number => Math.abs(clock.now() - seenAt);
  const reread = shared(root.runtime, async () => (await readPolicy(root, tenant).catch(unreadable)).policy);
  const marks: Partial<Record<Subject, string>> = {};
  const markFor = (subject: Subject): string => (marks[subject] ??= markOf(tenant, subject));

  /** The newer of the policy itself, and a list that does not name the tenant. */
  function lastSeen(subject: Subject): PolicySeen | undefined {
    const [own, list] = [cachedPolicy(root, tenant), format.lastMarks()];
    if (!list || isMarked(list.marks, markFor(subject)) || (own && own.seenAt >= list.seenAt)) return own;
    return { policy: {}, seenAt: list.seenAt };
  }

  /** Whether to ask for the policy without first looking at the list. */
  function isLikely(subject: Subject): boolean {
    const list = format.lastMarks();
    if (restricts(lastSeen(subject)?.policy ?? {}, subject)) return true;
    // One read of the policy then serves both subjects.
    if (list) return SUBJECTS.some((each) => isMarked(list.marks, markFor(each)));
    return isEager && subject === "tokens" && format.isCold() && slotsFor(root) <= SLOTS_WITH_ROOM;
  }

  async function read(subject: Subject): Promise<StoredPolicy> {
    if (isLikely(subject)) return reread();
    const list = await format.readMarks().catch(unreadable);
    // safeguard: marked-is-read
    return isMarked(list.marks, markFor(subject)) ? reread() : {};
  }

  function renew(subject: Subject): void {
    const [renewals, key] = [
      cache.section<{ seenAt: number }>("policy renewal"),
      root.bucket.identity + markFor(subject),
    ];
    const last = renewals.get(key);
    if (last && ageOf(last) < REVOCATION_CHECK_MS) return;
    renewals.set(key, { seenAt: clock.now() });
    defer(read(subject));
  }

  function known(subject: Subject): StoredPolicy | undefined {
    const seen = lastSeen(subject);
    // safeguard: policy-trust
    if (!seen || ageOf(seen) >= POLICY_TRUST_MS) return undefined;
    if (ageOf(seen) >= POLICY_RENEW_MS) renew(subject);
    return seen.policy;
  }

  return { known, current: async (subject) => known(subject) ?? read(subject), reread };
}
