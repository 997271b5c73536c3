import { without } from "../rig/safeguard.ts";

export const SAFEGUARDS = [
  without("A policy is trusted for under a minute", ["policy-trust", "!seen"]),
  without("A marked tenant's policy is read", ["marked-is-read", "({})"]),
  without("A tenant is marked before it is restricted", ["mark-first", "await editMarks(root, {})"]),
  without("A mark is removed only if it is unchanged", [
    "mark-unchanged",
    "Object.entries(marks).filter(([mark]) => !(mark in remove))",
  ]),
  without("A list that is begun anew marks every tenant", ["marks-lost", "({})"]),
  without("A policy is changed on a condition", ["conditional-policy", '({ kind: "overwrite" })']),
  without("A damaged policy is not taken for an empty one", ["policy-damage", "true"]),
  without("A write waits for the verdict", ["writes-held", "bucket"]),
  without("No refusal rests on a remembered policy", ["refusal-reread", 'await this.#watch.current("writes")']),
  without("A repeat is not told that nothing was stored", ["repeat-unknown", "true"]),
  without("A slow write is confirmed", ["slow-confirmed", "false"]),
  without("A quota is judged again after it is written", ["quota-again", "true"]),
  without("A suspension refuses writes", ["suspension", "false"]),
  without("A quota lets through what adds nothing", ["frees-allowed", "!policy.overQuota"]),
  without("A turn under way can close", ["turn-closes", "false"]),
  without("A revoked token is refused", ["revocation", "undefined"]),
  without("A revocation never moves back", ["revocation-rises", "() => time"]),
  without("A revocation covers its whole second", ["whole-second", "Math.floor(clock.now() / SECOND) * SECOND"]),
];
