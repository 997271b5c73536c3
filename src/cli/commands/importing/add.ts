import { hash } from "node:crypto";
import { toBytes } from "../../../contract/bytes.ts";
import { HaversackError, hasCode } from "../../../contract/errors.ts";
import type { HistoryLog } from "../../../contract/history.ts";
import type { Limits } from "../../../contract/limits.ts";
import { parseVersion } from "../../../log/format/version.ts";
import { joinLines, readJsonl } from "../../../wire/jsonl.ts";
import { streamFrom } from "../../../wire/streams.ts";
import type { Batches, Salvaged, Source } from "./entries.ts";
import { type Imported, SpanFinder } from "./times.ts";

const ATTEMPTS = 5;

export interface ImportOptions {
  limits: Limits;
  /** Add the file after a history that is not its beginning. */
  append?: boolean;
  /** Told of each batch of entries that is checked, compared or sent. */
  onEntries(count: number): void;
}

/** A 128-bit hash and a dot, which keeps a search from matching across two of them. */
const FINGERPRINT_LENGTH = 23;

/** A few characters for each entry, so that histories of any size are compared as two short strings. */
async function fingerprintsOf(batches: Batches, { onEntries }: ImportOptions, times?: SpanFinder): Promise<string> {
  let fingerprints = "";
  for await (const batch of batches) {
    fingerprints += batch
      .map((entry) => `${hash("sha256", entry, "base64").slice(0, FINGERPRINT_LENGTH - 1)}.`)
      .join("");
    times?.add(batch);
    onEntries(batch.length);
  }
  return fingerprints;
}

/** How many of the file's entries are stored already. Throws where adding the others might not be what was meant. */
function countStored(file: string, stored: string, version: string, { append }: ImportOptions): number {
  if (stored.includes(file)) return file.length / FINGERPRINT_LENGTH;
  const isBeginning = file.startsWith(stored);
  if (isBeginning && (append || parseVersion(version).generation === 0)) return stored.length / FINGERPRINT_LENGTH;
  if (append) return 0;
  let same = 0;
  while (same < file.length && file[same] === stored[same]) same++;
  const fault = isBeginning
    ? "Entries were removed from the session's history, and this could bring them back"
    : `The session's history differs from this file at entry ${Math.floor(same / FINGERPRINT_LENGTH) + 1}`;
  const advice = "Choose another --session, or add the file with --append";
  throw new HaversackError("history_changed", `${fault}. Nothing was imported. ${advice}.`);
}

async function* jsonlAfter(batches: Batches, skip: number, { onEntries }: ImportOptions): AsyncGenerator<Uint8Array> {
  for await (const batch of batches) {
    yield toBytes(joinLines(batch.slice(skip)));
    skip = Math.max(0, skip - batch.length);
    onEntries(batch.length);
  }
}

/**
 * Adds what the history lacks of a source, in one commit. The history's own content decides, and not a key that
 * would be forgotten, so a repeat adds nothing however late it comes.
 */
export async function addMissing(
  history: HistoryLog<unknown>,
  source: Source,
  terms: ImportOptions,
): Promise<Omit<Imported, "log"> & { salvaged: Salvaged[] }> {
  const [times, salvaged] = [new SpanFinder(), [] as Salvaged[]];
  // The whole source is checked before the session is touched.
  const fingerprints = await fingerprintsOf(
    source.read((line) => salvaged.push(line)),
    terms,
    times,
  );
  const entries = fingerprints.length / FINGERPRINT_LENGTH;

  for (let attempt = 1; ; attempt++) {
    try {
      const found = await history.export();
      const stored = await fingerprintsOf(readJsonl(found.body, terms.limits, "the stored history"), terms);
      const skip = countStored(fingerprints, stored, found.version, terms);
      const { version, count } =
        skip < entries
          ? await history.import(streamFrom(jsonlAfter(source.read(), skip, terms)), { ifVersion: found.version })
          : found;
      const isExact = count === entries;
      return { ...times.span(source.modifiedAt), entries, added: entries - skip, salvaged, version, isExact };
    } catch (error) {
      if (attempt === ATTEMPTS || !hasCode(error, "precondition_failed")) throw error;
    }
  }
}
