import type { CacheSection } from "../bucket/cache.ts";
import { hasCode } from "../contract/errors.ts";
import { ANCHOR, slotKey } from "../layout/keys.ts";
import { damaged, type LogFolder } from "./folder.ts";
import { blankHead, chunksOf, type Head, SEQUENCES } from "./format/head.ts";
import { decodeHead } from "./format/manifest.ts";

const nextSlot = (head: Head): number => (head.commit + 1) % head.slots;

/** The newest head, and the ETag last seen in each slot. */
export interface Ring {
  head: Head;
  etags: readonly (string | undefined)[];
  /** The date of the head's object by the store's clock, if it was read and not written here. */
  writtenAt?: number;
}

const rings = (folder: LogFolder): CacheSection<Ring> => folder.runtime.cache.section("ring");

/** The ring as this instance last saw it. Good for a conditional write, never for an answer. */
export const cachedRing = (folder: LogFolder): Ring | undefined => rings(folder).get(folder.bucket.identity);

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

/** What a slot holds. `head` is absent when the slot is empty or still has the ETag that was known. */
interface SlotState {
  etag: string | undefined;
  head?: Head;
  writtenAt?: number;
}

export async function readSlot(folder: LogFolder, key: string, known: string | undefined): Promise<SlotState> {
  const object = await (known === undefined ? folder.bucket.get(key) : folder.bucket.getIfChanged(key, known));
  if (object === "unchanged") return { etag: known };
  if (!object) return { etag: undefined };
  return { etag: object.etag, head: decodeHead(folder, key, await object.bytes()), writtenAt: object.modifiedAt };
}

async function readSlots(folder: LogFolder, known: Ring | undefined): Promise<Ring> {
  const next = known ? nextSlot(known.head) : 0;
  const [anchor, ahead] = await Promise.all([
    readSlot(folder, ANCHOR, known?.etags[0]),
    known && next !== 0 ? readSlot(folder, slotKey(known.head.incarnation, next), known.etags[next]) : undefined,
  ]);
  // safeguard: warm-read
  if (known && anchor.etag === known.etags[0] && (!ahead || ahead.etag === known.etags[next])) return known;

  const base = anchor.head ?? (anchor.etag === undefined ? undefined : known?.head) ?? blankHead(0, 0);
  const same = known?.head.incarnation === base.incarnation ? known : undefined;
  const slots = await Promise.all(
    Array.from({ length: base.slots }, (_, slot) => {
      if (slot === 0) return anchor;
      if (same && ahead && slot === next) return ahead;
      return readSlot(folder, slotKey(base.incarnation, slot), same?.etags[slot]);
    }),
  );
  // safeguard: highest-commit
  const newer = (best: Head, head: Head | undefined): Head => (head && head.commit > best.commit ? head : best);
  const head = slots.map((found) => found.head).reduce(newer, newer(base, same?.head));
  const writtenAt = slots.find((found) => found.head === head)?.writtenAt;
  return { head, etags: slots.map((found) => found.etag), writtenAt };
}

/** A slot can seem empty once because it was filled meanwhile, and once more because the log is being deleted. */
const READS_OF_A_GAP = 3;

/** The ring as of now: one wave if nothing has changed since it was cached, otherwise the anchor and then the rest. */
export async function readRing(folder: LogFolder): Promise<Ring> {
  const gaps: string[] = [];
  for (let known = cachedRing(folder); ; known = undefined) {
    const since = folder.runtime.clock.now();
    const ring = await readSlots(folder, known);
    const gap = ring.etags.findIndex((etag, slot) => etag === undefined && slot <= ring.head.commit);
    if (gap < 0) {
      rememberRing(folder, ring, since);
      return ring;
    }
    const key = slotKey(ring.head.incarnation, gap);
    gaps.push(key);
    if (gaps.filter((seen) => seen === key).length === READS_OF_A_GAP) throw damaged(folder, key, "is missing");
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
