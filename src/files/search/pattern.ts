import { RE2JS } from "re2js";
import { HaversackError, messageOf } from "../../contract/errors.ts";
import { checkLimit, type Limits } from "../../contract/limits.ts";
import { literalExpression, SPECIAL } from "../../wire/text.ts";

export interface Pattern {
  /** False only if no line of the text matches. */
  mayMatch(text: string): boolean;
  test(line: string): boolean;
  /** Where the first match lies in a line that has one. */
  locate(line: string): [start: number, end: number];
  /** The most steps that one character can cost. */
  cost: number;
}

/** The engine's own matcher is far faster than RE2, and cannot run away on a short literal. */
const MAX_NATIVE_LENGTH = 64;

function literalPattern(literal: string, caseSensitive: boolean): Pattern {
  const expression = literalExpression(literal, caseSensitive);
  const test = (text: string): boolean => expression.test(text);
  return {
    mayMatch: test,
    test,
    locate: (line) => [line.search(expression), line.search(expression) + literal.length],
    cost: 1,
  };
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
  const literal = query.literal || pattern.search(SPECIAL) < 0;
  if (literal && pattern.length <= MAX_NATIVE_LENGTH) return literalPattern(pattern, caseSensitive);
  try {
    return regularPattern(
      RE2JS.compile(literal ? RE2JS.quote(pattern) : pattern, caseSensitive ? 0 : RE2JS.CASE_INSENSITIVE),
    );
  } catch (cause) {
    const advice = "RE2 has no lookaround or backreferences; for plain text, set literal";
    throw new HaversackError(
      "invalid_pattern",
      `The pattern is not valid (${messageOf(cause)}). ${advice}.`,
      {},
      { cause },
    );
  }
}
