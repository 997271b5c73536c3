import { attempt, replacing } from "../../bucket/bucket.ts";
import type { Marks } from "../../bucket/format.ts";
import type { Folder } from "../../bucket/scope.ts";
import { HaversackError, hasCode, messageOf } from "../../contract/errors.ts";
import { policyKey } from "../../layout/keys.ts";
import { KEY_INTERVAL_MS } from "../../layout/times.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { editMarks, markOf, restricts, SUBJECTS } from "./marks.ts";
import {
  cachedPolicy,
  encodePolicy,
  forgetPolicy,
  type PolicySeen,
  readPolicy,
  rememberPolicy,
  type StoredPolicy,
} from "./stored.ts";

const marksFor = (tenant: string, policy: StoredPolicy): string[] =>
  SUBJECTS.filter((subject) => restricts(policy, subject)).map((subject) => markOf(tenant, subject));

const spelling = (policy: StoredPolicy): string =>
  JSON.stringify(
    Object.entries(policy)
      .filter(([, value]) => value !== undefined)
      .sort(([a], [b]) => (a < b ? -1 : 1)),
  );

/** Leaves the tenant with the marks that its policy needs. `seen` is the list as it was before that was written. */
async function settleMarks(root: Folder, tenant: string, policy: StoredPolicy, seen: Marks = {}): Promise<void> {
  const ensure = marksFor(tenant, policy);
  const spare = SUBJECTS.map((subject) => markOf(tenant, subject)).filter((mark) => !ensure.includes(mark));
  const remove = Object.fromEntries(Object.entries(seen).filter(([mark]) => spare.includes(mark)));
  if (ensure.length > 0 || Object.keys(remove).length > 0) await editMarks(root, { ensure, remove });
}

/** Stores what `change` makes of the policy, and returns it. `change` is asked again if another writer came first. */
export async function changePolicy(
  root: Folder,
  tenant: string,
  change: (policy: StoredPolicy) => StoredPolicy | Promise<StoredPolicy>,
  read: () => Promise<PolicySeen> = () => readPolicy(root, tenant),
): Promise<StoredPolicy> {
  const { clock } = root.runtime;
  /** The attempts that were sent and not refused, each with the list as it was before it. */
  const sent = new Map<string | undefined, Marks>();

  async function write(): Promise<[StoredPolicy, Marks?] | TryAgain> {
    const before = await read();
    if (sent.has(before.nonce)) return [before.policy, sent.get(before.nonce)];
    const policy = await change(before.policy);
    const isWhole = before.etag === undefined || before.nonce !== undefined;
    if (isWhole && sent.size === 0 && spelling(policy) === spelling(before.policy)) return [before.policy];

    const [needed, had] = [marksFor(tenant, policy), marksFor(tenant, before.policy)];
    // safeguard: mark-first
    const marks = await editMarks(root, { renew: needed.filter((mark) => !had.includes(mark)), ensure: needed });
    const [nonce, seenAt] = [clock.nonce(), clock.now()];
    // safeguard: conditional-policy
    const mode = replacing(before.etag);
    const body = encodePolicy(policy, nonce);
    const result = await attempt(root.bucket.put(policyKey(tenant), body, mode, { contentType: "application/json" }));
    if (result.outcome === "won" || result.outcome === "unsure") sent.set(nonce, marks);
    if (result.outcome === "won") {
      rememberPolicy(root, tenant, { policy, nonce, etag: result.etag, seenAt }, cachedPolicy(root, tenant));
      return [policy, marks];
    }
    const failure = new HaversackError("contended", "The policy could not be stored. Try again.");
    return new TryAgain(failure, result.outcome === "throttled" ? KEY_INTERVAL_MS : 0);
  }

  try {
    const [policy, marks] = await retry(clock, write);
    await settleMarks(root, tenant, policy, marks);
    return policy;
  } catch (cause) {
    if (sent.size === 0) throw cause;
    const message = `The policy may or may not be changed; repeat the call. ${messageOf(cause)}`;
    throw new HaversackError("outcome_unknown", message, {}, { cause });
  }
}

/** Lifts every restriction and removes the object, even if it is damaged. */
export async function deletePolicy(root: Folder, tenant: string): Promise<void> {
  const key = policyKey(tenant);
  const read = (): Promise<PolicySeen> =>
    readPolicy(root, tenant).catch(async (error: unknown) => {
      if (!hasCode(error, "damaged")) throw error;
      return { policy: {}, etag: (await root.bucket.head(key))?.etag, seenAt: 0 };
    });
  await changePolicy(root, tenant, () => ({}), read);
  // Sent again, it could land after a later policy.
  await root.bucket.delete([key], { once: true });
  forgetPolicy(root, tenant);
}
