import { RE2JS } from "re2js";
import { checkLimit, type Limits } from "../../contract/limits.ts";

/** Quoted text, an escape, a class, a count, a change of flags, a group's opening, or any one character. */
const TOKEN =
  /\\Q.*?(?:\\E|$)|\\[pPx]\{[^}]*\}|\\.|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*\]|\{(\d+)(?:,(\d*))?\}|\(\?[imsU-]*\)|\((?:\?[imsU-]*:)?|./gsu;

/** RE2 refuses a larger count by itself, and says so. */
const MAX_COUNT = 1000;

/** About how many instructions an expression compiles to. Compiling to find out can take a million. */
export function estimateSize(source: string): number {
  /** The size so far of each open group's surroundings. */
  const outer: number[] = [];
  let [size, last] = [0, 0];
  for (const [token, min, max] of source.matchAll(TOKEN)) {
    if (token === "\\Q\\E" || /^\(\?.*\)$/.test(token)) continue;
    if (token.startsWith("(")) {
      outer.push(size);
      [size, last] = [token === "(" ? 2 : 0, 0];
    } else if (token === ")") [size, last] = [size + (outer.pop() ?? 0), size];
    else if (min !== undefined || "*+?".includes(token)) {
      const count = Number(max || min || 1);
      const optional = count - Number(min ?? 0);
      const repeated = count > MAX_COUNT ? last : Math.max(count, 1) * last + Math.max(optional, 0);
      [size, last] = [size - last + repeated, repeated];
    } else [size, last] = [size + (token.startsWith("\\Q") ? token.length : 1), 1];
  }
  return outer.reduce((sum, each) => sum + each, size);
}

/** Compiles an expression within the limit patternSize. `refuse` makes the error for one that is not valid. */
export function compileProgram(
  source: string,
  flags: number,
  limits: Limits,
  refuse: (cause: unknown) => Error,
): RE2JS {
  const check = (size: number): void => checkLimit(limits, "patternSize", size, "The pattern's compiled size");
  check(estimateSize(source));
  let program: RE2JS;
  try {
    program = RE2JS.compile(source, flags);
  } catch (cause) {
    throw refuse(cause);
  }
  check(program.programSize());
  return program;
}
