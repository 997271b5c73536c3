import { labelsIn } from "../../wire/file-labels.ts";
import { memberOf, membersOf } from "../../wire/json-parts.ts";
import { shortHash } from "./digest.ts";

/** An entry with more fields that look like ids is a table keyed by data, and each mark costs a hash and its storage. */
const MAX_GUESSED_FIELDS = 1000;

/** A splice cannot know which field a later merge will take as the id, so it closes all that look like one. */
export const looksLikeIdField = (field: string): boolean =>
  /(^|[_-])(uu)?id$|^key$/i.test(field) || /Id$|ID$|Uuid$/.test(field);

/** The id that a field's source text gives, if it is a string or a number. An empty string is no id. */
function idIn(text = ""): string | undefined {
  // Parsed even where it has no escape, because a slice would keep the whole entry in memory.
  if (text.startsWith('"')) return JSON.parse(text) || undefined;
  if (!/^[-\d]/.test(text)) return undefined;
  // Parsing rounds a 64-bit id, which would make neighbours equal.
  return Number.isSafeInteger(Number(text)) ? String(Number(text)) : text;
}

/** An entry's id as text. */
export const idOf = (line: string, field: string): string | undefined => idIn(memberOf(line, field)?.text);

/** How a closed id is stored. */
export const markOf = (field: string, id: string): string => JSON.stringify(shortHash([field, id]));

/** A longer field is no note of labels, and is not worth the memory of parsing it. */
const MAX_NOTE_LENGTH = 64 * 1024;

const notedLabels = (field?: string): string[] =>
  field && field.length <= MAX_NOTE_LENGTH ? labelsIn({ haversack: JSON.parse(field) }) : [];

/** The labels under which an entry's reply may have changed files: its id, and those that it notes. */
export const labelsOf = (line: string): string[] =>
  [idOf(line, "id") ?? [], notedLabels(memberOf(line, "haversack")?.text)].flat();

/** The marks of all of an entry's possible ids. Its labels count as ids, so that their versions can be found. */
export function marksOf(line: string, idFields: readonly string[]): string[] {
  const fields = new Map<string, string>();
  let noted: string | undefined;
  for (const { key, text } of membersOf(line)) {
    const field = String(key);
    if (field === "haversack") noted = text;
    const isCertain = field === "id" || idFields.includes(field) || fields.has(field);
    const mayGuess = typeof key === "string" && fields.size < MAX_GUESSED_FIELDS;
    if (isCertain || (mayGuess && looksLikeIdField(field))) fields.set(field, text);
  }
  const marks = [...fields].flatMap(([field, text]) => {
    const id = idIn(text);
    return id === undefined ? [] : [markOf(field, id)];
  });
  return [...marks, ...notedLabels(noted).map((label) => markOf("id", label))];
}
