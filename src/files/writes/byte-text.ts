// UTF-8 text handled as its bytes. As a string, one character beyond Latin-1 would double the size of a whole file.
import { CARRIAGE_RETURN, NEWLINE } from "../../wire/jsonl.ts";
import { searchSteps } from "../../wire/search-steps.ts";
import { textOf } from "../text.ts";

const CHECKED_AT_ONCE = 64 * 1024;

/** Throws `not_text`, as `textOf` does, without making one string of the whole. */
export function checkText(path: string, content: Uint8Array): void {
  for (let start = 0, end = 0; start < content.length; start = end) {
    end = start + CHECKED_AT_ONCE;
    // A character has at most three bytes after its first.
    for (let more = 0; more < 3 && (content[end] ?? 0) >> 6 === 2; more++) end++;
    textOf(path, content.subarray(start, end));
  }
}

export function isSame(one: Uint8Array, other: Uint8Array): boolean {
  if (one.length !== other.length) return false;
  for (let index = 0; index < one.length; index++) if (one[index] !== other[index]) return false;
  return true;
}

/** Finds the first `needle` at or after a position, or -1. */
export function byteFinder(needle: Uint8Array): (text: Uint8Array, from?: number) => number {
  const step = searchSteps(needle);
  const first = needle[0];
  return (text, from = 0) => {
    for (let index = from, matched = 0; index < text.length; index++) {
      if (matched === 0 && text[index] !== first) continue;
      matched = step(matched, text[index] as number);
      if (matched === needle.length) return index + 1 - matched;
    }
    return -1;
  };
}

/** The text with each CRLF as LF; the same array if it has no CR. */
export function foldLineEnds(text: Uint8Array): Uint8Array {
  if (!text.includes(CARRIAGE_RETURN)) return text;
  const folded = new Uint8Array(text.length);
  let length = 0;
  for (let index = 0; index < text.length; index++) {
    if (text[index] !== CARRIAGE_RETURN || text[index + 1] !== NEWLINE) folded[length++] = text[index] as number;
  }
  return folded.subarray(0, length);
}

/** The text with every line end as CRLF. */
export function withCrlf(text: Uint8Array): Uint8Array {
  const result = new Uint8Array(2 * text.length);
  let length = 0;
  for (let index = 0; index < text.length; index++) {
    if (text[index] === NEWLINE && text[index - 1] !== CARRIAGE_RETURN) result[length++] = CARRIAGE_RETURN;
    result[length++] = text[index] as number;
  }
  return result.subarray(0, length);
}

/** Turns positions, in rising order, in `text` with its line ends folded into positions in `text` itself. */
export function positionFinder(text: Uint8Array): (position: number) => number {
  let [folded, actual] = [0, 0];
  return (position) => {
    for (; folded < position; folded++)
      actual += text[actual] === CARRIAGE_RETURN && text[actual + 1] === NEWLINE ? 2 : 1;
    return actual;
  };
}

/** Tells, for positions in rising order, whether the line there ends with CRLF; an unended one follows the last that has an end. */
export function crlfFinder(text: Uint8Array): (position: number) => boolean {
  if (!text.includes(CARRIAGE_RETURN)) return () => false;
  const last = text.lastIndexOf(NEWLINE);
  let newline = -1;
  return (position) => {
    if (newline < Math.min(position, last)) newline = text.indexOf(NEWLINE, Math.min(position, last));
    return text[newline - 1] === CARRIAGE_RETURN;
  };
}

/** Puts `replacement` in the place of `start` to `end`. */
export type Replace = (start: number, end: number, replacement: Uint8Array) => void;

/** Below this many bytes a loop copies faster than `set` does. */
const SHORT_COPY = 32;

/**
 * The text after `change` has made its replacements, in rising order. `checkSize` sees the result grow, so that a
 * runaway replacement is refused before it is built.
 */
export function replaced(
  text: Uint8Array,
  change: (replace: Replace) => void,
  checkSize: (size: number) => void,
): Uint8Array {
  let result = new Uint8Array();
  let [kept, size] = [0, 0];

  function add(source: Uint8Array, from: number, to: number): void {
    if (to - from > SHORT_COPY) result.set(source.subarray(from, to), size);
    else for (let index = from; index < to; index++) result[size + index - from] = source[index] as number;
    size += to - from;
  }

  change((start, end, replacement) => {
    const reached = size + start - kept + replacement.length;
    const whole = reached + text.length - end;
    if (whole > result.length) {
      checkSize(reached);
      const larger = new Uint8Array(Math.max(whole, Math.ceil(1.25 * result.length)));
      larger.set(result.subarray(0, size));
      result = larger;
    }
    add(text, kept, start);
    add(replacement, 0, replacement.length);
    kept = end;
  });
  add(text, kept, text.length);
  checkSize(size);
  return result.subarray(0, size);
}
