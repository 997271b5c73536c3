import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { text } from "node:stream/consumers";
import { HaversackError, hasCode, messageOf } from "../../../contract/errors.ts";
import type { Limits } from "../../../contract/limits.ts";
import { type Mend, parseEntry, readJsonl } from "../../../wire/jsonl.ts";
import { streamFrom } from "../../../wire/streams.ts";
import { isJsonlName } from "../paths.ts";
import type { Placed } from "./find.ts";

export type Batches = AsyncIterable<string[]>;

/** A line that was not JSON. */
export interface Salvaged {
  file: string;
  line?: number;
  action: "dropped" | "repaired";
  cause: string;
}

/** The entries of one log's files. Each reading gives the same, although an agent may still be writing to them. */
export interface Source {
  read(onSalvaged?: (line: Salvaged) => void): Batches;
  /** The latest of the files' times of modification. */
  modifiedAt: number;
}

const STRING_OR_BARE = /"[^"\\]*(?:\\.[^"\\]*)*"?|(NaN|-?Infinity)/gs;

/** The line with Python's bare numbers spelled as our Python client stores them, if that makes it an entry. */
function repaired(line: string, limits: Limits): string[] {
  try {
    const wrapped = line.replace(STRING_OR_BARE, (all, bare) => (bare ? `{  "$float":"${bare}"}` : all));
    return [parseEntry(wrapped, limits)];
  } catch {
    return [];
  }
}

/** A transcript saved as one JSON array would otherwise pass for a torn file, or for a single entry. */
async function refuseArray(file: string): Promise<void> {
  if (!/^\s*\[/.test(await text(createReadStream(file, { end: 16 })))) return;
  const message = `Line 1 of ${file} starts a JSON array, not JSONL. Put each entry on a line, as jq -c '.[]' does.`;
  throw new HaversackError("invalid_entry", message, { line: 1 });
}

async function sidecarEntry(file: string, limits: Limits): Promise<string> {
  const fields = JSON.parse(parseEntry(await readFile(file, "utf8"), limits, 1, file));
  return JSON.stringify({ type: "agent_metadata", ...fields });
}

async function* entriesOf(
  file: string,
  size: number,
  { limits, salvage }: { limits: Limits; salvage?: boolean },
  onSalvaged?: (line: Salvaged) => void,
): AsyncGenerator<string[]> {
  let [kept, dropped] = [0, 0];
  let firstFault: HaversackError<"invalid_entry"> | undefined;
  const mend: Mend = (fault, line) => {
    if (line?.includes("}\r{")) {
      throw new HaversackError("not_text", `The lines of ${file} end in CR alone. Save it with LF or CRLF.`);
    }
    if (!salvage) throw fault;
    const entries = line === undefined ? [] : repaired(line, limits);
    if (!entries.length) [dropped, firstFault] = [dropped + 1, firstFault ?? fault];
    onSalvaged?.({
      file,
      line: fault.fields.line,
      action: entries.length ? "repaired" : "dropped",
      cause: fault.message,
    });
    return entries;
  };
  const content = size ? streamFrom(createReadStream(file, { end: size - 1 })) : "";
  try {
    for await (const batch of readJsonl(content, limits, file, mend)) {
      kept += batch.length;
      yield batch;
    }
  } catch (error) {
    if (!hasCode(error, "invalid_entry")) throw error;
    if (error.fields.line === 1) await refuseArray(file);
    const message = `${messageOf(error).replace(/\.?$/, ".")} --salvage imports the rest, and reports what it drops.`;
    throw new HaversackError("invalid_entry", message, error.fields);
  }
  if (firstFault?.fields.line === 1 || (kept === 1 && !isJsonlName(file))) await refuseArray(file);
  if (firstFault && dropped > kept) {
    const message = `Most of ${file} is not JSONL, so nothing was salvaged. ${firstFault.message}`;
    throw new HaversackError("invalid_entry", message, firstFault.fields);
  }
}

export async function openSource(
  files: readonly Placed[],
  terms: { limits: Limits; salvage?: boolean },
): Promise<Source> {
  const parts: { file: string; size: number; lead: string[] }[] = [];
  let modifiedAt = 0;
  for (const { file, sidecar } of files) {
    const stats = await stat(file);
    if (!stats.isFile()) {
      throw new HaversackError("invalid_request", `${file} is read twice, so it must be a plain file.`);
    }
    // First, so that the stored log stays the beginning of a file that grows.
    parts.push({ file, size: stats.size, lead: sidecar ? [await sidecarEntry(sidecar, terms.limits)] : [] });
    modifiedAt = Math.max(modifiedAt, Math.floor(stats.mtimeMs));
  }
  return {
    modifiedAt,
    async *read(onSalvaged) {
      for (const { file, size, lead } of parts) {
        yield lead;
        yield* entriesOf(file, size, terms, onSalvaged);
      }
    },
  };
}
