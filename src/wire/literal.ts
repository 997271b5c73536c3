import { searchSteps } from "./search-steps.ts";

/** The characters that mean something in a regular expression. */
export const SPECIAL = /[\\^$.*+?()[\]{}|]/g;

/** The engine's own matcher is by far the fastest, but it can take a literal's length times the text's. */
const MAX_NATIVE_LENGTH = 24;

/** Turkish dotless i, which Unicode's case folding keeps apart from its capital. */
const DOTLESS_I = "\u0131";

/** One code point for all the cases of a letter. */
function foldCase(point: number): number {
  const character = String.fromCodePoint(point);
  const forms = character === DOTLESS_I ? [] : [character.toUpperCase().toLowerCase(), character.toLowerCase()];
  return (forms.find((form) => form.length === character.length) ?? character).codePointAt(0) as number;
}

/** A function that gives the first position of exactly this text, or -1, in time linear in what it searches. */
export function literalFinder(literal: string, caseSensitive = false): (text: string) => number {
  const characters = [...literal];
  const opening = characters.slice(0, MAX_NATIVE_LENGTH).join("");
  const expression = new RegExp(opening.replace(SPECIAL, "\\$&"), caseSensitive ? "gu" : "giu");
  if (opening === literal) return (text) => text.search(expression);

  const folded = new Map<number, number>();
  function unitOf(point: number): number {
    if (caseSensitive) return point;
    if (point < 128) return point >= 65 && point <= 90 ? point + 32 : point;
    if (!folded.has(point)) folded.set(point, foldCase(point));
    return folded.get(point) as number;
  }
  const step = searchSteps(characters.map((character) => unitOf(character.codePointAt(0) as number)));

  return (text) => {
    // The engine skips to each place where the literal may start.
    for (let index = 0; ; ) {
      expression.lastIndex = index;
      index = expression.exec(text)?.index ?? -1;
      if (index < 0) return -1;
      let matched = 0;
      do {
        const point = text.codePointAt(index) as number;
        index += point > 0xffff ? 2 : 1;
        matched = step(matched, unitOf(point));
        if (matched === characters.length) return index - literal.length;
      } while (matched > 0 && index < text.length);
    }
  };
}
