import assert from "node:assert";
import { describe, type Operation } from "../rig/operation.ts";
import { covers, overlaps } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { isInLine } from "./model.ts";
import { FILES, heldDuring, MARKER, rememberedBy, transitionsOf, wipesOf } from "./witness.ts";

const FAILURES = ["killed", "unavailable", "contended", "outcome_unknown"];

/** Whether an answer was true at some moment of the call. */
function wasTrue(world: World, operation: Operation) {
  const { kind, request, attempts } = operation;
  const [attempt] = attempts;
  const { outcome } = attempt;
  const value = attempt.value as unknown;
  const held = (path: unknown) => heldDuring(transitionsOf(world, path as string), attempt);
  const own = held(request.path);
  const meets = (other: Operation) => other !== operation && overlaps(other.attempts[0], attempt);
  const sharesPut = world.operations.some(
    (other) => meets(other) && isInLine(other) && other.request.replica === request.replica,
  );
  switch (`${kind} ${outcome}`) {
    case "read ok":
      return own.includes(value as string);
    case "list ok":
      return FILES.every((path) => held(path).some((content) => content?.length === value[path]));
    case "createDirectory ok":
      return held(MARKER).includes("");
    case "removeTree ok":
    case "removeTree not_found":
      return [MARKER, "d/x"].every((path) => held(path).includes(null));
    case "delete ok":
      return (
        own.includes(null) && (value === false || own.some((content) => content === (request.on ?? content ?? "")))
      );
    case "move ok":
    case "move not_found":
    case "copy not_found":
    case "edit not_found":
      return own.includes(null);
    case "edit no_match":
      return sharesPut || own.some((content) => content && !content.includes(request.oldText as string));
    case "copy already_exists":
    case "move already_exists":
      return !request.overwrite && held(request.to).some((content) => content !== null);
    case "move precondition_failed":
      return new Set(own).size > 1;
    case "write precondition_failed":
    case "delete precondition_failed":
      // The version may be that of a write whose PUT another shared.
      return request.ifAbsent ? own.some((content) => content !== null) : request.on !== undefined;
    case "upload not_found":
      return wipesOf(world).some((wipe) => overlaps(wipe, attempt));
    default:
      return outcome === "ok";
  }
}

/** A write went by a file of a deleted session, and met the same content in the next. It cannot tell which it replaced. */
function landedInNextLife(world: World, operation: Operation) {
  const [attempt] = operation.attempts;
  const remembered = attempt.outcome === "outcome_unknown" && rememberedBy(world, operation);
  if (!remembered || !wipesOf(world).some(({ from }) => remembered.from < from && from < attempt.from)) return false;
  const transitions = transitionsOf(world, operation.request.path as string);
  const known = heldDuring(transitions, remembered);
  return transitions.some(({ tick, before }) => covers(attempt, tick) && before !== null && known.includes(before));
}

/** No answer is false, and no call fails without a cause. */
export function checkAnswers(world: World) {
  const { faultRate, killRate, stallMs, throttlesKeys, plot } = world.scenario;
  const isSmooth = !plot && !faultRate && !killRate && !throttlesKeys && stallMs < 1000;
  for (const operation of world.operations) {
    const [attempt] = operation.attempts;
    const { outcome, message, value } = attempt;
    const isWiped = wipesOf(world).some((wipe) => overlaps(wipe, attempt));
    const isExcused = outcome === "session_deleting" ? isWiped : FAILURES.includes(outcome) && (!isSmooth || isWiped);
    assert(
      isExcused || landedInNextLife(world, operation) || wasTrue(world, operation),
      `${describe(operation)} answers ${outcome}: ${message ?? JSON.stringify(value)}`,
    );
  }
}
