/** Quoted text, an escape, a class, a count, a change of flags, a group's opening, or any one character. */
const TOKEN =
  /\\Q.*?(?:\\E|$)|\\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\[0-7]{1,3}|\\.|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*\]|\{\d+(?:,\d*)?\}|\(\?[imsU-]*[:)]|\(\?P?<\w+>|./gsu;

/** The tokens that match no character. */
const STRUCTURE = /^(?:[()|*+?^$]|\{\d|\\[AzbB]$)/;

const WORD = String.raw`\p{L}\p{M}\p{N}\p{Pc}`;
const IS_WORD = new RegExp(`[${WORD}]`, "u");

/**
 * RE2's own classes hold only ASCII. Each of these can stand inside brackets, so the complements are spelled out: by
 * category, since folding the case of a wide range takes milliseconds.
 */
const MEMBERS: Record<string, string> = {
  "\\w": WORD,
  "\\W": String.raw`\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}\p{S}\p{Z}\p{C}\p{Cn}`,
  "\\d": String.raw`\p{Nd}`,
  "\\D": String.raw`\P{Nd}`,
  "\\s": String.raw`\t-\r\x85\p{Z}`,
  "\\S": String.raw`\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\p{L}\p{M}\p{N}\p{P}\p{S}\p{Cf}\p{Co}\p{Cn}`,
};

const tokensOf = (pattern: string): string[] => pattern.match(TOKEN) ?? [];

/** The pattern with `\w`, `\d`, `\s` and their complements taking in every script. */
export function withUnicodeClasses(pattern: string): string {
  return pattern.replace(TOKEN, (token) => {
    if (token.startsWith("[")) return token.replace(/\\./gsu, (escaped) => MEMBERS[escaped] ?? escaped);
    return MEMBERS[token] ? `[${MEMBERS[token]}]` : token;
  });
}

export const hasBoundary = (pattern: string): boolean => tokensOf(pattern).some((token) => /^\\[bB]$/.test(token));

/**
 * RE2's `\b` looks only for ASCII letters, and it has no lookaround to build another from. So each character is put
 * between two ASCII ones that say whether it belongs to a word, and `\b` then sees those.
 */
export function flankLine(line: string): string {
  const flank = (character: string): string => (IS_WORD.test(character) ? `w${character}w` : ` ${character} `);
  // In pieces, since a replacement holds a string for each of its matches until it ends.
  return line.replace(/.{1,1024}/gsu, (piece) => piece.replace(/./gsu, flank));
}

/** The pattern for a flanked line. Its first group is the match. */
export function flankPattern(pattern: string): string {
  const flank = (atom: string): string => `(?:(?s:.)${atom}(?s:.))`;
  const tokens = tokensOf(pattern).map((token) => {
    if (!token.startsWith("\\Q")) return STRUCTURE.test(token) ? token : flank(token);
    const quoted = [...token.slice(2).replace(/\\E$/, "")];
    return quoted.map((character) => flank(`\\x{${character.codePointAt(0)?.toString(16)}}`)).join("");
  });
  return `^(?s:...)*?(${tokens.join("")})`;
}

/** The offset in a line for one in its flanked form. */
export function unflank(flanked: string, offset: number): number {
  let characters = 0;
  for (const _ of flanked.slice(0, offset)) characters++;
  return offset - (characters / 3) * 2;
}
