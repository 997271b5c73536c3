import { hasCode } from "../../contract/errors.ts";
import { ANCHOR } from "../../layout/keys.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { putHead } from "../commit/put-head.ts";
import { type LogFolder, logBusy } from "../folder.ts";
import { blankHead, type Head, isLive } from "../format/head.ts";
import { decodeHead } from "../format/manifest.ts";

/** A damaged anchor counts as a live log, so that it can be deleted. */
function decodeOrAssume(folder: LogFolder, bytes: Uint8Array, modifiedAt: number): Head {
  try {
    return decodeHead(folder, ANCHOR, bytes);
  } catch (error) {
    if (!hasCode(error, "damaged")) throw error;
    return { ...blankHead(modifiedAt, 0), commit: 0 };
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
): Promise<{ existed: boolean; etag?: string }> {
  const { clock } = folder.runtime;
  let life: number | undefined;
  return retry(clock, async () => {
    const anchor = await folder.bucket.get(ANCHOR);
    if (!anchor) return { existed: life !== undefined };
    const head = decodeOrAssume(folder, await anchor.bytes(), anchor.modifiedAt);
    if (!isLive(head)) return { existed: life !== undefined, etag: anchor.etag };
    // A later life began after this delete took effect, whoever wrote the tombstone.
    if (life !== undefined && head.life !== life) return { existed: true };
    life = head.life;

    await beforeWrite?.();
    const result = await putHead(folder, { head, etags: [anchor.etag] }, blankHead(life + 1, clock.now()));
    if (result.outcome === "won") return { existed: true, etag: result.etag };
    return new TryAgain("fault" in result ? result.fault : logBusy());
  });
}
