// Takes apart JSON that is known to be valid, without building it.
import {
  afterSpace,
  BACKSLASH,
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  isSpace,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
} from "./json-check.ts";

function endOfString(json: string, start: number): number {
  for (let quote = json.indexOf('"', start + 1); quote >= 0; quote = json.indexOf('"', quote + 1)) {
    let before = quote - 1;
    while (json.charCodeAt(before) === BACKSLASH) before--;
    if ((quote - before) % 2 === 1) return quote + 1;
  }
  return json.length;
}

/** Where the comma or the bracket stands that follows the value at `start`. */
function endOfMember(json: string, start: number): number {
  for (let index = start, depth = 0; index < json.length; index++) {
    const unit = json.charCodeAt(index);
    if (unit === QUOTE) index = endOfString(json, index) - 1;
    else if (unit === OPEN_ARRAY || unit === OPEN_OBJECT) depth++;
    else if (unit === CLOSE_ARRAY || unit === CLOSE_OBJECT) depth--;
    if (depth < 0 || (depth === 0 && unit === COMMA)) return index;
  }
  return json.length;
}

/** The value of a string, given with its quotes. */
export const stringOf = (json: string): string => (json.includes("\\") ? JSON.parse(json) : json.slice(1, -1));

export interface Member {
  /** A field's name, or an element's index. */
  key: string | number;
  /** The value's source text, and where that starts. */
  text: string;
  start: number;
}

/** The fields of an object or the elements of an array, in the order of the text. Any other value has none. */
export function* membersOf(json: string): Generator<Member> {
  const opening = afterSpace(json, 0);
  const isObject = json.charCodeAt(opening) === OPEN_OBJECT;
  if (!isObject && json.charCodeAt(opening) !== OPEN_ARRAY) return;
  let start = afterSpace(json, opening + 1);
  if (json.charCodeAt(start) === (isObject ? CLOSE_OBJECT : CLOSE_ARRAY)) return;
  for (let index = 0; ; index++) {
    let key: Member["key"] = index;
    if (isObject) {
      const keyEnd = endOfString(json, start);
      key = stringOf(json.slice(start, keyEnd));
      start = afterSpace(json, afterSpace(json, keyEnd) + 1);
    }
    const end = endOfMember(json, start);
    yield { key, text: json.slice(start, end).trimEnd(), start };
    if (json.charCodeAt(end) !== COMMA) return;
    start = afterSpace(json, end + 1);
  }
}

/** Of two members with one key the last counts, as in `JSON.parse`. */
export function memberOf(json: string, key: string): Member | undefined {
  let last: Member | undefined;
  for (const member of membersOf(json)) if (String(member.key) === key) last = member;
  return last;
}

/** Every string value, at any depth. Keys are left out. */
export function* stringsIn(json: string): Generator<string> {
  for (let start = json.indexOf('"'), end = 0; start >= 0; start = json.indexOf('"', end)) {
    end = endOfString(json, start);
    if (json.charCodeAt(afterSpace(json, end)) !== COLON) yield stringOf(json.slice(start, end));
  }
}

/** The same text, less the white space outside its strings. */
export function withoutSpace(json: string): string {
  let done = "";
  let pieces: string[] = [];
  let start = 0;
  for (let index = 0; index < json.length; index++) {
    const unit = json.charCodeAt(index);
    if (unit === QUOTE) index = endOfString(json, index) - 1;
    if (!isSpace(unit)) continue;
    // Millions of small pieces would take many times the memory of their text.
    if (start < index && pieces.push(json.slice(start, index)) > 4096) [done, pieces] = [done + pieces.join(""), []];
    start = index + 1;
  }
  return done + pieces.join("") + json.slice(start);
}
