import type { CacheSection } from "../bucket/cache.ts";
import { hasCode } from "../contract/errors.ts";
import { ANCHOR, lifeFolder, slotKey } from "../layout/keys.ts";
import { damaged, type LogFolder } from "./folder.ts";
import { blankHead, chunksOf, type Head, SEQUENCES } from "./format/head.ts";
import type { SlotState } from "./slots.ts";
import { keyOfSlot, nextSlot, readSlot, slotsFor } from "./slots.ts";

/** The newest head, and the ETag last seen in each slot. */
export interface Ring {
  head: Head;
  etags: readonly (string | undefined)[];
  /** The date of the head's object by the store's clock, if it was read and not written here. */
  writtenAt?: number;
  /** Without an anchor: when the log was last seen to have no other objects either. */
  emptyAt?: number;
}

const rings = (folder: LogFolder): CacheSection<Ring> => folder.runtime.cache.section("ring");

/** The ring as this instance last saw it. Good for a conditional write, never for an answer. */
export const cachedRing = (folder: LogFolder): Ring | undefined => rings(folder).get(folder.bucket.identity);

export const forgetRing = (folder: LogFolder): void => rings(folder).delete(folder.bucket.identity);

export function rememberRing(folder: LogFolder, ring: Ring, since: number): void {
  const known = cachedRing(folder)?.head;
  if (known?.incarnation === ring.head.incarnation && known.commit > ring.head.commit) return;
  const { keyed, unkeyed, values } = ring.head;
  const records = keyed.recent.length + unkeyed.recent.length + chunksOf(ring.head).length;
  const sequences = [
    ...SEQUENCES.map((name) => ring.head[name]),
    ...Object.values(values).map(({ content }) => content),
  ];
  const size = sequences.reduce((sum, { tail }) => sum + tail.bytes.length, 256 * records);
  rings(folder).set(folder.bucket.identity, ring, size, since);
}

/** A cold reader asks for the slots of a log's first life beside the anchor. A failure counts only if the slot is used. */
function guessSlots(folder: LogFolder): Map<string, Promise<SlotState>> {
  const keys = Array.from({ length: slotsFor(folder) - 1 }, (_, index) => slotKey(lifeFolder(0), index + 1));
  return new Map(keys.map((key) => [key, readSlot(folder, key, undefined)]));
}

/** The ring, and the first slot that should hold one of its heads and does not. */
async function readSlots(folder: LogFolder, known: Ring | undefined): Promise<{ ring: Ring; gap?: string }> {
  const next = known ? nextSlot(known.head) : 0;
  const anchoring = readSlot(folder, ANCHOR, known?.etags[0]);
  const guessed = known ? undefined : guessSlots(folder);
  const [anchor, ahead] = await Promise.all([
    anchoring,
    known && next !== 0 ? readSlot(folder, keyOfSlot(known.head, next), known.etags[next]) : undefined,
    Promise.allSettled(guessed?.values() ?? []),
  ]);
  // safeguard: warm-read
  if (known && anchor.etag === known.etags[0] && (!ahead || ahead.etag === known.etags[next])) return { ring: known };

  const base = anchor.head ?? (anchor.etag === undefined ? undefined : known?.head) ?? blankHead(0, 0);
  const same = known?.head.incarnation === base.incarnation ? known : undefined;
  const slots = await Promise.all(
    Array.from({ length: base.slots }, (_, slot) => {
      if (slot === 0) return anchor;
      if (same && ahead && slot === next) return ahead;
      const key = keyOfSlot(base, slot);
      return guessed?.get(key) ?? readSlot(folder, key, same?.etags[slot]);
    }),
  );
  // A life's folder can be left over from before the session's tombstones were removed.
  const isForeign = ({ head }: SlotState): boolean => head !== undefined && head.incarnation !== base.incarnation;
  const heads = slots.map((found) => (isForeign(found) ? undefined : found.head));
  // safeguard: highest-commit
  const newer = (best: Head, head: Head | undefined): Head => (head && head.commit > best.commit ? head : best);
  const head = heads.reduce(newer, newer(base, same?.head));
  const gap = slots.findIndex((found, slot) => slot <= head.commit && (found.etag === undefined || isForeign(found)));
  const ring = { head, etags: slots.map(({ etag }) => etag), writtenAt: slots[heads.indexOf(head)]?.writtenAt };
  return { ring, gap: gap < 0 ? undefined : keyOfSlot(head, gap) };
}

