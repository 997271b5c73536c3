import { toBytes } from "../../contract/bytes.ts";
import { type ErrorCode, HaversackError } from "../../contract/errors.ts";
import type { Edit } from "../../contract/files.ts";
import { checkInteger, checkLimit, type Limits } from "../../contract/limits.ts";
import { CARRIAGE_RETURN, NEWLINE } from "../../wire/jsonl.ts";
import { concat } from "../../wire/streams.ts";
import { excerpt } from "../../wire/text.ts";
import {
  byteFinder,
  checkText,
  crlfFinder,
  foldLineEnds,
  isSame,
  positionFinder,
  type Replace,
  replaced,
  withCrlf,
} from "./byte-text.ts";

type TextEdit = Extract<Edit, { oldText: string }>;
type LineEdit = Extract<Edit, { line: number }>;

const MAX_EDITS = 1000;

/** A replacement takes about as long as searching this many bytes. */
const REPLACEMENT_WORK = 12;

const BOM = [0xef, 0xbb, 0xbf];

const lineDecoder = new TextDecoder("utf-8", { ignoreBOM: true });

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

/** A `\n` in the edit stands for the file's own line end, unless the edit spells out the file's `\r` too. */
function replaceText(text: Uint8Array, edit: TextEdit, index: number, replace: Replace): void {
  const { oldText, newText, replaceAll } = edit;
  const [given, replacement] = [toBytes(oldText), toBytes(newText)];
  const verbatim = oldText.includes("\r") && byteFinder(given)(text) >= 0;
  const folds = !verbatim && oldText.includes("\n");
  const haystack = folds ? foldLineEnds(text) : text;
  const needle = folds ? foldLineEnds(given) : given;
  const find = byteFinder(needle);
  let at = find(haystack);
  if (at < 0) refuse("no_match", index, "oldText is not in the file; read it again and copy the text exactly");
  if (!replaceAll && find(haystack, at + 1) >= 0) {
    refuse("ambiguous_match", index, "oldText occurs more than once; add the text around it, or set replaceAll");
  }
  const place = haystack === text ? (position: number): number => position : positionFinder(text);
  const isCrlf = crlfFinder(text);
  const asLf = needle.length < given.length ? foldLineEnds(replacement) : replacement;
  let asCrlf: Uint8Array | undefined;
  for (; at >= 0; at = replaceAll ? find(haystack, at + needle.length) : -1) {
    const start = place(at);
    if (isCrlf(start)) asCrlf ??= verbatim ? asLf : withCrlf(replacement);
    replace(start, place(at + needle.length), asCrlf && isCrlf(start) ? asCrlf : asLf);
  }
}

const withoutLineEnd = (text: string): string => text.replace(/\r?\n$/, "");

/** Lines are numbered as `lineSpansOf` numbers them. */
function replaceLines(text: Uint8Array, edits: readonly Edit[], replace: Replace): void {
  const wanted = new Map<number, [LineEdit, number]>();
  for (const [index, edit] of edits.entries()) {
    if (!isLineEdit(edit)) continue;
    if (wanted.has(edit.line)) refuse("invalid_request", index, `line ${edit.line} is edited twice`);
    wanted.set(edit.line, [edit, index]);
  }
  const isCrlf = crlfFinder(text);
  let number = 0;
  for (let start = 0, next = 0; start < text.length && wanted.size > 0; start = next) {
    while (next < text.length && text[next++] !== NEWLINE);
    const found = wanted.get(++number);
    if (!found) continue;
    wanted.delete(number);
    const [{ newText, expectedText }, index] = found;
    const end = text[next - 1] !== NEWLINE ? next : next - (text[next - 2] === CARRIAGE_RETURN ? 2 : 1);
    const actual = expectedText === undefined ? "" : lineDecoder.decode(text.subarray(start, end));
    if (withoutLineEnd(expectedText ?? "") !== actual) {
      refuse("no_match", index, `line ${number} is ${JSON.stringify(excerpt(actual, 0, 200))}, not the expected text`);
    }
    const line = toBytes(end === next ? newText : withoutLineEnd(newText));
    replace(start, newText ? end : next, isCrlf(start) ? withCrlf(line) : line);
  }
  for (const [edit, index] of wanted.values())
    refuse("no_match", index, `there is no line ${edit.line}, only ${number}`);
}

/** A file's bytes after the edits, which keep its BOM. If nothing changed, it is the array that was given. */
export function editBytes(
  content: Uint8Array,
  edits: readonly Edit[],
  limits: Limits,
  path: string,
): { content: Uint8Array; replacements: number } {
  checkText(path, content);
  const bom = content.subarray(0, BOM.every((byte, index) => content[index] === byte) ? BOM.length : 0);
  const checkSize = (size: number): void => checkLimit(limits, "textBytes", bom.length + size, `"${path}", edited,`);
  const checkWork = (work: number): void =>
    checkLimit(limits, "editWork", work, `The number of edits times the size of "${path}"`);
  let text = content.subarray(bom.length);
  let appended: Uint8Array[] = [];
  let [replacements, work] = [0, 0];

  function joinAppended(): void {
    if (appended.length > 0) text = concat([text, ...appended]);
    appended = [];
    checkSize(text.length);
  }

  function apply(change: (replace: Replace) => void): void {
    const counting = (replace: Replace): void =>
      change((start, end, replacement) => {
        if (++replacements % 4096 === 0) checkWork(work + replacements * REPLACEMENT_WORK);
        replace(start, end, replacement);
      });
    text = replaced(text, counting, checkSize);
  }

  // Only an edit that searches goes through the whole file. It can grow meanwhile, so the work is counted again below.
  checkWork(edits.filter((edit) => !isAppend(edit) && !isLineEdit(edit)).length * text.length);
  if (edits.some(isLineEdit)) apply((replace) => replaceLines(text, edits, replace));
  for (const [index, edit] of edits.entries()) {
    if (isAppend(edit)) appended.push(toBytes(edit.append));
    if (isAppend(edit) || isLineEdit(edit)) continue;
    joinAppended();
    work += text.length;
    checkWork(work);
    apply((replace) => replaceText(text, edit, index, replace));
  }
  joinAppended();
  if (isSame(text, content.subarray(bom.length))) return { content, replacements };
  return { content: text.buffer.byteLength === text.length && !bom.length ? text : concat([bom, text]), replacements };
}
