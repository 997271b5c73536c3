import { DEFAULT_LIMITS } from "../../contract/limits.ts";

// Text that looks like what a model typed, and differs from it in its code points.

/** What is left alone (a quoted stretch, an escape, a class, a count, a group's name), or else one character. */
const TOKEN = /\\Q.*?(?:\\E|$)|\\[pPx]\{[^}]*\}|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\{[\d,]*\}|\(\?P?<\w+>|./gsu;

const TYPOGRAPHIC: Record<string, string> = { " ": "[ \u00a0\u2009\u202f]", "'": "['‘’]", '"': '["“”]' };

/** A pattern that would grow past the store's limit stays as it is. */
function rewritten(pattern: string, rewrite: (token: string) => string): string {
  const result = pattern.replace(TOKEN, rewrite);
  return result.length <= DEFAULT_LIMITS.patternLength ? result : pattern;
}

/** The pattern, made to match accents that are stored apart from their letters, as macOS and PDFs leave them. */
export const withLooseAccents = (pattern: string): string =>
  rewritten(pattern, (token) => {
    const apart = token.normalize("NFD");
    return apart === token || [...token].length > 1 ? token : `(?:${token}|${apart})`;
  });

/** The pattern, made to match no-break spaces and curly quotes too. It is slower, since it is no longer plain text. */
export const withTypography = (pattern: string): string => rewritten(pattern, (token) => TYPOGRAPHIC[token] ?? token);
