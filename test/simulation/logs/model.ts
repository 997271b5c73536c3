import { idOf } from "./entries.ts";

/** A log as the promises describe it: a list, and the ids that merges must leave alone. */
export interface Log {
  incarnation: string;
  generation: number;
  entries: readonly string[];
  closed: ReadonlySet<string>;
}

/** What a write does to a log: the next log and the position to answer, or the code that refuses it. */
export type Rule = (log: Log) => { next: Log; first: number; removed?: readonly string[] } | string;

export function versionOf({ incarnation, generation, entries }: Omit<Log, "closed">) {
  return generation + entries.length === 0 ? "0" : `${incarnation}.${generation}.${entries.length}`;
}

export const onlyAt =
  (version: string | undefined, rule: Rule): Rule =>
  (log) =>
    version === undefined || version === versionOf(log) ? rule(log) : "precondition_failed";

export const appending =
  (entries: readonly string[]): Rule =>
  (log) => ({ next: { ...log, entries: [...log.entries, ...entries] }, first: log.entries.length });

export const splicing =
  (from: number, remove: number, entries: readonly string[], erase: boolean): Rule =>
  (log) => {
    const removed = log.entries.slice(from, from + remove);
    const reopened = erase ? [] : entries.map(idOf);
    const closed = new Set([...log.closed, ...removed.map(idOf).filter((id) => !reopened.includes(id))]);
    const generation = log.generation + Number(from < log.entries.length);
    const next = { ...log, generation, closed, entries: log.entries.toSpliced(from, remove, ...entries) };
    return { next, first: from, removed };
  };

export const merging =
  (incoming: readonly string[], replace: readonly string[], loadedVersion?: string): Rule =>
  (log) => {
    const entries = [...log.entries];
    let { generation } = log;
    for (const entry of incoming) {
      const id = idOf(entry);
      const position = log.entries.findLastIndex((stored) => idOf(stored) === id);
      if (log.closed.has(id)) {
        if (replace.includes(id)) return "entry_removed";
      } else if (position < 0) entries.push(entry);
      else if (replace.includes(id) || loadedVersion === versionOf(log)) {
        entries[position] = entry;
        generation = log.generation + 1;
      }
    }
    return { next: { ...log, generation, entries }, first: log.entries.length };
  };

/** A state document is a log of one entry, or of none. */
export const replacingState =
  (entries: readonly string[], ifAbsent = false): Rule =>
  (log) =>
    ifAbsent && log.entries.length ? "precondition_failed" : splicing(0, Infinity, entries, false)(log);
