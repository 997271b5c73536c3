import { membersOf } from "../../wire/json-parts.ts";

/** A string, an empty pair of brackets, a punctuation mark, or white space. The rest is numbers and keywords. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g;

/** Deeper levels are not moved further right, so the result stays in proportion to the input. */
const MAX_INDENT = 40;

/** Lays out JSON, or the start of some. Parsing and printing it would round long numbers and reorder keys. */
export function indented(json: string): string {
  let depth = 0;
  const newline = (): string => `\n${"  ".repeat(Math.max(0, Math.min(depth, MAX_INDENT)))}`;
  return json.replace(TOKEN, (token) => {
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
    if (token === "{" || token === "[" || token === ",") return token + newline();
    if (token === "}" || token === "]") return newline() + token;
    return token === ":" ? ": " : token.trim();
  });
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** No known format keeps a tool's input or result deeper in its entry. */
const SPELLED_DEPTH = 7;

const spellings = new WeakMap<object, string>();

/**
 * Parses valid JSON so that `spellingOf` can give any part of it back as it was written. A number is boxed for that,
 * since parsing rounds a long one.
 */
export function parseSpelled(json: string, depth = 0): unknown {
  if (!/^\s*[[{\d-]/.test(json)) return JSON.parse(json);
  const isOpened = depth < SPELLED_DEPTH && /^\s*[[{]/.test(json);
  const members = isOpened && Array.from(membersOf(json), ({ key, text }) => [key, parseSpelled(text, depth + 1)]);
  const value = !members
    ? Object(JSON.parse(json))
    : /^\s*\[/.test(json)
      ? members.map(([, member]) => member)
      : Object.fromEntries(members);
  spellings.set(value, json);
  return value;
}

export const spellingOf = (value: unknown): string => spellings.get(Object(value)) ?? JSON.stringify(value) ?? "";
