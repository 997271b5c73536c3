import { fromRoot } from "./paths.ts";

/** An escaped character, a class, or braces that hold no comma. */
const MAY_BE_A_NAME = /\\.|\[[!^]?\]?[^\]/]*\]|\{\{[^{},/*]*\}\}|\{[^{},/*]*\}/gsu;

const quoted = (text: string): string => text.replace(/[^\p{L}\d]/gu, "\\$&");

/** A range such as `r-i` in `[user-id]` makes it no class at all. */
const runsBackwards = (token: string): boolean =>
  [...token.slice(1, -1).matchAll(/(.)-(.)/gsu)].some(([, from = "", to = ""]) => from > to);

/** The glob, made to match brackets and braces as a name's own characters too: `app/[lang]`, `{{name}}`. */
export function widened(glob: string | undefined, root?: string): string | undefined {
  if (!glob) return undefined;
  return fromRoot(glob, root).replace(MAY_BE_A_NAME, (token) => {
    if (token.startsWith("\\")) return token;
    return token.startsWith("[") && runsBackwards(token) ? quoted(token) : `{${token},${quoted(token)}}`;
  });
}

/** A glob that finds what the model may have meant by one that found nothing: each last name of a list, in any case. */
export function loosened(glob: string): string {
  const alternatives = glob.includes("{") ? [glob] : glob.split(/\s*[,;|]\s*/);
  const names = alternatives.map((each) => each.split(/[/\\]/).findLast((name) => /[^*]/.test(name)) ?? "");
  const anyCase = (letter: string): string => `[${letter.toLowerCase()}${letter.toUpperCase()}]`;
  const loose = (name: string): string =>
    name.replace(/\[[^\]]*\]|[a-z]|[ '"-]/gi, (token) => {
      if (token.length > 1) return token;
      return /[a-z]/i.test(token) ? anyCase(token) : "?";
    });
  return `{${names.map((name) => (/[*.]/.test(name) ? loose(name) : `*${loose(name)}*`)).join(",")}}`;
}
