import assert from "node:assert";
import { createHash } from "node:crypto";
import { Timeline } from "../rig/timeline.ts";

export const POLICY = "policies/t.json";
export const FORMAT = "haversack.json";

/** How the bucket names a tenant or a user, worked out apart from the product's code. */
export const digest = (id: string, length: number) =>
  createHash("sha256").update(JSON.stringify(id)).digest("hex").slice(0, length);

/** Keeps every state of the policy in true time, and checks at each change that no restriction is unmarked. */
export class PolicyWitness extends Timeline {
  readonly policies = [{ since: Number.NEGATIVE_INFINITY, tick: 0, policy: {} }];
  /** When each key was first written. */
  readonly landed = new Map<string, number>();
  #marks;

  saw(keys: readonly string[], text?: string) {
    const span = super.saw(keys, text);
    if (text !== undefined && !this.landed.has(keys[0])) this.landed.set(keys[0], this.time.now);
    if (keys.includes(FORMAT)) this.#marks = text && JSON.parse(text).restricted;
    // A torn policy must restrict as much as it did when it was whole.
    if (keys.includes(POLICY) && text !== "torn")
      this.policies.push({ since: this.time.now, tick: span.from, policy: JSON.parse(text ?? "{}") });
    const { suspended, overQuota, revokedAt, revokedUsers } = this.policies.at(-1).policy;
    const isMarked = (subject: string) =>
      !this.#marks || "*" in this.#marks || `${subject}:${digest("t", 16)}` in this.#marks;
    assert(
      !(suspended || overQuota) || isMarked("writes"),
      "The tenant's writes are restricted, and it is not marked.",
    );
    assert(!(revokedAt || revokedUsers) || isMarked("tokens"), "The tenant has revocations, and is not marked.");
    return span;
  }

  /** The policies that were in the bucket at some moment from a time until a tick. */
  between(time: number, until: number) {
    return this.policies
      .filter(({ tick }, index) => tick < until && (this.policies[index + 1]?.since ?? time) >= time)
      .map(({ policy }) => policy);
  }
}
