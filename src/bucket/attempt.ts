import { BucketFault } from "./bucket.ts";

/** How one conditional PUT ended. `lost` and `throttled` did not land; `unsure` may have, or still may. */
export type Attempt =
  { outcome: "won"; etag: string } | { outcome: "lost" } | { outcome: "throttled" | "unsure"; fault: BucketFault };

/** Turns the endings that a compare-and-swap loop goes on from into values. Anything else still throws. */
export async function attempt(put: Promise<{ etag: string } | null>): Promise<Attempt> {
  try {
    const stored = await put;
    return stored ? { outcome: "won", etag: stored.etag } : { outcome: "lost" };
  } catch (fault) {
    if (fault instanceof BucketFault && fault.kind !== "refused") return { outcome: fault.kind, fault };
    throw fault;
  }
}
