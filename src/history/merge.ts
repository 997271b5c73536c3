import { HaversackError } from "../contract/errors.ts";
import type { Commit, MergeOptions } from "../contract/history.ts";
import { identify, type LogEdit } from "../log/commit/log-write.ts";
import type { Replacement } from "../log/commit/rewrite.ts";
import { writeToLog } from "../log/commit/write.ts";
import type { NamedLog } from "../log/folder.ts";
import { type Block, blockOf, entriesIn, parseBlock } from "../log/format/block.ts";
import { idOf, looksLikeIdField } from "../log/format/entry-ids.ts";
import type { Head } from "../log/format/head.ts";
import { type Piece, pieceSize } from "../log/format/sequence.ts";
import { versionOf } from "../log/format/version.ts";
import { byField, comparing, lookUp, removedAmong } from "./lookup.ts";
import { mergeResent } from "./resent.ts";

interface Incoming {
  line: string;
  id: string | undefined;
}

/** Where an id stands; the last place, if it stands in several. */
interface Stored {
  position: number;
  piece: Piece;
  isSame: boolean;
}

/** Of two entries with one id the first counts, as it would if they came in two merges. */
function firstOfEachId(block: Block, idField: string): Incoming[] {
  const seen = new Set<string>();
  return entriesIn(block)
    .map((line) => ({ line, id: idOf(line, idField) }))
    .filter(({ id }) => id === undefined || (!seen.has(id) && seen.add(id)));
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
  const lines = new Map(incoming.flatMap(({ id, line }) => (id === undefined ? [] : [[id, line]])));
  const ids = new Set(lines.keys());
  const stored = new Map<string, Stored>();
  const [{ closed, kept }] = await Promise.all([
    removedAmong(log, head, idField, ids),
    lookUp(log, head.entries, byField(idField), ids, ({ key, line, position, piece }) => {
      stored.set(key, { position, piece, isSame: line === lines.get(key) });
    }),
  ]);

  const replacements: Replacement[] = [];
  const added: string[] = [];
  const rewritten = new Set<Piece>();
  for (const { line, id } of incoming) {
    const old = id === undefined ? undefined : stored.get(id);
    if (old && (old.isSame || !(current || named.has(id as string)))) continue;
    if (id !== undefined && (closed.has(id) || (!old && kept.has(id)))) {
      if (!named.has(id)) continue;
      const message = `The entry "${id}" was removed or redacted; only a splice can change that.`;
      throw new HaversackError("entry_removed", message, { id });
    }
    if (old) replacements.push({ from: old.position, remove: 1, insert: [blockOf([line])] });
    else added.push(line);
    if (old) rewritten.add(old.piece);
  }
  // The commit loads each chunk that it changes, and makes a new one.
  await log.runtime.hold([...rewritten].reduce((sum, piece) => sum + 2 * pieceSize(piece), 0));
  replacements.sort((a, b) => a.from - b.from);
  if (added.length) replacements.push({ from: head.count, remove: 0, insert: [blockOf(added)] });
  return { replacements, set: newField && incoming.length ? { idFields: [...head.idFields, idField] } : undefined };
}

export async function merge(log: NamedLog, entries: readonly string[], options: MergeOptions = {}): Promise<Commit> {
  if (options.resent !== undefined) return mergeResent(log, entries, options.resent, options);
  const { idField = "id", replace = [] } = options;
  if (!idField || idField.length > 128) throw new HaversackError("invalid_request", "idField has 1 to 128 characters.");
  const block = parseBlock(entries, log.runtime.limits);
  return writeToLog(log, {
    identity: identify(log.runtime.clock, options, ["merge", idField, replace], block),
    plan: (head) => comparing(log, entries.length, () => planMerge(log, head, firstOfEachId(block, idField), options)),
  });
}
