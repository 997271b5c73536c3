import assert from "node:assert";
import { type Attempt, acknowledged, describe, type Operation } from "../rig/operation.ts";
import { covers, overlaps, type Span } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { writerOf } from "./entries.ts";
import type { Past } from "./replay.ts";
import type { RecordState } from "./witness.ts";

/** A time during which the record said "deleting", and the record before that. */
export interface Wipe extends Span {
  time: number;
  before: RecordState;
}

/** An acknowledged write. */
export interface Kept {
  write: Operation;
  attempt: Attempt;
  /** How long what it stored lasted. */
  life: Span;
  /** It overlaps a delete of the session, and counts as the earlier of the two. */
  overtaken: boolean;
}

export interface SessionPast {
  session: string;
  records: RecordState[];
  wipes: Wipe[];
  kept: Kept[];
}

export const isGone = ({ status }: RecordState) => status === "missing" || status === "deleted";

export function wipesOf(world: World, session: string) {
  const records = world.witness.record(session);
  return records.flatMap<Wipe>(({ status, from, time }, index) => {
    const before = records[index - 1];
    if (status !== "deleting" || before.status === "deleting") return [];
    const until = records.slice(index).find((next) => next.status !== "deleting")?.from ?? Infinity;
    return [{ from, until, time, before }];
  });
}

/** Each time for which the bucket held what a write stored. */
function livesOf({ witness }: World, pasts: Past[], write: Operation): Span[] {
  const { kind, id, target, session } = write;
  if (kind === "update") return witness.record(session).filter(({ title }) => title === String(id));
  if (kind === "writeFile")
    return witness.objects.filter(({ key, lines }) => key === target && writerOf(lines[0]) === id);
  return pasts.find(({ prefix }) => prefix === target)?.effects.filter(({ writes }) => writes.includes(write)) ?? [];
}

export function sessionPast(world: World, session: string, pasts: Past[]): SessionPast {
  const wipes = wipesOf(world, session);
  const kept = world.operations.flatMap<Kept>((write) => {
    const [attempt] = acknowledged(write).toSorted((one, other) => one.until - other.until);
    if (write.session !== session || !attempt) return [];
    // It shared its PUT with a later write, which replaced it.
    if (write.kind === "writeFile" && attempt.value.version.endsWith("-replaced")) return [];
    const lives = livesOf(world, pasts, write).filter(({ from }) => from < attempt.until);
    // Another attempt may store a second copy after a delete has taken the first, and then take its own back.
    const isTakenBack = ({ until }: Span) =>
      until < attempt.until && wipes.some((wipe) => wipe.before.status === "deleted" && covers(wipe, until));
    const life = lives.findLast((each) => !isTakenBack(each)) ?? lives.at(-1);
    if (!life) {
      assert(write.kind !== "update" && write.kind !== "writeFile", `${describe(write)} was acknowledged, not stored.`);
      return [];
    }
    // A file has no anchor, so it can land behind the delete. That is left to the sweep.
    const overtaken =
      wipes.some((wipe) => overlaps(wipe, attempt)) && (write.kind === "writeFile" || life.until < attempt.until);
    return [{ write, attempt, life, overtaken }];
  });
  return { session, records: world.witness.record(session), wipes, kept };
}
