import { hash } from "node:crypto";
import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join, parse } from "node:path";
import { text } from "node:stream/consumers";
import { toBytes } from "../../contract/bytes.ts";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import type { HistoryLog } from "../../contract/history.ts";
import type { Limits } from "../../contract/limits.ts";
import { parseVersion } from "../../log/format/version.ts";
import { joinLines, readJsonl } from "../../wire/jsonl.ts";
import { streamFrom } from "../../wire/streams.ts";
import { type ConnectOptions, connect, limitsInForce } from "../connect.ts";
import { countText, report, showProgress } from "../output.ts";
import { eachOf } from "./each.ts";
import { isJsonlName } from "./paths.ts";

const ATTEMPTS = 5;

interface ImportOptions {
  limits: Limits;
  /** Add the file after a history that is not its beginning. */
  append?: boolean;
  /** Told of each batch of entries that is checked, compared or sent. */
  onEntries(count: number): void;
}

type Batches = AsyncIterable<string[]>;

/** A 128-bit hash and a dot, which keeps a search from matching across two of them. */
const FINGERPRINT_LENGTH = 23;

/** A few characters for each entry, so that histories of any size are compared as two short strings. */
async function fingerprintsOf(batches: Batches, { onEntries }: ImportOptions): Promise<string> {
  let fingerprints = "";
  for await (const batch of batches) {
    fingerprints += batch
      .map((entry) => `${hash("sha256", entry, "base64").slice(0, FINGERPRINT_LENGTH - 1)}.`)
      .join("");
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

/** A transcript saved as one JSON array would otherwise pass for a torn file, or for a single entry. */
async function refuseArray(file: string): Promise<void> {
  if (!/^\s*\[/.test(await text(createReadStream(file, { end: 16 })))) return;
  const message = `Line 1 of ${file} starts a JSON array, not JSONL. Put each entry on a line, as jq -c '.[]' does.`;
  throw new HaversackError("invalid_entry", message, { line: 1 });
}

async function* jsonlAfter(batches: Batches, skip: number, { onEntries }: ImportOptions): AsyncGenerator<Uint8Array> {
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
async function importFile(
  history: HistoryLog<unknown>,
  file: string,
  terms: ImportOptions,
): Promise<{ entries: number; added: number }> {
  const stats = await stat(file);
  if (!stats.isFile())
    throw new HaversackError("invalid_request", `${file} is read twice, so it must be a plain file.`);
  // Only up to its present end, since an agent may still be writing to it.
  const content = (): string | ReadableStream<Uint8Array> =>
    stats.size ? streamFrom(createReadStream(file, { end: stats.size - 1 })) : "";
  const read = (): Batches => readJsonl(content(), terms.limits, file);
  // The whole file is checked before the session is touched.
  const fingerprints = await fingerprintsOf(read(), terms).catch(async (error: unknown) => {
    if (hasCode(error, "invalid_entry") && error.fields.line === 1) await refuseArray(file);
    throw error;
  });
  const entries = fingerprints.length / FINGERPRINT_LENGTH;
  if (entries === 1 && !isJsonlName(file)) await refuseArray(file);

  for (let attempt = 1; ; attempt++) {
    try {
      const { body, version } = await history.export();
      const stored = await fingerprintsOf(readJsonl(body, terms.limits, "the stored history"), terms);
      const skip = countStored(fingerprints, stored, version, terms);
      if (skip < entries) await history.import(streamFrom(jsonlAfter(read(), skip, terms)), { ifVersion: version });
      return { entries, added: entries - skip };
    } catch (error) {
      if (attempt === ATTEMPTS || !hasCode(error, "precondition_failed")) throw error;
    }
  }
}

interface Options extends ConnectOptions {
  session?: string;
  log: string;
  append?: boolean;
}

async function filesIn(source: string, { session }: Options): Promise<string[]> {
  if (!(await stat(source)).isDirectory()) return [source];
  if (session !== undefined) {
    throw new HaversackError("misconfigured", "--session is for one file; in a folder, each file names its session.");
  }
  // Hidden files include the "._chat.jsonl" that macOS leaves beside a copy.
  const names = (await readdir(source)).filter((name) => isJsonlName(name) && !name.startsWith("."));
  if (!names.length) throw new HaversackError("not_found", `${source} holds no .jsonl or .ndjson file.`);
  return names.map((name) => join(source, name));
}

function describe({ session, entries, added }: { session: string; entries: number; added: number }): string {
  const already = added < entries ? `, ${entries - added} there already` : "";
  return `${session}\t${countText(added, "entry", "entries")} added${already}`;
}

export async function importFiles(source: string, options: Options): Promise<void> {
  const files = await filesIn(source, options);
  const user = await connect(options);
  const limits = await limitsInForce();
  const total = { files: 0, entries: 0 };

  function onEntries(count: number): void {
    total.entries += count;
    showProgress(`${total.files} of ${countText(files.length, "file")}, ${total.entries} entries read`);
  }

  await eachOf(files, String, async (file) => {
    const { session = parse(file).name, log, append } = options;
    const result = await importFile(user.session(session).history(log), file, { limits, append, onEntries });
    total.files++;
    report({ file, session, ...result }, options, describe);
  });
}
