import assert from "node:assert";
import { type Attempt, acknowledged, describe, type Operation } from "../rig/operation.ts";
import { covers, overlaps } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { same, show } from "./entries.ts";
import { type Log, versionOf } from "./model.ts";
import type { Past } from "./replay.ts";

/**
 * The states that a call may see: those of its time. A ring is not read atomically, so if the call overlaps a delete it
 * may see any head of the deleted log, even one that a writer put there just after the delete and then takes back.
 */
function visible(world: World, { states, deletes }: Past, attempt: Attempt) {
  const strays = world.witness.strays.filter(({ from }) => from < attempt.until);
  const ending = states.filter(({ until }) => deletes.includes(until) && covers(attempt, until));
  const deleted = [...states, ...strays].filter((state) =>
    ending.some((last) => last.incarnation === state.incarnation),
  );
  return [...states.filter((state) => overlaps(state, attempt)), ...(world.scenario.ring > 1 ? deleted : [])];
}

function isPageOf(log: Log, { last, from = 0, limit = Infinity }, page) {
  const count = log.entries.length;
  const first = last === undefined ? Math.min(from, count) : Math.max(count - last, 0);
  // A state document has no count, and no version once it is gone.
  const labelled = page.version === undefined || (page.version === versionOf(log) && (page.count ?? count) === count);
  return labelled && page.first === first && same(page.entries, log.entries.slice(first, first + limit));
}

function checkRead(world: World, past: Past, read: Operation) {
  for (const attempt of acknowledged(read)) {
    const { entries, version } = attempt.value;
    const truthful = visible(world, past, attempt).some((state) => isPageOf(state, read.request ?? {}, attempt.value));
    assert(truthful, `${describe(read)} gave ${show(entries)} at ${version}, which the log did not hold then.`);
  }
}

/** A follower's copy must at each step be the start of a log that its cursor names: no gap, repeat or unseen splice. */
function checkFollower(world: World, past: Past, follow: Operation) {
  const states = visible(world, past, follow.attempts[0]);
  let place: string = follow.request.after;
  const lineage = (cursor: string) => cursor.slice(0, cursor.lastIndexOf(".") + 1);
  const length = (cursor: string) => Number(cursor.slice(lineage(cursor).length));
  for (const event of follow.request.events) {
    const fault = `${describe(follow)} at ${place} was sent ${event.type} ${event.cursor}.`;
    const goesOn = place === "0" || lineage(place) === lineage(event.cursor);
    if (event.type === "reset") {
      assert(
        states.some((state) => versionOf(state) === event.cursor && state.entries.length === event.count),
        fault,
      );
      assert(!goesOn || event.count < length(place), fault);
    } else {
      const holds = (state: Log) =>
        lineage(versionOf(state)) === lineage(event.cursor) && state.entries[event.position] === event.entry;
      assert(goesOn && event.position === length(place) && length(event.cursor) === event.position + 1, fault);
      assert(states.some(holds), fault);
    }
    place = event.cursor;
  }
}

/** Reads and followers see what the log held while they ran, byte for byte. */
export function checkReads(world: World, past: Past) {
  for (const operation of world.operations.filter(({ target }) => target === past.prefix)) {
    if (operation.kind === "read") checkRead(world, past, operation);
    if (operation.kind === "follow") checkFollower(world, past, operation);
  }
}
