import { hasCode } from "../../contract/errors.ts";
import { ANCHOR } from "../../layout/keys.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { requireVersion } from "../commit/log-write.ts";
import { putHead } from "../commit/put-head.ts";
import { type LogFolder, logBusy } from "../folder.ts";
import { blankHead, type Head, isLive } from "../format/head.ts";
import { decodeHead } from "../format/manifest.ts";
import { hasObjects, type Ring, readRing } from "../ring.ts";
import { nextSlot } from "../slots.ts";

/** A damaged log counts as a live one, so that it can be deleted. Its life is a time, and so beyond any earlier one. */
const damagedHead = (time: number): Head => ({ ...blankHead(Math.ceil(time), 0), commit: 0 });

/** The anchor alone, as a ring of one slot. */
export async function readAnchor(folder: LogFolder): Promise<Ring> {
  const anchor = await folder.bucket.get(ANCHOR);
  if (!anchor) return { head: blankHead(0, 0), etags: [] };
  const found = { etags: [anchor.etag], writtenAt: anchor.modifiedAt };
  try {
    return { ...found, head: decodeHead(folder, ANCHOR, await anchor.bytes()) };
  } catch (error) {
    if (!hasCode(error, "damaged")) throw error;
    return { ...found, head: damagedHead(anchor.modifiedAt) };
  }
}

/**
 * Overwrites a log's anchor with a tombstone, after which its other objects may go. Removing the anchor would let a
 * delayed write bring entries back. Returns whether there was a log, and the tombstone's ETag if it is still there.
 * `beforeWrite` may throw to stop it.
 */
export async function writeTombstone(
  folder: LogFolder,
  beforeWrite?: () => Promise<void>,
  ifVersion?: string,
): Promise<{ existed: boolean; etag?: string }> {
  const { clock } = folder.runtime;
  let life: number | undefined;
  let existed = false;
  return retry(clock, async () => {
    let ring = ifVersion === undefined ? await readAnchor(folder) : await readRing(folder);
    const [etag] = ring.etags;
    // A later life began after this delete took effect, whoever wrote the tombstone.
    if (life !== undefined && ring.head.life !== life && isLive(ring.head)) return { existed };
    if (etag === undefined && ifVersion === undefined && (await hasObjects(folder)))
      ring = { ...ring, head: damagedHead(clock.now()) };
    const { head } = ring;
    if (!existed || isLive(head)) requireVersion(head, ifVersion);
    if (!isLive(head)) return { existed, etag };

    await beforeWrite?.();
    // Only as the ring's next commit does a tombstone exclude every other. Commits that change nothing lead up to it.
    // safeguard: delete-in-turn
    const mustWait = ifVersion !== undefined && nextSlot(head) !== 0;
    const next = mustWait ? { ...head, commit: head.commit + 1 } : blankHead(head.life + 1, clock.now());
    const result = await putHead(folder, ring, next);
    if (result.outcome === "won")
      return mustWait ? new TryAgain(logBusy(), "at once") : { existed: true, etag: result.etag };
    // Without a condition, another's tombstone on this life serves as well as this call's own.
    if ((ifVersion === undefined && etag !== undefined) || (!mustWait && result.outcome === "unsure")) {
      existed = true;
      life = etag === undefined ? undefined : head.life;
    }
    return new TryAgain("fault" in result ? result.fault : logBusy());
  });
}
