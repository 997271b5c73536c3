import { HaversackError, messageOf } from "../contract/errors.ts";
import { checkLimit, type Limits } from "../contract/limits.ts";
import type { SessionInfo, SessionQuery } from "../contract/store.ts";

/** The fields that a list is filtered by, in the order of their names. */
export type Filter = readonly (readonly [name: string, value: unknown])[];

const isPlain = (value: unknown): boolean =>
  value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);

export function parseFilter(where: unknown, limits: Limits): Filter {
  if (where === undefined) return [];
  if (Object.prototype.toString.call(where) !== "[object Object]")
    throw new HaversackError("invalid_request", 'where must be an object of metadata fields, such as {"pinned":true}.');
  const fields = Object.entries(where as object).filter(([, value]) => value !== undefined);
  for (const [name, value] of fields) {
    if (isPlain(value)) continue;
    const message = `where compares by equality, so its field ${JSON.stringify(name)} must be a string, a number, a boolean or null.`;
    throw new HaversackError("invalid_request", message);
  }
  checkLimit(limits, "patternLength", JSON.stringify(fields).length, "where");
  return fields.sort(([a], [b]) => (a < b ? -1 : 1));
}

export const passes = (filter: Filter, { metadata = {} }: SessionInfo): boolean =>
  filter.every(([name, value]) => (Object.hasOwn(metadata, name) ? metadata[name] : null) === value);

/** A filter that came as text. `parseFilter` checks its fields. */
export function filterIn(text: string | undefined): SessionQuery["where"] {
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch (cause) {
    throw new HaversackError("invalid_request", `where must be JSON, such as {"pinned":true}: ${messageOf(cause)}`);
  }
}
