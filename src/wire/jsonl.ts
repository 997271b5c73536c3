import type { Content } from "../contract/bytes.ts";
import { HaversackError, hasCode, messageOf } from "../contract/errors.ts";
import { checkLimit, type Limits, type SendingLimits } from "../contract/limits.ts";
import { checkJson, isSpace } from "./json-check.ts";
import { membersOf, withoutSpace } from "./json-parts.ts";
import { concat, piecesOf } from "./streams.ts";

export const NEWLINE = 10;
export const CARRIAGE_RETURN = 13;

/** A piece of tiny lines would otherwise become millions of strings at once. */
const BATCH_LINES = 4096;

const strictDecoder = new TextDecoder("utf-8", { fatal: true });

/** Joins entries into JSONL, each line ending in `\n`. */
export const joinLines = (lines: readonly string[]): string => (lines.length ? `${lines.join("\n")}\n` : "");

/** Splits JSONL whose every line ends in `\n`. */
export const splitLines = (jsonl: string): string[] => jsonl.split("\n").slice(0, -1);

/** Checks the syntax, and the nesting of entries that lie within `outerDepth` levels. Throws a `SyntaxError`. */
export function checkNested(json: string, limits: SendingLimits, subject: string, outerDepth = 0): { values: number } {
  const { depth, values } = checkJson(json, limits.jsonDepth + outerDepth);
  checkLimit(limits, "jsonDepth", depth - outerDepth, `The nesting of ${subject.toLowerCase()}`);
  return { values };
}

/** Checks that a request's JSON is safe to build. Throws a `SyntaxError` if it is not JSON. */
export function checkBodyJson(json: string, limits: Limits): void {
  const { values } = checkNested(json, limits, "The body", 2);
  checkLimit(limits, "bodyValues", values, "The number of JSON values in the body");
}

function checkEntries(json: string, limits: SendingLimits, subject: string, line: number, outerDepth = 0): void {
  try {
    checkNested(json, limits, subject, outerDepth);
    if (!json.isWellFormed()) throw new SyntaxError("it holds half of a surrogate pair");
  } catch (cause) {
    if (cause instanceof HaversackError) throw cause;
    throw new HaversackError("invalid_entry", `${subject} is not valid JSON: ${messageOf(cause)}`, { line }, { cause });
  }
}

/** The line to store for a valid entry: the same text, less the white space if it spans lines. */
export const asLine = (json: string): string =>
  json.includes("\n") || json.includes("\r") ? withoutSpace(json) : json;

/** Checks one entry and returns its line. */
export function parseEntry(json: string, limits: SendingLimits, line = 1, subject = `Entry ${line}`): string {
  if (typeof json !== "string") throw new HaversackError("invalid_entry", `${subject} is not JSON text.`, { line });
  checkLimit(limits, "entryBytes", json.length, subject);
  checkEntries(json, limits, subject, line);
  return asLine(json);
}

export const checkEntryCount = (count: number, limits: SendingLimits): void =>
  checkLimit(limits, "appendEntries", count, "The number of entries in the batch");

/** The text of each element of a valid JSON array of entries. */
export function entriesOfArray(json: string, limits: SendingLimits): string[] {
  const entries: string[] = [];
  for (const { text } of membersOf(json)) checkEntryCount(entries.push(text), limits);
  return entries;
}

/** The entries in a JSON document: an array's elements, or else the document itself. Their text is not normalised. */
export function entriesOfDocument(json: string, limits: SendingLimits): string[] {
  checkEntries(json, limits, "The body", 1, 1);
  const document = json.trim();
  return document.startsWith("[") ? entriesOfArray(document, limits) : [document];
}

/** Given a line that is not an entry, and its text if it is UTF-8, returns the entries to take in its place. */
export type Mend = (fault: HaversackError<"invalid_entry">, text: string | undefined) => string[];

/**
 * The checked entries of JSONL as people save it, in batches: a BOM, CRLF, blank lines and a missing last newline
 * make no difference. Errors name `source` and the line.
 */
export async function* readJsonl(
  content: Content,
  limits: SendingLimits,
  source?: string,
  mend?: Mend,
): AsyncGenerator<string[]> {
  let number = 0;
  const subject = (line: number): string => (source ? `Line ${line} of ${source}` : `Line ${line}`);

  function decode(bytes: Uint8Array): string {
    try {
      return strictDecoder.decode(bytes.subarray(0, bytes.findLastIndex((byte) => byte !== CARRIAGE_RETURN) + 1));
    } catch (cause) {
      const message = `${subject(number)} is not UTF-8; save the file as UTF-8.`;
      throw new HaversackError("invalid_entry", message, { line: number }, { cause });
    }
  }

  function take(bytes: Uint8Array, batch: string[]): void {
    number++;
    let text: string | undefined;
    try {
      text = decode(bytes);
      if (text.trim()) batch.push(parseEntry(text, limits, number, subject(number)));
    } catch (error) {
      if (!mend || !hasCode(error, "invalid_entry")) throw error;
      batch.push(...mend(error, text));
    }
  }

  let open: Uint8Array[] = [];
  let openBytes = 0;
  for await (const piece of piecesOf(content)) {
    let batch: string[] = [];
    let start = 0;
    for (let index = 0; index < piece.length; index++) {
      // Blank lines are passed over here, since making a view of each would take seconds for millions of them.
      if (openBytes === 0 && isSpace(piece[index])) {
        if (piece[index] !== NEWLINE) continue;
        number++;
        start = index + 1;
        continue;
      }
      index = piece.indexOf(NEWLINE, index);
      if (index < 0) break;
      const rest = piece.subarray(start, index);
      take(openBytes ? concat([...open, rest]) : rest, batch);
      open = [];
      openBytes = 0;
      start = index + 1;
      if (batch.length < BATCH_LINES) continue;
      yield batch;
      batch = [];
    }
    if (start < piece.length) open.push(piece.slice(start));
    openBytes += piece.length - start;
    // A BOM and a carriage return are not part of the entry.
    checkLimit(limits, "entryBytes", openBytes - 4, subject(number + 1));
    yield batch;
  }
  const last: string[] = [];
  take(concat(open), last);
  yield last;
}
