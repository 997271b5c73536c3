import { bytesToHex } from "@noble/hashes/utils.js";
import { CREATE } from "../bucket/bucket.ts";
import { listPages } from "../bucket/listing.ts";
import { toBytes } from "../contract/bytes.ts";
import { HaversackError } from "../contract/errors.ts";
import { type Chunk, chunkAt, stagedPrefix } from "../layout/keys.ts";
import { removeOrphans } from "../log/cleanup/orphans.ts";
import { readAnchor } from "../log/cleanup/tombstone.ts";
import { successor } from "../log/commit/attempt.ts";
import { putHead } from "../log/commit/put-head.ts";
import { type LogFolder, logBusy } from "../log/folder.ts";
import { checksum, shortHash } from "../log/format/digest.ts";
import { blankHead, chunkKeysOf, type Head, isLive } from "../log/format/head.ts";
import { isChunk, loadPiece, type Piece, pieceSize, readAhead, spanOf } from "../log/format/sequence.ts";
import { continues, isEmptyVersion, parseVersion, versionOf } from "../log/format/version.ts";
import { type Ring, readRing } from "../log/ring.ts";
import { JSONL } from "../wire/headers.ts";
import { retry, TryAgain } from "../wire/retry.ts";
import { copiedHead } from "./copied-head.ts";
import { withHead } from "./read.ts";

const STEP_BYTES = 16 * 1024 * 1024;
const STEP_CALLS = 30;

/** What a step spends beside a read and a write of each chunk. */
const FIXED_CALLS = 14;

/** Where a copy stands, and how much it may do. */
export interface CopyStep {
  /** How many entries to copy; all by default. */
  count?: number;
  /** What the step before returned. */
  after?: string;
  calls?: number;
}

/** The name depends only on the piece, so a later step knows its own work. Any commit may add a staged chunk. */
function twinOf(piece: Piece, incarnation: string, index: number): Chunk {
  const sum = isChunk(piece) ? piece.checksum : checksum(piece.bytes);
  const nonce = bytesToHex(toBytes(isChunk(piece) ? shortHash([piece.name]) : shortHash([index], piece.bytes)));
  const facts = { generation: 0, commit: undefined, count: piece.count, size: pieceSize(piece), checksum: sum };
  return chunkAt(incarnation, facts, nonce.slice(0, 20));
}

/** Nobody else writes the target, so only a store's limit on one key is waited out. */
function commit(to: LogFolder, ring: Ring, head: Head): Promise<Ring> {
  return retry(to.runtime.clock, async () => {
    const result = await putHead(to, ring, head);
    if (result.outcome === "won") return { head, etags: [result.etag] };
    if (result.outcome === "throttled") return new TryAgain(result.fault);
    throw "fault" in result ? result.fault : logBusy();
  });
}

async function stagedKeys(to: LogFolder, incarnation: string): Promise<Set<string>> {
  const keys = new Set<string>();
  for await (const { objects } of listPages(to.bucket, { prefix: stagedPrefix(incarnation, 0) }))
    for (const { key } of objects) keys.add(key);
  return keys;
}

/** The first head of a life that replaces whatever the target holds. */
function replacement(to: LogFolder, name: string, ring: Ring): Head {
  const blank = isLive(ring.head) ? { etags: ring.etags, head: blankHead(ring.head.life + 1, 0) } : ring;
  return successor({ ...to, name }, blank);
}

/**
 * One step of copying a log over another, which reads as empty until the last. It may be repeated, and passes no fence.
 * Returns the next step's `after`, if more is left. The copy is the source as of one commit, read in the last step.
 */
export async function copyLog(from: LogFolder, to: LogFolder, step: CopyStep = {}): Promise<string | undefined> {
  const { count, after, calls = STEP_CALLS } = step;
  const [begun, version] = after ? after.split(" ") : [];
  let target: Promise<Ring> | undefined = begun ? readRing(to) : readAnchor(to);
  target.catch(() => {});
  return withHead(from, async (source) => {
    const found = await (target ?? readRing(to));
    target = undefined;
    if (begun && found.head.incarnation === begun && found.head.commit > 0) return undefined;
    const isCut = version !== undefined && !continues(source, parseVersion(version));
    if (isCut || (count ?? 0) > source.count || (begun && found.head.incarnation !== begun)) throw new CopyBroken();
    if (isEmptyVersion(source) && Object.keys(source.values).length === 0) return undefined;

    const first = begun ? found.head : replacement(to, source.name, found);
    const twins = new Map<string, { piece: Piece; chunk: Chunk }>();
    const content = await copiedHead(from, source, count, (piece) => {
      const chunk = twinOf(piece, first.incarnation, isChunk(piece) ? 0 : twins.size);
      twins.set(chunk.key, { piece, chunk });
      return chunk;
    });
    const stored = begun ? await stagedKeys(to, begun) : new Set<string>();
    const missing = [...twins.values()].filter(({ chunk }) => !stored.has(chunk.key));
    let bytes = 0;
    const batch = missing.slice(0, Math.max((calls - FIXED_CALLS) >> 1, 1)).filter(({ chunk }, index) => {
      bytes += chunk.size;
      return index === 0 || bytes <= STEP_BYTES;
    });

    // Nothing may be written under an incarnation before its anchor exists.
    const anchored = begun || twins.size === 0 ? Promise.resolve(found) : commit(to, found, first);
    anchored.catch(() => {});
    const chunkOf = new Map(batch.map(({ piece, chunk }) => [piece, chunk]));
    const writes = readAhead([...chunkOf.keys()].map(spanOf), async ({ piece }) => {
      const [block] = await Promise.all([loadPiece(from, piece), anchored]);
      await to.bucket.put(chunkOf.get(piece)?.key ?? "", block.bytes, CREATE, { contentType: JSONL });
    });
    for await (const _ of writes);
    if (batch.length < missing.length) return `${first.incarnation} ${versionOf(source)}`;

    const head = { ...first, ...content, commit: begun || twins.size ? 1 : 0 };
    await commit(to, await anchored, head);
    const unused = [...stored].filter((key) => !chunkKeysOf(head).has(key));
    if (unused.length) await to.bucket.delete(unused);
    if (head.life > 0 && (begun || isLive(found.head))) await removeOrphans(to);
    return undefined;
  }).catch((error: unknown) => {
    if (!(error instanceof CopyBroken)) throw error;
    throw new HaversackError("history_changed", "The log was spliced or deleted while it was copied. Start again.");
  });
}

/** A read would start again on `history_changed`. A copy cannot. */
class CopyBroken extends Error {}
