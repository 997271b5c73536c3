import { HaversackError } from "../../contract/errors.ts";
import { ANY_VERSION, type Change, EMPTY_VERSION, type StoredValue, type ValueSpace } from "../../contract/history.ts";
import { checkInteger, checkLimit, type Limits } from "../../contract/limits.ts";
import type { LogFolder } from "../../log/folder.ts";
import { parseBlock } from "../../log/format/block.ts";
import type { Head, HeadValue } from "../../log/format/head.ts";
import { readLines, spansOf } from "../../log/format/sequence.ts";
import { stampOf, versionOf } from "../../log/format/version.ts";
import { isLapsed } from "../../log/leases.ts";
import type { Ring } from "../../log/ring.ts";
import { checkValueName } from "../../wire/value-names.ts";

const MAX_VALUES = 32;

function prefixOf(space: ValueSpace = "host"): string {
  if (space === "host" || space === "haversack") return `${space}:`;
  throw new HaversackError("invalid_request", `The space of values is "host" or "haversack", not "${space}".`);
}

export function keyOf(space: ValueSpace | undefined, name: string): string {
  checkValueName(name);
  return prefixOf(space) + name;
}

/** What a change asks of values, checked, and by their keys in the head. */
export interface ValueChange {
  conditions: [key: string, version: string][];
  writes: [key: string, value: (Omit<HeadValue, "commit" | "lease"> & { leaseMs?: number }) | null][];
}

export function parseValues(
  { space, ifValues = {}, values = {} }: Change<string, string>,
  limits: Limits,
): ValueChange {
  let bytes = 0;
  return {
    conditions: Object.entries(ifValues).map(([name, version]) => [keyOf(space, name), version]),
    writes: Object.entries(values).map(([name, write]) => {
      if (write === null) return [keyOf(space, name), null];
      const { value, leaseMs, upTo } = write;
      checkInteger("leaseMs", leaseMs, 1);
      checkInteger("upTo", upTo);
      const tail = parseBlock([value], limits);
      bytes += tail.bytes.length;
      checkLimit(limits, "appendBytes", bytes, "The batch of values");
      const transient = write.transient || leaseMs !== undefined || undefined;
      return [keyOf(space, name), { content: { chunks: [], tail }, transient, upTo, leaseMs }];
    }),
  };
}

export function requireValues(head: Head, { conditions }: ValueChange): void {
  for (const [key, expected] of conditions) {
    const value = head.values[key];
    const version = value ? stampOf(head.incarnation, value.commit) : EMPTY_VERSION;
    // safeguard: value-condition
    if (version === expected || (value && expected === ANY_VERSION)) continue;
    const name = key.slice(key.indexOf(":") + 1);
    const message = `The value "${name}" has the version ${version}, not ${expected}. Read again, then repeat the change.`;
    throw new HaversackError("precondition_failed", message, { version: versionOf(head) });
  }
}

/** The head's values after the writes, or undefined if they change nothing. `count` is the log's new length. */
export function valuesAfter(
  head: Head,
  { writes }: ValueChange,
  count: number,
  now: number,
): Head["values"] | undefined {
  if (writes.every(([key, write]) => !write && !head.values[key])) return undefined;
  const values = { ...head.values };
  for (const [key, write] of writes) {
    delete values[key];
    if (!write) continue;
    const { leaseMs, ...facts } = write;
    if ((facts.upTo ?? 0) > count)
      throw new HaversackError("invalid_request", `upTo is ${facts.upTo}, and the log has ${count} entries.`);
    const lease = leaseMs === undefined ? undefined : { until: now + leaseMs, duration: leaseMs };
    values[key] = { ...facts, lease, commit: head.commit };
  }
  const space = writes[0]?.[0].replace(/:.*/, ":") ?? "";
  if (Object.keys(values).filter((key) => key.startsWith(space)).length <= MAX_VALUES) return values;
  throw new HaversackError(
    "invalid_request",
    `A log holds at most ${MAX_VALUES} values. Use state documents for more.`,
  );
}

/** The named values of a space, or all of it. */
export async function readValues(
  log: LogFolder,
  ring: Ring,
  space: ValueSpace | undefined,
  names: readonly string[] | undefined,
): Promise<Record<string, StoredValue<string>>> {
  const prefix = prefixOf(space);
  const keys = names?.map((name) => keyOf(space, name));
  const { values, incarnation } = ring.head;
  const wanted = Object.entries(values).filter(([key]) => keys?.includes(key) ?? key.startsWith(prefix));
  const read = wanted.map(async ([key, { content, commit, upTo, lease }]) => {
    const [[value], lapsed] = await Promise.all([
      readLines(log, spansOf(content)),
      lease && isLapsed(log, ring, lease),
    ]);
    const optional = { ...(upTo !== undefined && { upTo }), ...(lease && { lapsed }) };
    return [key.slice(prefix.length), { value, version: stampOf(incarnation, commit), ...optional }];
  });
  return Object.fromEntries(await Promise.all(read));
}
