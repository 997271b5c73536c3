import { hash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { text } from "node:stream/consumers";
import { toBytes } from "../contract/bytes.ts";
import { HaversackError, hasCode } from "../contract/errors.ts";
import type { HistoryLog } from "../contract/history.ts";
import type { Limits } from "../contract/limits.ts";
import { parseVersion } from "../log/format/version.ts";
import { joinLines, readJsonl } from "../wire/jsonl.ts";
import { streamFrom } from "../wire/streams.ts";

const ATTEMPTS = 5;

export interface ImportTerms {
  limits: Limits;
  /** Add the file after a history that is not its beginning. */
  append?: boolean;
  /** Told of each batch of entries that is checked, compared or sent. */
  onEntries(count: number): void;
}

type Batches = AsyncIterable<string[]>;

export const isJsonlName = (name: string): boolean => /\.(jsonl|ndjson)$/i.test(name);

/** A 128-bit hash and a dot, which keeps a search from matching across two of them. */
const PRINT_LENGTH = 23;

/** A few characters for each entry, so that histories of any size are compared as two short strings. */
async function printsOf(batches: Batches, { onEntries }: ImportTerms): Promise<string> {
  let prints = "";
  for await (const batch of batches) {
    prints += batch.map((entry) => `${hash("sha256", entry, "base64").slice(0, PRINT_LENGTH - 1)}.`).join("");
    onEntries(batch.length);
  }
  return prints;
}

/** How many of the file's entries are stored already. Throws where adding the others might not be what was meant. */
function countStored(file: string, stored: string, version: string, { append }: ImportTerms): number {
  if (stored.includes(file)) return file.length / PRINT_LENGTH;
  const isBeginning = file.startsWith(stored);
  if (isBeginning && (append || parseVersion(version).generation === 0)) return stored.length / PRINT_LENGTH;
  if (append) return 0;
  let same = 0;
  while (same < file.length && file[same] === stored[same]) same++;
  const fault = isBeginning
    ? "Entries were removed from the session's history, and this could bring them back"
    : `The session's history differs from this file at entry ${Math.floor(same / PRINT_LENGTH) + 1}`;
  const advice = "Choose another --session, or add the file with --append";
  throw new HaversackError("history_changed", `${fault}. Nothing was imported. ${advice}.`);
}

/** A transcript saved as one JSON array would otherwise pass for a torn file, or for a single entry. */
async function refuseArray(file: string): Promise<void> {
  if (!/^\s*\[/.test(await text(createReadStream(file, { end: 16 })))) return;
  const message = `Line 1 of ${file} starts a JSON array, not JSONL. Put each entry on a line, as jq -c '.[]' does.`;
  throw new HaversackError("invalid_entry", message, { line: 1 });
}

async function* jsonlAfter(batches: Batches, skip: number, { onEntries }: ImportTerms): AsyncGenerator<Uint8Array> {
  for await (const batch of batches) {
    yield toBytes(joinLines(batch.slice(skip)));
    skip = Math.max(0, skip - batch.length);
    onEntries(batch.length);
  }
}

/**
 * Adds what the history lacks of a JSONL file, in one commit. The history's own content decides, and not a key that
 * would be forgotten, so a repeat adds nothing however late it comes.
 */
export async function importFile(
  history: HistoryLog<unknown>,
  file: string,
  terms: ImportTerms,
): Promise<{ entries: number; added: number }> {
  const stats = await stat(file);
  if (!stats.isFile())
    throw new HaversackError("invalid_request", `${file} is read twice, so it must be a plain file.`);
  // Only up to its present end, since an agent may still be writing to it.
  const content = (): string | ReadableStream<Uint8Array> =>
    stats.size ? streamFrom(createReadStream(file, { end: stats.size - 1 })) : "";
  const read = (): Batches => readJsonl(content(), terms.limits, file);
  // The whole file is checked before the session is touched.
  const prints = await printsOf(read(), terms).catch(async (error: unknown) => {
    if (hasCode(error, "invalid_entry") && error.fields.line === 1) await refuseArray(file);
    throw error;
  });
  const entries = prints.length / PRINT_LENGTH;
  if (entries === 1 && !isJsonlName(file)) await refuseArray(file);

  for (let attempt = 1; ; attempt++) {
    try {
      const { body, version } = await history.export();
      const stored = await printsOf(readJsonl(body, terms.limits, "the stored history"), terms);
      const skip = countStored(prints, stored, version, terms);
      if (skip < entries) await history.import(streamFrom(jsonlAfter(read(), skip, terms)), { ifVersion: version });
      return { entries, added: entries - skip };
    } catch (error) {
      if (attempt === ATTEMPTS || !hasCode(error, "precondition_failed")) throw error;
    }
  }
}