/** How long followers wait on a log that was seen to have no objects, before they list it again. */
const EMPTY_TRUST_MS = 10_000;

export const hasObjects = async (folder: LogFolder): Promise<boolean> =>
  (await folder.bucket.list({ prefix: "", limit: 1 })).objects.length > 0;

/** The listings that were made beside the reads of rings. */
const listings = new WeakMap<Ring, Promise<boolean>>();

/** A log that is likely to be missing is listed beside its anchor, unless the whole session is likely to be. */
function listsBeside(folder: LogFolder, known: Ring | undefined): boolean {
  const isLikelyMissing = known ? known.etags[0] === undefined : folder.fence.isNew();
  return isLikelyMissing && folder.view?.missingAt() === undefined;
}

/**
 * Nothing is written before a log's anchor, and the anchor goes last. So other objects without one are damage. `since` is
 * when the read began: only what was seen after that counts.
 */
export async function lacksAnchor(folder: LogFolder, ring: Ring, since: number): Promise<boolean> {
  if (ring.etags[0] !== undefined) return false;
  await folder.prepared;
  const missingAt = folder.view?.missingAt();
  const isJustSeen = missingAt !== undefined && (folder.prepared !== undefined || missingAt >= since);
  const hasNoSession = isJustSeen && cachedRing(folder)?.etags[0] === undefined;
  if (!hasNoSession && (await (listings.get(ring) ?? hasObjects(folder)))) return true;
  rememberRing(folder, { ...ring, emptyAt: since }, since);
  return false;
}

/** A slot can seem empty once because it was filled meanwhile, and once more because the log is being deleted. */
const READS_OF_A_GAP = 3;

/**
 * The ring as of now: one wave if it is in its first life or unchanged since it was cached, and else two.
 * A caller that passes "unchecked" asks `lacksAnchor` itself. A "poll" may learn of a lost anchor a few seconds late.
 */
export async function readRing(folder: LogFolder, manner?: "unchecked" | "poll"): Promise<Ring> {
  const gaps: string[] = [];
  const began = folder.runtime.clock.now();
  for (let known = cachedRing(folder); ; known = undefined) {
    const since = folder.runtime.clock.now();
    const isTrusted = manner === "poll" && Math.abs(since - (known?.emptyAt ?? Number.NaN)) < EMPTY_TRUST_MS;
    const listing = !isTrusted && gaps.length === 0 && listsBeside(folder, known) ? hasObjects(folder) : undefined;
    const [slots] = await Promise.all([readSlots(folder, known), listing]);
    const [ring, gap] = [{ ...slots.ring }, slots.gap];
    if (listing) listings.set(ring, listing);
    const isChecked = manner !== "unchecked" && !isTrusted;
    const missing = isChecked && (await lacksAnchor(folder, ring, began)) ? ANCHOR : gap;
    if (missing === undefined) {
      if (ring.etags[0] !== undefined) rememberRing(folder, ring, since);
      return ring;
    }
    forgetRing(folder);
    gaps.push(missing);
    if (gaps.filter((seen) => seen === missing).length === READS_OF_A_GAP) throw damaged(folder, missing, "is missing");
  }
}

/** After failing to load a chunk of `head`: the fresh ring if a later commit has dropped that chunk. Otherwise throws. */
export async function ringAfterMiss(folder: LogFolder, head: Head, error: unknown): Promise<Ring> {
  const namesIt = (candidate: Head): boolean =>
    hasCode(error, "damaged") &&
    chunksOf(candidate).some((chunk) => folder.withinSession + chunk.key === error.fields.object);
  // safeguard: missed-chunk
  if (!namesIt(head)) throw error;
  const ring = await readRing(folder);
  if (namesIt(ring.head)) throw error;
  return ring;
}
