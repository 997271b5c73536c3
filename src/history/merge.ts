import { HaversackError } from "../contract/errors.ts";
import type { Commit, MergeOptions } from "../contract/history.ts";
import { identify, type LogEdit } from "../log/commit/log-write.ts";
import type { Replacement } from "../log/commit/rewrite.ts";
import { writeToLog } from "../log/commit/write.ts";
import type { NamedLog } from "../log/folder.ts";
import { blockOf, entriesIn, parseBlock } from "../log/format/block.ts";
import { idOf, looksLikeIdField, markOf } from "../log/format/entry-ids.ts";
import type { Head } from "../log/format/head.ts";
import { isChunk, loadPiece, type Piece, readAhead, readSpans, spansOf } from "../log/format/sequence.ts";
import { versionOf } from "../log/format/version.ts";

interface Incoming {
  line: string;
  id: string | undefined;
}

interface Stored {
  position: number;
  /** Loaded only for an entry that may be replaced. */
  line?: string;
}

/** A chunk's ids are remembered, so that a transcript resent every turn is not parsed again every turn. */
async function idsIn(log: NamedLog, piece: Piece, field: string): Promise<(string | undefined)[]> {
  const section = log.runtime.cache.section<(string | undefined)[]>(`ids ${JSON.stringify(field)}`);
  const key = isChunk(piece) ? log.bucket.identity + piece.key : undefined;
  const ids = (key && section.get(key)) || entriesIn(await loadPiece(log, piece)).map((line) => idOf(line, field));
  const size = ids.reduce((sum, id) => sum + 32 + 2 * (id?.length ?? 0), 0);
  if (key) section.set(key, ids, size);
  return ids;
}

/** Where each wanted id stands; the last place, if it stands in several. */
async function locate(
  log: NamedLog,
  head: Head,
  field: string,
  wanted: ReadonlySet<string | undefined>,
  replaceable: (id: string) => boolean,
): Promise<Map<string, Stored>> {
  const found = readAhead(spansOf(head.entries), async ({ piece, position }) => {
    const ids = await idsIn(log, piece, field);
    const hits = ids.flatMap((id, index) => (id !== undefined && wanted.has(id) ? [{ id, index }] : []));
    const lines = hits.some(({ id }) => replaceable(id)) ? entriesIn(await loadPiece(log, piece)) : [];
    return hits.map(({ id, index }) => ({
      id,
      position: position + index,
      line: replaceable(id) ? lines[index] : undefined,
    }));
  });
  const stored = new Map<string, Stored>();
  for await (const hits of found) for (const hit of hits) stored.set(hit.id, hit);
  return stored;
}

async function closedMarks(log: NamedLog, head: Head): Promise<Set<string>> {
  const marks = new Set<string>();
  for await (const block of readSpans(log, spansOf(head.closed))) for (const mark of entriesIn(block)) marks.add(mark);
  return marks;
}

async function planMerge(log: NamedLog, head: Head, incoming: Incoming[], options: MergeOptions): Promise<LogEdit> {
  const { idField = "id" } = options;
  const named = new Set(options.replace);
  const current = options.loadedVersion === versionOf(head);
  const newField = !looksLikeIdField(idField) && !head.idFields.includes(idField);
  if (newField && head.generation > 0 && !current) {
    const message = `Entries were changed before "${idField}" was first used as the id, so this merge could undo that. Load the log and pass its version.`;
    throw new HaversackError("precondition_failed", message, { version: versionOf(head) });
  }
  const [stored, closed] = await Promise.all([
    locate(log, head, idField, new Set(incoming.map(({ id }) => id)), (id) => current || named.has(id)),
    closedMarks(log, head),
  ]);

  const replacements: Replacement[] = [];
  const added: string[] = [];
  for (const { line, id } of incoming) {
    const old = id === undefined ? undefined : stored.get(id);
    if (old && (old.line ?? line) === line) continue;
    if (id !== undefined && closed.size > 0 && closed.has(markOf(idField, id))) {
      if (!named.has(id)) continue;
      const message = `The entry "${id}" was removed or redacted; only a splice can change that.`;
      throw new HaversackError("entry_removed", message, { id });
    }
    if (old) replacements.push({ from: old.position, remove: 1, insert: [blockOf([line])] });
    else added.push(line);
  }
  replacements.sort((a, b) => a.from - b.from);
  if (added.length) replacements.push({ from: head.count, remove: 0, insert: [blockOf(added)] });
  return { replacements, set: newField && incoming.length ? { idFields: [...head.idFields, idField] } : undefined };
}

export async function merge(log: NamedLog, entries: readonly string[], options: MergeOptions = {}): Promise<Commit> {
  const { idField = "id", replace = [] } = options;
  if (!idField || idField.length > 128) throw new HaversackError("invalid_request", "idField has 1 to 128 characters.");
  const block = parseBlock(entries, log.runtime.limits);
  // Of two entries with one id the first counts, as it would if they came in two merges.
  const seen = new Set<string>();
  const incoming = entriesIn(block)
    .map((line) => ({ line, id: idOf(line, idField) }))
    .filter(({ id }) => id === undefined || (!seen.has(id) && seen.add(id)));
  return writeToLog(log, {
    identity: identify(log.runtime.clock, options, ["merge", idField, replace], block),
    plan: (head) => planMerge(log, head, incoming, options),
  });
}
