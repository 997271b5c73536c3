import { type Bucket, BucketFault } from "../../bucket/bucket.ts";
import type { Folder } from "../../bucket/scope.ts";
import { intercept } from "../../bucket/wrappers/intercept.ts";
import { DELETE_LANDS_MS } from "../../layout/times.ts";
import type { Lease } from "../deletion/lease.ts";
import { sessionDeleting } from "../record/activate.ts";

/**
 * A step's writes to a fork's target. No condition can stop a late PUT from creating a file that has since been
 * deleted. So, as with a delete, each is sent under the lease, and the lease is kept until none can still land.
 */
export interface LeasedWrites {
  readonly bucket: Bucket;
  /** Refuses further writes, and waits until each that was sent has landed or never will. */
  end(): Promise<void>;
}

export function leasedWrites({ bucket, runtime: { clock } }: Folder, taking: Promise<Lease | undefined>): LeasedWrites {
  const inFlight = new Set<Promise<unknown>>();
  let hasEnded = false;
  let unansweredAt: number | undefined;

  async function write<T>(send: () => Promise<T>): Promise<T> {
    const lease = await taking;
    // safeguard: fork-holds-lease
    await lease?.hold();
    // safeguard: fork-needs-lease
    if (!lease || hasEnded) throw sessionDeleting();
    const sent = send().catch((fault: unknown) => {
      if (fault instanceof BucketFault && fault.kind === "unsure") unansweredAt = clock.now();
      throw fault;
    });
    inFlight.add(sent);
    return sent.finally(() => inFlight.delete(sent));
  }

  return {
    bucket: intercept(bucket, (call, send) => (call.writes ? write(send) : send())),
    async end() {
      hasEnded = true;
      await Promise.allSettled(inFlight);
      // safeguard: fork-outwaits
      if (unansweredAt !== undefined) await clock.sleep(DELETE_LANDS_MS - Math.max(clock.now() - unansweredAt, 0));
    },
  };
}
