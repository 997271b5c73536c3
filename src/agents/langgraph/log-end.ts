import { editBetween } from "./edits.ts";
import type { Packed } from "./packing.ts";
import { type CheckpointRecord, encodeRecord, type NewCheckpoint, type WritesRecord, weightOf } from "./records.ts";

/** What a writer must know of a log to add to it. It holds only while `version` is current. */
export interface LogEnd {
  version: string;
  /** The highest checkpoint id that any record names. */
  horizon: string;
  /** The length and the weight of the log from its last keyframe on. */
  lines: number;
  weight: number;
  /** Those of the last checkpoint, if there is one. */
  values?: ReadonlyMap<string, Packed>;
}

export type PendingWrite = NewCheckpoint | WritesRecord;

/**
 * A checkpoint becomes a keyframe once a reader would otherwise have to load this many times its own weight. That
 * bounds a read by the size of the state, and at 2 all keyframes together weigh no more than the other records.
 */
const READ_FACTOR = 2;

function recordOf(checkpoint: NewCheckpoint, end: LogEnd): CheckpointRecord {
  const against = (base: LogEnd["values"]): CheckpointRecord => ({
    ...checkpoint,
    keyframe: base ? end.lines : 0,
    horizon: end.horizon,
    values: [...checkpoint.values].map(([channel, value]) => [channel, editBetween(base?.get(channel) ?? "", value)]),
  });
  const [whole, edited] = [against(undefined), against(end.values)];
  return end.weight + weightOf(edited) > READ_FACTOR * weightOf(whole) ? whole : edited;
}

/** The lines that add `changes` to a log, and its tip once they are in it, short of the new version. */
export function encode(changes: readonly PendingWrite[], before: LogEnd): { lines: string[]; end: LogEnd } {
  const end = { ...before };
  const lines = changes.flatMap((change) => {
    const record = change.kind === "writes" ? change : recordOf(change, end);
    const own = encodeRecord(record);
    const isKeyframe = record.kind === "checkpoint" && record.keyframe === 0;
    end.lines = own.length + (isKeyframe ? 0 : end.lines);
    end.weight = weightOf(record) + (isKeyframe ? 0 : end.weight);
    if (change.id > end.horizon) end.horizon = change.id;
    if (change.kind === "checkpoint") end.values = change.values;
    return own;
  });
  return { lines, end };
}
