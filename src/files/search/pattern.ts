import { RE2JS } from "re2js";
import { HaversackError, messageOf } from "../../contract/errors.ts";
import { checkLimit, type Limits } from "../../contract/limits.ts";
import { literalFinder, SPECIAL } from "../../wire/literal.ts";
import { compileProgram } from "./program.ts";
import { flankLine, flankPattern, hasBoundary, unflank, withUnicodeClasses } from "./unicode.ts";

export interface Pattern {
  /** False only if no line of the text matches. */
  mayMatch(text: string): boolean;
  test(line: string): boolean;
  /** Where the first match lies in a line that has one. */
  locate(line: string): [start: number, end: number];
  /** The most steps that one character can cost. */
  cost: number;
}

function literalPattern(literal: string, caseSensitive: boolean): Pattern {
  const indexIn = literalFinder(literal, caseSensitive);
  const test = (text: string): boolean => indexIn(text) >= 0;
  return { mayMatch: test, test, locate: (line) => [indexIn(line), indexIn(line) + literal.length], cost: 1 };
}

function regularPattern(expression: RE2JS): Pattern {
  return {
    mayMatch: () => true,
    test: (line) => expression.test(line),
    locate(line) {
      const matcher = expression.matcher(line);
      matcher.find();
      return [matcher.start(), matcher.end()];
    },
    cost: expression.programSize(),
  };
}

/** A pattern with a word boundary. `plain` is right for lines of ASCII, and faster. */
function boundaryPattern(plain: Pattern, flanked: RE2JS): Pattern {
  const isAscii = (line: string): boolean => !/\P{ASCII}/u.test(line);
  return {
    mayMatch: () => true,
    test: (line) => (isAscii(line) ? plain.test(line) : flanked.test(flankLine(line))),
    locate(line) {
      if (isAscii(line)) return plain.locate(line);
      const text = flankLine(line);
      const matcher = flanked.matcher(text);
      matcher.find();
      return [unflank(text, matcher.start(1)), unflank(text, matcher.end(1))];
    },
    cost: flanked.programSize(),
  };
}

export function compilePattern(
  query: { pattern: string; literal?: boolean; caseSensitive?: boolean },
  limits: Limits,
): Pattern {
  const { pattern, caseSensitive = false } = query;
  if (typeof pattern !== "string" || pattern === "")
    throw new HaversackError("invalid_pattern", "The pattern is empty.");
  checkLimit(limits, "patternLength", pattern.length, "The pattern");
  if (pattern.includes("\n")) {
    throw new HaversackError("invalid_pattern", "The pattern holds a line break, but lines are matched one by one.");
  }
  if (query.literal || pattern.search(SPECIAL) < 0) return literalPattern(pattern, caseSensitive);
  const advice = "RE2 has no lookaround or backreferences; for plain text, set literal";
  const refuse = (cause: unknown): Error =>
    new HaversackError("invalid_pattern", `The pattern is not valid (${messageOf(cause)}). ${advice}.`, {}, { cause });
  const compile = (source: string): RE2JS =>
    compileProgram(source, caseSensitive ? 0 : RE2JS.CASE_INSENSITIVE, limits, refuse);
  // As it was written first, so that an error quotes the caller's own text.
  const written = compile(pattern);
  const source = withUnicodeClasses(pattern);
  const plain = regularPattern(source === pattern ? written : compile(source));
  return hasBoundary(pattern) ? boundaryPattern(plain, compile(flankPattern(source))) : plain;
}
