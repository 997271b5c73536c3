import { RETRY_MS } from "../../layout/times.ts";
import { type Clock, systemClock } from "../../wire/clock.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { type Abilities, type Bucket, BucketFault } from "../bucket.ts";
import { withRetry } from "../wrappers/retry.ts";
import { tryExtras } from "./extras.ts";
import { tryConditions, tryListing } from "./requirements.ts";
import { Scratch } from "./scratch.ts";

/** `unsettled` means that the store failed during a trial, and so may have more abilities than were seen. */
export type ProbeResult = { safe: true; abilities: Abilities; unsettled?: true } | { safe: false; reason: string };

async function runTrials(scratch: Scratch): Promise<ProbeResult> {
  try {
    const unconditional = await tryConditions(scratch);
    if (unconditional) return { safe: false, reason: unconditional };
    const extras = await tryExtras(scratch);
    const reason = await tryListing(scratch);
    return reason ? { safe: false, reason } : { safe: true, ...extras };
  } finally {
    await scratch.remove();
  }
}

/**
 * Finds out, on a few scratch objects, whether a store honours conditional writes and lists in order, and what else it
 * can do. A store that is down gives no probe result: that throws.
 */
export async function probe(store: Bucket, clock: Clock = systemClock): Promise<ProbeResult> {
  // A write whose answer was lost proves nothing, so the trials start again on new keys.
  function startAgain(fault: unknown): TryAgain {
    if (fault instanceof BucketFault && fault.kind === "unsure") return new TryAgain(fault);
    throw fault;
  }
  return retry(clock, () => runTrials(new Scratch(withRetry(store, clock), clock)).catch(startAgain), RETRY_MS);
}
