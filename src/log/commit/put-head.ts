import { type Attempt, attempt, BucketFault, replacing } from "../../bucket/bucket.ts";
import { messageOf } from "../../contract/errors.ts";
import { ANCHOR } from "../../layout/keys.ts";
import { KEY_INTERVAL_MS } from "../../layout/times.ts";
import { JSONL } from "../../wire/headers.ts";
import { damaged, type LogFolder } from "../folder.ts";
import type { Head } from "../format/head.ts";
import { isLive } from "../format/head.ts";
import { encodeHead } from "../format/manifest.ts";
import { forgetRing, type Ring, rememberRing } from "../ring.ts";
import { keyOfSlot, readSlot } from "../slots.ts";
import { learnDate } from "./retry-age.ts";

/**
 * Waits sooner than write one key twice in a second. Pacing starts with a log's first 429, so a store that turns out
 * not to throttle, such as local R2, runs at full speed.
 */
async function paced(folder: LogFolder, key: string, write: () => Promise<Attempt>): Promise<Attempt> {
  const { cache, clock } = folder.runtime;
  const section = cache.section<Readonly<Record<string, number>>>("pace");
  const writtenAt = folder.bucket.throttlesKeys ? section.get(folder.bucket.identity) : undefined;
  const wait = Math.min((writtenAt?.[key] ?? 0) + KEY_INTERVAL_MS - clock.now(), KEY_INTERVAL_MS);
  if (wait > 0) await clock.sleep(wait);
  const result = await write();
  if (writtenAt || result.outcome === "throttled")
    section.set(folder.bucket.identity, { ...writtenAt, [key]: clock.now() });
  return result;
}

async function stillAnchored(folder: LogFolder, ring: Ring): Promise<boolean | BucketFault> {
  try {
    const anchor = await readSlot(folder, ANCHOR, ring.etags[0]);
    // A delete leaves a tombstone. Without one the log is damaged, and its slots must stay for whoever restores it.
    if (anchor.etag === undefined) throw damaged(folder, ANCHOR, "is missing");
    return anchor.etag === ring.etags[0] || anchor.head?.incarnation === ring.head.incarnation;
  } catch (cause) {
    // safeguard: anchor-unread
    return new BucketFault("unsure", messageOf(cause), cause);
  }
}

/** One attempt to make `head` the commit after `ring`'s. A tombstone goes to the anchor. */
export async function putHead(folder: LogFolder, ring: Ring, head: Head): Promise<Attempt> {
  const { bucket, runtime } = folder;
  const slot = Math.max(head.commit, 0) % head.slots;
  const key = keyOfSlot(head, slot);
  // safeguard: conditional-head
  const mode = replacing(ring.etags[slot]);
  return paced(folder, key, async () => {
    const since = runtime.clock.now();
    // A slot of a deleted log is gone, so a stale write can win there. Only the anchor can tell.
    const [result, anchored] = await Promise.all([
      attempt(bucket.put(key, encodeHead(head), mode, { contentType: JSONL })),
      // safeguard: anchor-check
      slot === 0 || stillAnchored(folder, ring),
    ]);
    if (result.outcome !== "won") return result;
    if (anchored instanceof BucketFault) return { outcome: "unsure", fault: anchored };
    if (!anchored) {
      // safeguard: stray-slot
      await bucket.delete([key]);
      return { outcome: "lost" };
    }
    const etags = Array.from({ length: head.slots }, (_, index) => (index === slot ? result.etag : ring.etags[index]));
    // Whoever creates the next life must read the tombstone, to learn its date.
    if (isLive(head)) rememberRing(folder, { head, etags }, since);
    else forgetRing(folder);
    learnDate(folder, head);
    return result;
  });
}
