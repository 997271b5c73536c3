import { RE2JS } from "re2js";
import { HaversackError } from "../../contract/errors.ts";
import type { SearchQuery } from "../../contract/files.ts";
import { checkLimit, type Limits } from "../../contract/limits.ts";
import { translateFnmatch } from "./fnmatch.ts";
import { compileProgram } from "./program.ts";

/** `**` as a whole segment, a run of stars, a class, an escaped character, or any one character. */
const TOKEN = /(?<=^|[/{,])\*\*(?:\/|(?=$|[,}]))|\*+|\[[!^]?\]?[^\]/]*\]|\\.|./gsu;

/** The most steps for all the paths of one call. A character can cost a step for each wildcard or brace. */
const MAX_STEPS = 100_000_000;

function classOf(token: string): string {
  const negated = /^\[[!^]/.test(token);
  return `[${negated ? "^/" : ""}${token.slice(negated ? 2 : 1, -1).replace(/[\\[\]^]|^-/g, "\\$&")}]`;
}

function translate(glob: string): string {
  let depth = 0;
  return glob.replace(TOKEN, (token: string, index: number) => {
    if (token === "**/") return "(?:.*/)?";
    if (token === "**" && /^[/{,]?$/.test(glob.charAt(index - 1)) && /^[,}]?$/.test(glob.charAt(index + 2)))
      return ".*";
    if (token.startsWith("*")) return "[^/]*";
    if (token === "?") return "[^/]";
    if (token.startsWith("[") && token.length > 2) return classOf(token);
    if (token === "{") depth++;
    if (token === "{") return "(?:";
    if (token === "," && depth > 0) return "|";
    if (token === "}" && depth > 0) {
      depth--;
      return ")";
    }
    return RE2JS.quote(token.replace(/^\\(?=.)/s, ""));
  });
}

/**
 * A test of paths relative to the directory in hand; a directory's ends in a slash. It runs on RE2, so no glob can
 * make it backtrack. A glob without an inner slash matches at any depth, and one that ends in a slash only directories.
 */
export function compileGlob(
  glob: string | undefined,
  limits: Limits,
  syntax: SearchQuery["globSyntax"] = "default",
): (path: string) => boolean {
  if (syntax !== "default" && syntax !== "fnmatch")
    throw new HaversackError("invalid_request", `globSyntax is "default" or "fnmatch", not "${syntax}".`);
  if (!glob) return () => true;
  checkLimit(limits, "patternLength", glob.length, "The glob");
  const anyDepth = glob.slice(0, -1).includes("/") ? "" : "(?:.*/)?";
  const text = glob.normalize("NFC");
  const source =
    syntax === "fnmatch" ? translateFnmatch(text) : `${anyDepth}(?:${translate(text.replace(/^\.?\/+/, ""))})`;
  const message = `The glob ${JSON.stringify(glob)} has an unclosed "{" or a bad "[...]"; escape a literal one with "\\".`;
  const refuse = (cause: unknown): Error => new HaversackError("invalid_pattern", message, {}, { cause });
  const expression = compileProgram(`^${source}$`, RE2JS.DOTALL, limits, refuse);
  const wildcards = glob.match(/\*+|[?[{]/g)?.length ?? 0;
  let steps = 0;
  return (path) => {
    steps += path.length * wildcards;
    if (steps > MAX_STEPS) {
      throw new HaversackError("invalid_pattern", "The glob has too many wildcards for so many paths. Simplify it.");
    }
    return expression.test(glob.endsWith("/") ? path : path.replace(/\/$/, ""));
  };
}
