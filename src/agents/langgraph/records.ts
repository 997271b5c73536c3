import type { Edit } from "./edits.ts";
import type { Packed } from "./packing.ts";

/** A checkpoint to be stored, with every channel's whole value. */
export interface NewCheckpoint {
  kind: "checkpoint";
  id: string;
  parent?: string;
  namespace: string;
  /** All of it but the channels' values. */
  checkpoint: Packed;
  metadata: Packed;
  values: ReadonlyMap<string, Packed>;
}

/** A stored checkpoint. Its values are edits of those of the checkpoint before it in the log, or, in a keyframe, of none. */
export interface CheckpointRecord extends Omit<NewCheckpoint, "values"> {
  /** How many lines before this record its keyframe starts; 0 in a keyframe. */
  keyframe: number;
  /** The highest checkpoint id that any earlier record names. Writes may precede their checkpoint; this says if any do. */
  horizon: string;
  values: [channel: string, edit: Edit][];
}

/** One task's writes. `id` is their checkpoint's. */
export interface WritesRecord {
  kind: "writes";
  id: string;
  task: string;
  path: string;
  writes: [channel: string, value: Packed][];
}

export type LogRecord = CheckpointRecord | WritesRecord;

/** About what a record's ids and field names take. */
const OVERHEAD = 200;

/** Roughly how much a record adds to a read, in characters. */
export function weightOf(record: LogRecord): number {
  const texts =
    record.kind === "writes"
      ? record.writes.map(([, value]) => value)
      : [record.checkpoint, record.metadata, ...record.values.map(([, [, , text]]) => text)];
  return texts.reduce((weight, text) => weight + text.length, OVERHEAD);
}

/** Even at three bytes a character, this is well within the default limit on an entry. */
const LINE_LENGTH = 1_000_000;

/** A record is one line. A longer one is cut into several, each `[number, text]`, so a graph's state has no limit. */
export function encodeRecord(record: LogRecord): string[] {
  const json = JSON.stringify(record);
  if (json.length <= LINE_LENGTH) return [json];
  return Array.from({ length: Math.ceil(json.length / LINE_LENGTH) }, (_, number) =>
    JSON.stringify([number, json.slice(number * LINE_LENGTH, (number + 1) * LINE_LENGTH)]),
  );
}

/** Gives a parser to be fed a log's lines from the last to the first. It answers with a record at its first line. */
export function backwardParser(): (line: string) => LogRecord | undefined {
  const parts: string[] = [];
  return (line) => {
    const entry: LogRecord | [number, string] = JSON.parse(line);
    if (!Array.isArray(entry)) return entry;
    parts.unshift(entry[1]);
    return entry[0] === 0 ? JSON.parse(parts.splice(0).join("")) : undefined;
  };
}
