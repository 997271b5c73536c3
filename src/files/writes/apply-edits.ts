import { type ErrorCode, HaversackError } from "../../contract/errors.ts";
import type { Edit } from "../../contract/files.ts";
import { checkInteger } from "../../contract/limits.ts";
import { excerpt } from "../../wire/text.ts";
import { lineSpansOf } from "../text.ts";

type TextEdit = Extract<Edit, { oldText: string }>;
type LineEdit = Extract<Edit, { line: number }>;

/** Puts `text` in the place of `start` to `end`. */
type TextReplacement = [start: number, end: number, text: string];

const MAX_EDITS = 1000;

function refuse(code: ErrorCode, index: number, fault: string): never {
  throw new HaversackError(code, `Edit ${index + 1}: ${fault}. Nothing was changed.`, { edit: index + 1 });
}

const isText = (value: unknown): boolean => typeof value === "string" && value.isWellFormed();

function checkEdit(edit: Edit, index: number): void {
  const { oldText, line, append, newText, expectedText } = { ...edit } as Partial<Record<string, unknown>>;
  if ([oldText, line, append].filter((field) => field !== undefined).length !== 1) {
    refuse("invalid_request", index, "give exactly one of oldText, line and append");
  }
  if (oldText === "") refuse("invalid_request", index, "oldText is empty; give the text to replace");
  checkInteger(`The line of edit ${index + 1}`, line as number | undefined, 1);
  const texts = [append ?? newText, ...[oldText, expectedText].filter((text) => text !== undefined)];
  if (!texts.every(isText)) refuse("invalid_request", index, "its texts must be given, as well-formed Unicode");
}

export function checkEdits(edits: readonly Edit[]): void {
  if (!Array.isArray(edits) || edits.length === 0 || edits.length > MAX_EDITS) {
    throw new HaversackError("invalid_request", `Give from 1 to ${MAX_EDITS} edits, as an array.`);
  }
  edits.forEach(checkEdit);
}

const isLineEdit = (edit: Edit): edit is LineEdit => (edit as LineEdit).line !== undefined;

export const isAppend = (edit: Edit): edit is { append: string } => (edit as { append?: string }).append !== undefined;

const withCrlf = (text: string): string => text.replace(/\r?\n/g, "\r\n");

const withLf = (text: string): string => text.replaceAll("\r\n", "\n");

/** Tells, for positions in rising order, whether the line there ends with CRLF; an unended one follows the last that has an end. */
function crlfFinder(text: string): (position: number) => boolean {
  const last = text.lastIndexOf("\n");
  let newline = -1;
  return (position) => {
    if (newline < Math.min(position, last)) newline = text.indexOf("\n", Math.min(position, last));
    return text[newline - 1] === "\r";
  };
}

/** Turns positions, in rising order, in `text` with its CRLFs read as LF into positions in `text` itself. */
function positionFinder(text: string): (position: number) => number {
  let passed = 0;
  let crlf = text.indexOf("\r\n");
  return (position) => {
    for (; crlf >= 0 && crlf - passed < position; passed++) crlf = text.indexOf("\r\n", crlf + 2);
    return position + passed;
  };
}

/** A `\n` in the edit stands for the file's own line end, unless the edit spells out the file's `\r` too. */
function* textChanges(
  text: string,
  { oldText, newText, replaceAll }: TextEdit,
  index: number,
): Generator<TextReplacement> {
  const verbatim = oldText.includes("\r") && text.includes(oldText);
  const folds = !verbatim && oldText.includes("\n");
  const haystack = folds ? withLf(text) : text;
  const needle = folds ? withLf(oldText) : oldText;
  let at = haystack.indexOf(needle);
  if (at < 0) refuse("no_match", index, "oldText is not in the file; read it again and copy the text exactly");
  if (!replaceAll && haystack.includes(needle, at + 1)) {
    refuse("ambiguous_match", index, "oldText occurs more than once; add the text around it, or set replaceAll");
  }
  const [place, isCrlf] = [positionFinder(folds ? text : ""), crlfFinder(text)];
  const asCrlf = verbatim ? newText : withCrlf(newText);
  const asLf = needle !== oldText ? withLf(newText) : newText;
  for (; at >= 0; at = haystack.indexOf(needle, at + needle.length)) {
    const start = place(at);
    yield [start, place(at + needle.length), isCrlf(start) ? asCrlf : asLf];
  }
}

const withoutLineEnd = (text: string): string => text.replace(/\r?\n$/, "");

function* lineChanges(text: string, edits: readonly Edit[]): Generator<TextReplacement> {
  const wanted = new Map<number, [LineEdit, number]>();
  for (const [index, edit] of edits.entries()) {
    if (!isLineEdit(edit)) continue;
    if (wanted.has(edit.line)) refuse("invalid_request", index, `line ${edit.line} is edited twice`);
    wanted.set(edit.line, [edit, index]);
  }
  const isCrlf = crlfFinder(text);
  let total = 0;
  for (const { number, start, end, next } of lineSpansOf(text)) {
    if (wanted.size === 0) return;
    total = number;
    const found = wanted.get(number);
    if (!found) continue;
    wanted.delete(number);
    const [{ newText, expectedText }, index] = found;
    const actual = text.slice(start, end);
    if (expectedText !== undefined && withoutLineEnd(expectedText) !== actual) {
      refuse("no_match", index, `line ${number} is ${JSON.stringify(excerpt(actual, 0, 200))}, not the expected text`);
    }
    const line = end === next ? newText : withoutLineEnd(newText);
    yield newText ? [start, end, isCrlf(start) ? withCrlf(line) : line] : [start, next, ""];
  }
  for (const [edit, index] of wanted.values())
    refuse("no_match", index, `there is no line ${edit.line}, only ${total}`);
}

/** The text after the edits. `checkLength` sees it grow, so that a runaway replacement is refused before it is built. */
export function applyEdits(
  original: string,
  edits: readonly Edit[],
  checkLength: (length: number) => void,
): { text: string; replacements: number } {
  let text = original;
  let replacements = 0;

  function apply(changes: Iterable<TextReplacement>): void {
    let done = "";
    let pieces: string[] = [];
    let [kept, length] = [0, 0];
    for (const [start, end, replacement] of changes) {
      length += start - kept + replacement.length;
      checkLength(length);
      // Millions of small pieces would take many times the memory of their text.
      if (pieces.push(text.slice(kept, start), replacement) > 4096) [done, pieces] = [done + pieces.join(""), []];
      kept = end;
      replacements++;
    }
    text = done + pieces.join("") + text.slice(kept);
  }

  apply(lineChanges(text, edits));
  for (const [index, edit] of edits.entries()) {
    if (isAppend(edit)) text += edit.append;
    else if (!isLineEdit(edit)) apply(textChanges(text, edit, index));
    checkLength(text.length);
  }
  return { text, replacements };
}
