import { membersOf } from "../../wire/jsonl.ts";
import { shortHash } from "./digest.ts";

/** A splice cannot know which field a later merge will take as the id, so it closes all that look like one. */
export const looksLikeIdField = (field: string): boolean =>
  /(^|[_-])(uu)?id$|^key$/i.test(field) || /Id$|ID$|Uuid$/.test(field);

function fieldsOf(line: string): Record<string, unknown> {
  const entry: unknown = JSON.parse(line);
  return typeof entry === "object" && entry !== null ? (entry as Record<string, unknown>) : {};
}

function idIn(line: string, field: string, value: unknown): string | undefined {
  if (typeof value === "string") return value || undefined;
  if (typeof value !== "number") return undefined;
  if (Number.isSafeInteger(value)) return String(value);
  // Parsing rounds a 64-bit id, which would make neighbours equal.
  const member = membersOf(line).findLast((text) => field in JSON.parse(`{${text}}`));
  return member?.slice(member.lastIndexOf(":") + 1).trim();
}

/** An entry's id as text. An empty string is no id. */
export const idOf = (line: string, field: string): string | undefined => idIn(line, field, fieldsOf(line)[field]);

/** How a closed id is stored. */
export const markOf = (field: string, id: string): string => JSON.stringify(shortHash([field, id]));

/** The marks of all of an entry's possible ids. */
export function marksOf(line: string, idFields: readonly string[]): string[] {
  return Object.entries(fieldsOf(line)).flatMap(([field, value]) => {
    const id = looksLikeIdField(field) || idFields.includes(field) ? idIn(line, field, value) : undefined;
    return id === undefined ? [] : [markOf(field, id)];
  });
}
