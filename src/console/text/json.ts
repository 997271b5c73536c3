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

/** A number that parsing would round or respell is boxed, so that it too can have a spelling. */
function parsePiecewise(json: string, depth: number): unknown {
  const opening = json.trimStart().charAt(0);
  if (!/[[{\d-]/.test(opening) || String(Number(json)) === json) return JSON.parse(json);
  let value: object;
  if (depth < SPELLED_DEPTH && /[[{]/.test(opening)) {
    const members = Array.from(membersOf(json), ({ key, text }) => [key, parsePiecewise(text, depth + 1)]);
    value = opening === "[" ? members.map(([, member]) => member) : Object.fromEntries(members);
  } else value = Object(JSON.parse(json));
  spellings.set(value, json);
  return value;
}

/** Parses valid JSON so that `spellingOf` can give any part of it back as it was written. */
export function parseSpelled(json: string): unknown {
  const value: unknown = JSON.parse(json);
  return JSON.stringify(value) === json ? value : parsePiecewise(json, 0);
}

export const spellingOf = (value: unknown): string => spellings.get(Object(value)) ?? JSON.stringify(value) ?? "";
