import type { Content } from "../contract/bytes.ts";
import { HaversackError, messageOf } from "../contract/errors.ts";
import { checkLimit, type Limits } from "../contract/limits.ts";
import { concat, piecesOf } from "./streams.ts";

export const NEWLINE = 10;

const strictDecoder = new TextDecoder("utf-8", { fatal: true });

/** Joins entries into JSONL, each line ending in `\n`. */
export const joinLines = (lines: readonly string[]): string => (lines.length ? `${lines.join("\n")}\n` : "");

/** Splits JSONL whose every line ends in `\n`. */
export const splitLines = (jsonl: string): string[] => jsonl.split("\n").slice(0, -1);

/** Calls `visit` for each character outside the strings of valid JSON, with the nesting depth around it. */
function walk(json: string, visit: (character: string, index: number, depth: number) => void): void {
  let depth = 0;
  for (let index = 0; index < json.length; index++) {
    const character = json.charAt(index);
    if (character === '"') {
      for (index++; index < json.length && json[index] !== '"'; index++) if (json[index] === "\\") index++;
      continue;
    }
    if (character === "]" || character === "}") depth--;
    visit(character, index, depth);
    if (character === "[" || character === "{") depth++;
  }
}

function depthOf(json: string): number {
  let deepest = 0;
  walk(json, (character, _, depth) => {
    if (character === "[" || character === "{") deepest = Math.max(deepest, depth + 1);
  });
  return deepest;
}

function withoutSpace(json: string): string {
  let kept = "";
  let start = 0;
  walk(json, (character, index) => {
    if (character > " ") return;
    kept += json.slice(start, index);
    start = index + 1;
  });
  return kept + json.slice(start);
}

function checkSyntax(json: string, subject: string, line: number): void {
  try {
    JSON.parse(json);
    if (!json.isWellFormed()) throw new Error("it holds half of a surrogate pair");
  } catch (cause) {
    const message = `${subject} is not valid JSON: ${messageOf(cause).toWellFormed()}`;
    throw new HaversackError("invalid_entry", message, { line }, { cause });
  }
}

/** Checks one entry and returns the line to store: the same text, less the white space if it spans lines. */
export function parseEntry(json: string, limits: Limits, line = 1, subject = `Entry ${line}`): string {
  if (typeof json !== "string") throw new HaversackError("invalid_entry", `${subject} is not JSON text.`, { line });
  checkLimit(limits, "entryBytes", json.length, subject);
  // Few entries have enough brackets to be too deep, and counting them is far cheaper than walking.
  const mayBeDeep =
    json.split("{", limits.jsonDepth).length + json.split("[", limits.jsonDepth).length > limits.jsonDepth;
  if (mayBeDeep) checkLimit(limits, "jsonDepth", depthOf(json), `The nesting of ${subject.toLowerCase()}`);
  checkSyntax(json, subject, line);
  return json.includes("\n") || json.includes("\r") ? withoutSpace(json) : json;
}

/** The entries in a JSON document: an array's elements, or else the document itself. Their text is not normalised. */
export function entriesOfDocument(json: string): string[] {
  checkSyntax(json, "The body", 1);
  const document = json.trim();
  return document.startsWith("[") ? membersOf(document) : [document];
}

/** The text of each element of a valid JSON array, or of each `"key": value` pair of an object. */
export function membersOf(json: string): string[] {
  const members: string[] = [];
  let start = 0;
  walk(json, (character, index, depth) => {
    if (depth > 1 || (depth === 1 && character !== ",")) return;
    const member = json.slice(start, index).trim();
    if (member) members.push(member);
    start = index + 1;
  });
  return members;
}

/**
 * The checked entries of JSONL as people save it, in batches: a BOM, CRLF, blank lines and a missing last newline
 * make no difference. Errors name `source` and the line.
 */
export async function* readJsonl(content: Content, limits: Limits, source?: string): AsyncGenerator<string[]> {
  let number = 0;
  const subject = (line: number): string => (source ? `Line ${line} of ${source}` : `Line ${line}`);

  function take(bytes: Uint8Array, batch: string[]): void {
    number++;
    let text: string;
    try {
      text = strictDecoder.decode(bytes).replace(/\r+$/, "");
    } catch (cause) {
      const message = `${subject(number)} is not UTF-8; save the file as UTF-8.`;
      throw new HaversackError("invalid_entry", message, { line: number }, { cause });
    }
    if (text.trim()) batch.push(parseEntry(text, limits, number, subject(number)));
  }

  let open: Uint8Array[] = [];
  let openBytes = 0;
  for await (const piece of piecesOf(content)) {
    const batch: string[] = [];
    let start = 0;
    for (let end = piece.indexOf(NEWLINE); end >= 0; end = piece.indexOf(NEWLINE, start)) {
      const rest = piece.subarray(start, end);
      take(openBytes ? concat([...open, rest]) : rest, batch);
      open = [];
      openBytes = 0;
      start = end + 1;
    }
    open.push(piece.slice(start));
    openBytes += piece.length - start;
    // A BOM and a carriage return are not part of the entry.
    checkLimit(limits, "entryBytes", openBytes - 4, subject(number + 1));
    yield batch;
  }
  const last: string[] = [];
  take(concat(open), last);
  yield last;
}
