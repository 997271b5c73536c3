import type * as z from "zod";
import { HaversackError, hasCode } from "../../src/contract/errors.ts";
import type { Limits } from "../../src/contract/limits.ts";
import { JSONL } from "../../src/wire/headers.ts";
import { memberOf } from "../../src/wire/json-parts.ts";
import {
  checkEntryCount,
  checkNested,
  entriesOfArray,
  entriesOfDocument,
  NEWLINE,
  readJsonl,
} from "../../src/wire/jsonl.ts";
import { decodeBody, mediaTypeOf, parseJson, readBytes, refuseBadJson } from "./body.ts";

async function linesIn(bytes: Uint8Array, limits: Limits): Promise<string[]> {
  const lines: string[] = [];
  for await (const batch of readJsonl(bytes, limits)) checkEntryCount(lines.push(...batch), limits);
  return lines;
}

/** The entries of an append, as text: a JSON document if it is sent as one, and otherwise JSONL, whatever its type. */
export async function readEntries(request: Request, limits: Limits): Promise<string[]> {
  const bytes = await readBytes(request, limits, "appendBytes");
  if (mediaTypeOf(request) !== "application/json") return linesIn(bytes, limits);
  try {
    return entriesOfDocument(decodeBody(bytes, "invalid_entry"), limits);
  } catch (error) {
    if (!hasCode(error, "invalid_entry") || !bytes.subarray(0, -1).includes(NEWLINE)) throw error;
    throw new HaversackError(error.code, `${error.message} If it is JSONL, send it as ${JSONL}.`, error.fields);
  }
}

/** A command's JSON as the text of its entries, and the rest. Only the rest is ever built. */
function splitCommand(json: string, limits: Limits): { entries: string[]; rest: string } {
  refuseBadJson(() => checkNested(json || "{}", limits, "The body", 2));
  const member = memberOf(json, "entries");
  if (!member?.text.startsWith("[")) return { entries: [], rest: json };
  const { text, start } = member;
  return { entries: entriesOfArray(text, limits), rest: `${json.slice(0, start)}[]${json.slice(start + text.length)}` };
}

/**
 * A body of options and entries, the entries as text. It is a JSON object, or JSONL with the options on its first
 * line, which keeps even the white space around an entry. `schema` must be strict.
 */
export async function readCommand<T extends { entries?: unknown[] }>(
  request: Request,
  limits: Limits,
  schema: z.ZodType<T>,
): Promise<Omit<T, "entries"> & { entries: string[] }> {
  const bytes = await readBytes(request, limits, "appendBytes");
  const end = (mediaTypeOf(request) === JSONL && bytes.indexOf(NEWLINE) + 1) || bytes.length;
  const { entries, rest } = splitCommand(decodeBody(bytes.subarray(0, end)), limits);
  return { ...parseJson(rest, schema, limits), entries: entries.concat(await linesIn(bytes.subarray(end), limits)) };
}
