import CRC32 from "crc-32";
import type { LogFolder } from "../log/folder.ts";
import { entriesIn } from "../log/format/block.ts";
import { idOf, markOf } from "../log/format/entry-ids.ts";
import type { Head } from "../log/format/head.ts";
import { isChunk, type Piece, readSpans, type Sequence, spansOf } from "../log/format/sequence.ts";

/** A way to name lines, such as by one of their fields. */
export interface LineKeys {
  /** Tells this way from others in the cache. */
  name: string;
  keyOf(line: string): string | undefined;
}

export interface FoundLine {
  key: string;
  line: string;
  position: number;
  piece: Piece;
}

const fingerprintOf = (key: string): number => CRC32.str(key);

/**
 * Visits, in order, the lines whose keys are wanted. Of each chunk that it reads it remembers four bytes for each key,
 * so that the next lookup reads only the chunks that may hold a wanted one.
 */
export async function lookUp(
  log: LogFolder,
  sequence: Sequence,
  { name, keyOf }: LineKeys,
  wanted: ReadonlySet<string>,
  visit: (found: FoundLine) => void,
): Promise<void> {
  const all = spansOf(sequence);
  if (wanted.size === 0 || all.length === 0) return;
  const indexes = log.runtime.cache.section<Int32Array>(`keys ${JSON.stringify(name)}`, { isIndex: true });
  const sought = new Set(Array.from(wanted, fingerprintOf));

  function remember(piece: Piece, fingerprints: Int32Array): void {
    if (isChunk(piece)) indexes.set(log.bucket.identity + piece.key, fingerprints, fingerprints.byteLength);
  }

  function mayHold(piece: Piece): boolean {
    const fingerprints = isChunk(piece) && indexes.get(log.bucket.identity + piece.key);
    if (!fingerprints) return true;
    // A chunk never changes, so what is known of it stays fresh.
    remember(piece, fingerprints);
    return fingerprints.some((fingerprint) => sought.has(fingerprint));
  }

  const spans = all.filter(({ piece }) => mayHold(piece));
  const pieces = spans.map(({ piece }) => piece).values();
  for await (const block of readSpans(log, spans)) {
    const piece = pieces.next().value as Piece;
    const fingerprints: number[] = [];
    for (const [index, line] of entriesIn(block).entries()) {
      const key = keyOf(line);
      if (key === undefined) continue;
      fingerprints.push(fingerprintOf(key));
      if (wanted.has(key)) visit({ key, line, position: block.position + index, piece });
    }
    remember(piece, Int32Array.from(fingerprints));
  }
}

export const byField = (field: string): LineKeys => ({ name: `field ${field}`, keyOf: (line) => idOf(line, field) });

const BY_WHOLE_LINE: LineKeys = { name: "line", keyOf: (line) => line };

/** Those of the ids that a splice has closed, and those that lie in a branch. */
export async function removedAmong(
  log: LogFolder,
  head: Head,
  field: string,
  ids: ReadonlySet<string>,
): Promise<{ closed: Set<string>; kept: Set<string> }> {
  const [closed, kept] = [new Set<string>(), new Set<string>()];
  const idByMark = new Map(Array.from(spansOf(head.closed).length ? ids : [], (id) => [markOf(field, id), id]));
  await Promise.all([
    lookUp(log, head.closed, BY_WHOLE_LINE, new Set(idByMark.keys()), ({ key }) => closed.add(idByMark.get(key) ?? "")),
    lookUp(log, head.kept, byField(field), ids, ({ key }) => kept.add(key)),
  ]);
  return { closed, kept };
}

/** What comparing one entry with a log takes beside its text: its key, and its place in several maps. */
const BYTES_PER_COMPARED_ENTRY = 400;

/** Runs a comparison of `count` entries once there is memory for it. */
export async function comparing<T>(log: LogFolder, count: number, compare: () => Promise<T>): Promise<T> {
  const release = await log.runtime.hold(BYTES_PER_COMPARED_ENTRY * count);
  return compare().finally(release);
}
