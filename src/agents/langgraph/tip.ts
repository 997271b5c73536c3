import { editBetween } from "./edits.ts";
import type { Packed } from "./packing.ts";
import { type CheckpointRecord, linesOf, type NewCheckpoint, type WritesRecord, weightOf } from "./records.ts";

/** What a writer must know of a log to add to it. It holds only while `version` is current. */
export interface Tip {
  version: string;
  /** The highest checkpoint id that any record names. */
  horizon: string;
  /** The length and the weight of the log from its last keyframe on. */
  lines: number;
  weight: number;
  /** Those of the last checkpoint, if there is one. */
  values?: ReadonlyMap<string, Packed>;
}

export type Change = NewCheckpoint | WritesRecord;

/**
 * A checkpoint becomes a keyframe once a reader would otherwise have to load this many times its own weight. That
 * bounds a read by the size of the state, and at 2 all keyframes together weigh no more than the other records.
 */
const READ_FACTOR = 2;

function recordOf(checkpoint: NewCheckpoint, tip: Tip): CheckpointRecord {
  const against = (base: Tip["values"]): CheckpointRecord => ({
    ...checkpoint,
    keyframe: base ? tip.lines : 0,
    horizon: tip.horizon,
    values: [...checkpoint.values].map(([channel, value]) => [channel, editBetween(base?.get(channel) ?? "", value)]),
  });
  const [whole, edited] = [against(undefined), against(tip.values)];
  return tip.weight + weightOf(edited) > READ_FACTOR * weightOf(whole) ? whole : edited;
}

/** The lines that add `changes` to a log, and its tip once they are in it, short of the new version. */
export function encode(changes: readonly Change[], before: Tip): { lines: string[]; tip: Tip } {
  const tip = { ...before };
  const lines = changes.flatMap((change) => {
    const record = change.kind === "writes" ? change : recordOf(change, tip);
    const own = linesOf(record);
    const isKeyframe = record.kind === "checkpoint" && record.keyframe === 0;
    tip.lines = own.length + (isKeyframe ? 0 : tip.lines);
    tip.weight = weightOf(record) + (isKeyframe ? 0 : tip.weight);
    if (change.id > tip.horizon) tip.horizon = change.id;
    if (change.kind === "checkpoint") tip.values = change.values;
    return own;
  });
  return { lines, tip };
}
