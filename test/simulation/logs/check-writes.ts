import assert from "node:assert";
import { type Attempt, acknowledged, describe, isUnknown, type Operation } from "../rig/operation.ts";
import { covers, overlaps } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { same } from "./entries.ts";
import { versionOf } from "./model.ts";
import type { Effect, Past } from "./replay.ts";
import { wipesOf } from "./session-past.ts";

const VERDICTS = ["precondition_failed", "entry_removed", "history_changed", "idempotency_mismatch"];

/** Whether this attempt, given how it ended, may have made this commit. */
function mayHaveMade(attempt: Attempt, effect: Effect) {
  if (effect.from < attempt.from) return false;
  if (attempt.outcome === "ok") return effect.from < attempt.until;
  // A warm write does not wait for the record, so it can land in a log that the session's delete then takes.
  return isUnknown(attempt) || (attempt.outcome === "session_deleting" && effect.until < Infinity);
}

/** A writer that finds the anchor changed cannot tell whether its slot was written just before the delete or after. */
const metTombstone = (world: World, write: Operation, effect: Effect) =>
  world.scenario.ring > 1 &&
  write.attempts.some((attempt) => covers(attempt, effect.from) && covers(attempt, effect.until));

/** A commit that lands once the session's delete has begun, and goes with it, was never part of the session. */
const landedBehindDelete = (world: World, write: Operation, effect: Effect) =>
  wipesOf(world, write.session).some((wipe) => covers(wipe, effect.from) && covers(wipe, effect.until));

const wasSwallowed = (world: World, write: Operation, effect: Effect) =>
  metTombstone(world, write, effect) ||
  (landedBehindDelete(world, write, effect) && write.attempts.some((attempt) => covers(attempt, effect.from)));

/** With one slot a delete is just another swap. With more, it does not touch the slot that a call is using. */
const racesDelete = (world: World, { deletes }: Past, attempt: Attempt) =>
  world.scenario.ring > 1 && deletes.some((tick) => covers(attempt, tick));

function isAnswerFor(write: Operation, { value }: Attempt, { log, first }: Pick<Effect, "log" | "first">) {
  if (write.kind === "deleteState") return value === true;
  if (write.kind === "putState") return value.version === versionOf(log);
  return value.version === versionOf(log) && value.first === first && value.count === log.entries.length;
}

/** A merge whose ids another caller has already sent. */
const changedNothing = ({ states }: Past, write: Operation, attempt: Attempt) =>
  states.some((state) => {
    const result = overlaps(state, attempt) && write.rule(state);
    const idle = typeof result === "object" && same(result.next.entries, state.entries);
    return idle && isAnswerFor(write, attempt, { log: state, first: result.first });
  });

function isJustified(world: World, past: Past, write: Operation, attempt: Attempt) {
  const { outcome } = attempt;
  if (outcome === "idempotency_mismatch") {
    const isMisuse = ({ request }: Operation) => request?.original === write.id;
    return write.kind === "misuseKey" || world.operations.some(isMisuse);
  }
  if (outcome === "history_changed") {
    const importing = { from: write.request.stagedFrom, until: attempt.until };
    const met = past.states.filter((state) => state.incarnation && overlaps(state, importing));
    return (
      met.some(({ generation }) => generation !== met[0].generation) ||
      past.deletes.some((tick) => covers(importing, tick))
    );
  }
  // Like a read, a refusal that overlaps a delete may rest on an earlier part of the log.
  if (racesDelete(world, past, attempt)) return true;
  return past.states.some((state) => overlaps(state, attempt) && write.rule(state) === outcome);
}

function checkWrite(world: World, past: Past, write: Operation) {
  const name = describe(write);
  const effects = past.effects.filter(({ writes }) => writes.includes(write));
  const own = effects.filter((effect) => effect.writes.length === 1 && !wasSwallowed(world, write, effect));
  // The first attempt gives no age, so if a delete comes while it runs, it cannot know that a repeat got there first.
  const [first, repeat] = write.attempts;
  const lives = repeat && past.deletes.some((tick) => covers(first, tick)) ? 2 : 1;
  assert(own.length <= lives, `${name} was stored ${own.length} times.`);
  assert(new Set(effects.map(({ log }) => log.incarnation)).size === effects.length, `${name} is twice in one log.`);

  for (const attempt of write.attempts) {
    if (attempt.outcome === "ok") {
      const stored = effects.some((effect) => effect.from < attempt.until && isAnswerFor(write, attempt, effect));
      // The anchor was read just before a delete and the slot landed just after: the write counts as the earlier.
      const overtaken = racesDelete(world, past, attempt);
      assert(
        stored || overtaken || changedNothing(past, write, attempt),
        `${name} was answered ${JSON.stringify(attempt.value)}, and no such commit was made.`,
      );
    } else if (VERDICTS.includes(attempt.outcome)) {
      assert(isJustified(world, past, write, attempt), `${name} was refused with ${attempt.outcome} for no reason.`);
      const sawEarlierPart = (effect: Effect) => world.scenario.ring > 1 && covers(attempt, effect.until);
      assert(
        !own.some((effect) => effect.from < attempt.from && !sawEarlierPart(effect)),
        `${name} was stored, and its repeat was refused.`,
      );
    }
  }
  if (write.kind === "misuseKey" && own.length) {
    const original = world.operations[write.request.original];
    const sameLog = past.effects.some(
      ({ writes, log }) => writes[0] === original && log.incarnation === own[0].log.incarnation,
    );
    assert(!sameLog, `${name} was stored under a key that was in use.`);
  }
}

/** Acknowledged writes are stored once, when and where their answers say; refused ones are not stored. */
export function checkWrites(world: World, past: Past) {
  for (const effect of past.effects) {
    const { writes } = effect;
    const mayBeAuthor = (write: Operation) =>
      wasSwallowed(world, write, effect) || write.attempts.some((attempt) => mayHaveMade(attempt, effect));
    assert(
      writes.some(mayBeAuthor),
      `#${effect.from}: ${writes.map(describe)} was stored though it was refused or over.`,
    );
    const overtaken = (write: Operation) => write.attempts.some((attempt) => covers(attempt, effect.until));
    const winners = writes.filter((write) => acknowledged(write).length && !overtaken(write));
    assert(winners.length <= 1, `#${effect.from}: ${winners.map(describe)} were all acknowledged for one commit.`);
  }
  for (const write of world.operations) if (write.rule && write.target === past.prefix) checkWrite(world, past, write);
}
