import assert from "node:assert";
import { describe, isUnknown } from "../rig/operation.ts";
import { SECOND } from "../rig/time.ts";
import { covers, overlaps } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { type Effect, effectsOn, isEdit, isInLine } from "./model.ts";
import { heldDuring, rememberedBy, type Transition, transitionsOf, wipesOf } from "./witness.ts";

/** A call that has waited this long in line may overtake. */
const PATIENCE_MS = 30 * SECOND;

/**
 * Each change to a path is the work of calls that were under way, and each acknowledged call is among them once, in the
 * order of its instance's line. The ways in which a call may still land late are those that docs/files.md states.
 */
export function checkChanges(world: World, path: string) {
  const transitions = transitionsOf(world, path);
  const effects = effectsOn(world, path);
  const wipes = wipesOf(world);
  const { abilities, ifMatchCreates } = world.scenario;

  /** Its caller never learned of it, or the record of its unanswered call was lost, and its condition holds again. */
  function mayLandLate({ operation, attempt }: Effect, { tick, before, isBlind }: Transition) {
    if (tick < attempt.from) return false;
    const span = { from: attempt.from, until: tick };
    const wiped = wipes.some((wipe) => overlaps(wipe, span));
    const forgotten = wiped || transitions.some((each) => each.isBlind && covers(span, each.tick));
    // Its first attempt landed, and the old content came back while its repeat was on the way.
    const isOvertaken = isBlind && covers(attempt, tick) && world.scenario.faultRate > 0;
    if (!isUnknown(attempt) && !forgotten && !isOvertaken) return false;
    // It sends its PUT without a look, on the condition that there is no marker.
    if (operation.kind === "createDirectory" && isUnknown(attempt)) return before === null;
    if (operation.kind === "upload") return isUnknown(attempt) && (!abilities.conditionalCompletion || fits());
    return fits();

    function fits() {
      const revives = ifMatchCreates && before === null && (wiped || !/edit|append/.test(operation.kind));
      const remembered = isUnknown(attempt) && rememberedBy(world, operation);
      const seen = [attempt, remembered || attempt].flatMap((span) => heldDuring(transitions, span));
      return revives || seen.includes(before);
    }
  }

  const isDue = (effect: Effect, used: Set<Effect>, tick: number) => covers(effect.attempt, tick) && !used.has(effect);
  const inOneLine = (one: Effect, other: Effect) =>
    isInLine(one.operation) &&
    isInLine(other.operation) &&
    one.operation.request.replica === other.operation.request.replica;
  const overtakes = (effect: Effect, used: Set<Effect>) =>
    effects.some(
      (other) =>
        other.isOwed &&
        !used.has(other) &&
        other.operation.id < effect.operation.id &&
        inOneLine(effect, other) &&
        (other.operation.request.tookMs as number) < PATIENCE_MS,
    );

  /** The sets of calls that are done once one more PUT or DELETE has made this change. */
  function* explanations(change: Transition, used: Set<Effect>, content = change.before, last?: Effect) {
    for (const effect of effects) {
      if (last && !(inOneLine(last, effect) && last.operation.id < effect.operation.id)) continue;
      // An edit sends no PUT after one that got no answer, unless it goes behind a write whose content it builds on.
      const landsOnce = isEdit(effect.operation.kind) && last === undefined;
      if (landsOnce && (used.has(effect) || (!isUnknown(effect.attempt) && change.tick > effect.attempt.until)))
        continue;
      const isLate = mayLandLate(effect, change);
      // A file that is created and deleted at once leaves no trace by which its writer could know.
      // An append is repeated only on a file, and so shares a repeated creation only behind a write.
      const creates = change.before === null && (effect.operation.kind !== "append" || last !== undefined);
      const isRetried = covers(effect.attempt, change.tick) && creates && world.scenario.faultRate > 0;
      const again = isRetried || (covers(effect.attempt, change.tick) && effect.repeats);
      if (!isLate && !again && (!isDue(effect, used, change.tick) || overtakes(effect, used))) continue;
      // Where If-Match creates a missing key, a late call stores what it made of the content that it saw.
      const bases =
        isLate && !last && content === null && ifMatchCreates ? heldDuring(transitions, effect.attempt) : [];
      for (const result of new Set([content, ...bases].flatMap(effect.on))) {
        const now = covers(effect.attempt, change.tick) || landsOnce ? new Set(used).add(effect) : used;
        if (result === change.after) yield now;
        if (result !== null) yield* explanations(change, now, result, effect);
      }
    }
  }

  /** A session's delete takes any file, and a write that it has overtaken takes itself back. */
  const isWiped = ({ tick, after, before }: Transition) =>
    after === null &&
    (wipes.some((wipe) => covers(wipe, tick)) ||
      effects.some(
        ({ attempt, on }) =>
          attempt.outcome !== "ok" && wipes.some((wipe) => overlaps(wipe, attempt)) && on(null).includes(before),
      ));

  const owed = (used: Set<Effect>, tick: number) =>
    effects.find((effect) => effect.isOwed && effect.attempt.until < tick && !used.has(effect));
  const nameOf = (used: Set<Effect>, tick: number) =>
    effects
      .map((effect) => Number(used.has(effect) && (effect.attempt.until > tick || isEdit(effect.operation.kind))))
      .join("");

  let pasts = [new Set<Effect>()];
  for (const change of [...transitions, { tick: Number.MAX_VALUE, before: null, after: null, isBlind: false }]) {
    const { tick, before, after } = change;
    const whole = pasts.filter((used) => !owed(used, tick));
    if (whole.length === 0) assert.fail(`${describe(owed(pasts[0], tick).operation)} is acknowledged and never lands.`);
    const free = before === after || isWiped(change) ? whole : [];
    const next = [...free, ...whole.flatMap((used) => [...explanations(change, used)])];
    assert(next.length > 0, `No call explains that "${path}" went from ${before} to ${after} at #${tick}.`);
    pasts = [...new Map(next.map((used) => [nameOf(used, tick), used])).values()];
  }
}
