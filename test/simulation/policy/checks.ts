import assert from "node:assert";
import { describe } from "../rig/operation.ts";
import { SECOND } from "../rig/time.ts";
import { sessionPrefix } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { QUOTA, usage } from "./calls.ts";
import { digest } from "./witness.ts";

const REFUSALS = ["quota_exceeded", "tenant_suspended", "unauthorized"];

/** The promises of docs/tenants.md. */
const FOLLOWS_MS = 60 * SECOND;
const LAST_WRITE_MS = 90 * SECOND;

/** What a policy has against a call. */
function objections({ suspended, overQuota, revokedAt, revokedUsers }, { effect, hasToken }) {
  return [
    overQuota && effect === "adds" && "quota_exceeded",
    suspended && ["adds", "keeps"].includes(effect) && "tenant_suspended",
    hasToken && (revokedAt || revokedUsers?.[digest("u", 20)]) && "unauthorized",
  ].filter(Boolean);
}

export function checkCalls({ operations, witness }: World) {
  const attempts = operations.flatMap((operation) => operation.attempts);
  for (const operation of operations) {
    const { id, request } = operation;
    const landed = witness.landed.get(`${sessionPrefix("s")}files/${id}.txt`);
    for (const { outcome, began, from, until } of operation.attempts) {
      const refuses = (refusal: string) => (policy) => objections(policy, request).includes(refusal);
      if (outcome === "ok") {
        for (const refusal of REFUSALS)
          assert(
            !witness.between(began - FOLLOWS_MS, until).every(refuses(refusal)),
            `${describe(operation)} got past ${refusal}.`,
          );
        const wasLate = landed && witness.between(landed - LAST_WRITE_MS, until).every(refuses("tenant_suspended"));
        assert(!wasLate, `${describe(operation)} was acknowledged, though it landed long after the suspension.`);
      }
      if (!REFUSALS.includes(outcome)) continue;
      // A call may take the answer to a read that one before it has sent.
      const since = Math.min(
        began,
        ...attempts.filter((other) => other.from < from && other.until > from).map((other) => other.began),
      );
      assert(
        witness.between(since, until).some(refuses(outcome)),
        `${describe(operation)} got ${outcome} without cause.`,
      );
    }
    const outcomes = operation.attempts.map(({ outcome }) => outcome);
    const isStored = landed || witness.objects.some(({ lines }) => lines.includes(`"entry ${id}."`));
    // A repeat may overtake its first attempt, so only the last one's refusal speaks for all.
    assert(!(isStored && REFUSALS.includes(outcomes.at(-1))), `${describe(operation)} was refused, and is stored.`);
  }
}

/** Only lifting it takes a revocation away, or back in time. */
export function checkRevocations({ witness: { policies }, scenario }: World) {
  if (scenario.operators.includes("unrevoke")) return;
  const timesIn = ({ policy }) => ({ ...policy.revokedUsers, all: policy.revokedAt ?? 0 });
  for (const [index, later] of policies.slice(1).entries())
    for (const [whom, time] of Object.entries(timesIn(policies[index])))
      assert(timesIn(later)[whom] >= time, `The revocation of ${whom} was lost, or moved back.`);
}

/** Once every operator has its answer. */
export function checkQuota(world: World) {
  const { quotaBytes, overQuota = false } = world.witness.policies.at(-1).policy;
  const bytes = usage.get(world) ?? 0;
  assert.equal(
    overQuota,
    quotaBytes === QUOTA && bytes >= QUOTA,
    `With ${bytes} bytes of ${quotaBytes}, overQuota is ${overQuota}.`,
  );
}
