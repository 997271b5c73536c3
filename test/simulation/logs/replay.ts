import assert from "node:assert";
import { describe, type Operation } from "../rig/operation.ts";
import type { Span } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { same, show, writerOf } from "./entries.ts";
import type { Log } from "./model.ts";
import type { LogState } from "./witness.ts";

/** One write's part in a commit. The span is how long its incarnation lasted from then on. */
export interface Effect extends Span {
  /** Several only if they are alike and add nothing, so that the bucket cannot show which it was. */
  writes: Operation[];
  log: Log;
  first: number;
  removed?: readonly string[];
}

/** A log's past: every state of the model, those within a shared commit included, and what led to each. */
export interface Past {
  prefix: string;
  states: (Log & Span)[];
  effects: Effect[];
  /** The ticks at which it was deleted. */
  deletes: number[];
}

const matches = (log: Log, state: LogState) => log.generation === state.generation && same(log.entries, state.entries);

/** The writes that can have taken `log` one step towards `goal`. */
function suspects(world: World, prefix: string, log: Log, goal: LogState) {
  const added = goal.entries.find((entry) => !log.entries.includes(entry));
  if (added) return [world.operations[writerOf(added)]].filter((write) => write?.target === prefix);
  return world.operations.filter(({ target, rule, attempts }) => {
    const result = target === prefix && attempts[0]?.from < goal.from && rule?.(log);
    return typeof result === "object" && matches(result.next, goal);
  });
}

/** Explains each change that the witness saw in a log by writes run on the model, or fails. */
export function replay(world: World, prefix: string): Past {
  const past: Past = { prefix, states: [], effects: [], deletes: [] };
  let log: Log = { incarnation: "", generation: 0, entries: [], closed: new Set() };
  for (const state of world.witness.log(prefix)) {
    const { incarnation, from, until } = state;
    if (log.incarnation && log.incarnation !== incarnation) {
      assert(!incarnation, `#${from}: ${prefix} was replaced by another log.`);
      past.deletes.push(from);
      for (const effect of past.effects) effect.until = Math.min(effect.until, from);
      log = { incarnation, generation: 0, entries: [], closed: new Set() };
    }
    log = { ...log, incarnation };
    const before = log;
    while (!matches(log, state)) {
      const writes = suspects(world, prefix, log, state);
      const result = writes[0]?.rule?.(log);
      if (
        typeof result !== "object" ||
        past.effects.some((done) => done.from === from && done.writes[0] === writes[0])
      ) {
        const change = `${show(before.entries)} g${before.generation} to ${show(state.entries)} g${state.generation}`;
        assert.fail(`#${from}: no write explains why ${prefix} went from ${change} (${writes.map(describe)}).`);
      }
      log = result.next;
      past.effects.push({ writes, log, first: result.first, removed: result.removed, from, until: Infinity });
      if (!matches(log, state)) past.states.push({ ...log, from, until: from });
    }
    past.states.push({ ...log, from, until });
  }
  return past;
}
