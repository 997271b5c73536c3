import type * as z from "zod";
import { HaversackError, hasCode } from "../../src/contract/errors.ts";
import type { Limits } from "../../src/contract/limits.ts";
import { JSONL } from "../../src/wire/headers.ts";
import { entriesOfDocument, membersOf, NEWLINE, readJsonl } from "../../src/wire/jsonl.ts";
import { decodeBody, mediaTypeOf, parseJson, readBytes } from "./body.ts";

async function linesIn(bytes: Uint8Array, limits: Limits): Promise<string[]> {
  let lines: string[] = [];
  for await (const batch of readJsonl(bytes, limits)) lines = lines.concat(batch);
  return lines;
}

/** The entries of an append, as text: a JSON document if it is sent as one, and otherwise JSONL, whatever its type. */
export async function readEntries(request: Request, limits: Limits): Promise<string[]> {
  const bytes = await readBytes(request, limits, "appendBytes");
  if (mediaTypeOf(request) !== "application/json") return linesIn(bytes, limits);
  try {
    return entriesOfDocument(decodeBody(bytes, "invalid_entry"));
  } catch (error) {
    if (!hasCode(error, "invalid_entry") || !bytes.subarray(0, -1).includes(NEWLINE)) throw error;
    throw new HaversackError(error.code, `${error.message} If it is JSONL, send it as ${JSONL}.`, error.fields);
  }
}

/** The source text of the `entries` in a valid JSON object. Of two such keys the last counts, as in `JSON.parse`. */
function entriesMember(json: string): string[] {
  const member = membersOf(json).findLast((pair) => JSON.parse(pair.slice(0, pair.indexOf(":"))) === "entries");
  return member ? membersOf(member.slice(member.indexOf(":") + 1)) : [];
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
  const json = decodeBody(bytes.subarray(0, end));
  const options = parseJson(json, schema);
  return { ...options, entries: entriesMember(json).concat(await linesIn(bytes.subarray(end), limits)) };
}
