import { RE2JS } from "re2js";

/** A run of stars, a closed class, or any one character. A `]` that comes first in a class is a member of it. */
const TOKEN = /\*+|\[(?:!.|[^!])[^\]]*\]|./gsu;

const pointOf = (character: string): number => character.codePointAt(0) as number;

function classOf(token: string): string {
  const negated = token.startsWith("[!");
  const ranges = Array.from(token.slice(negated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gsu), ([, from = "", to = from]) =>
    pointOf(from) > pointOf(to) ? "" : `\\x{${pointOf(from).toString(16)}}-\\x{${pointOf(to).toString(16)}}`,
  );
  // No path holds a NUL, which keeps a class valid when all its ranges run backwards.
  return `[${negated ? "^" : ""}\\x00${ranges.join("")}]`;
}

/** A glob of Python's `fnmatch` as an RE2 expression that ignores case. Every text is a valid one. */
export function translateFnmatch(glob: string): string {
  const source = glob.replace(TOKEN, (token) => {
    if (token.startsWith("*")) return ".*";
    if (token === "?") return ".";
    return token.startsWith("[") && token.length > 1 ? classOf(token) : RE2JS.quote(token);
  });
  return `(?i:${source})`;
}
