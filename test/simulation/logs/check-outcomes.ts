import assert from "node:assert";
import { type Attempt, describe, type Operation } from "../rig/operation.ts";
import { overlaps } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { wipesOf } from "./session-past.ts";

/** Answers that the other checks judge. */
const ANSWERS = ["ok", "killed", "precondition_failed", "entry_removed", "history_changed", "idempotency_mismatch"];
const FAILURES = ["unavailable", "contended", "outcome_unknown"];

function isAllowed(world: World, operation: Operation, attempt: Attempt) {
  const { scenario } = world;
  if (attempt.outcome === "not_found") return operation.kind === "commit";
  if (attempt.outcome === "unsafe_bucket") return scenario.ignoresConditions;
  if (attempt.outcome === "session_deleting")
    return wipesOf(world, operation.session).some((wipe) => overlaps(wipe, attempt));
  if (!FAILURES.includes(attempt.outcome)) return ANSWERS.includes(attempt.outcome);
  const smooth = !scenario.faultRate && !scenario.throttlesKeys && scenario.stallMs < 1000 && !scenario.flood;
  const deletes =
    world.operations.some(({ kind }) => kind === "deleteLog") ||
    scenario.sessions.some((session) => wipesOf(world, session).length);
  return !smooth || deletes;
}

/** No call meets damage or a stray error, and none fails without a cause. */
export function checkOutcomes(world: World) {
  for (const operation of world.operations) {
    for (const attempt of operation.attempts) {
      assert(
        isAllowed(world, operation, attempt),
        `${describe(operation)} failed with ${attempt.outcome}: ${attempt.message}`,
      );
    }
  }
}
