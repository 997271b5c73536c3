import { toBytes } from "../contract/bytes.ts";
import { PROBES } from "../layout/keys.ts";
import { KEY_INTERVAL_MS, RETRY_MS } from "../layout/times.ts";
import { type Clock, systemClock } from "../wire/clock.ts";
import { retry, TryAgain } from "../wire/retry.ts";
import { type Bucket, BucketFault, CREATE, OVERWRITE, replacing, type WriteMode } from "./bucket.ts";
import { withRetry } from "./wrappers/retry.ts";

export type ProbeResult = { safe: true } | { safe: false; reason: string };

interface Trial {
  /** Whether the key holds an object beforehand. */
  occupied: boolean;
  mode(etag: string | undefined): WriteMode;
  lands: boolean;
  otherwise: string;
}

/** A 409 looks like a failed condition, and a resent PUT can cause one, so a single refusal condemns no store. */
const MAX_REFUSALS = 8;

const TRIALS: readonly Trial[] = [
  { occupied: true, mode: () => CREATE, lands: false, otherwise: "it ignores If-None-Match and overwrote an object" },
  {
    occupied: true,
    mode: () => replacing("0".repeat(32)),
    lands: false,
    otherwise: "it ignores If-Match and overwrote an object that had another ETag",
  },
  { occupied: true, mode: replacing, lands: true, otherwise: "it failed an If-Match write that had the right ETag" },
  { occupied: false, mode: () => CREATE, lands: true, otherwise: "it failed an If-None-Match write to a free key" },
];

/** What is wrong with the store, if this trial shows anything. */
async function runTrial(bucket: Bucket, clock: Clock, key: string, trial: Trial): Promise<string | undefined> {
  const before = trial.occupied ? await bucket.put(key, toBytes("before"), OVERWRITE) : null;
  async function tryWrite(): Promise<string | undefined | TryAgain> {
    try {
      let stored: object | null = null;
      for (let left = trial.lands ? MAX_REFUSALS : 1; left > 0 && !stored; left--) {
        stored = await bucket.put(key, toBytes("after"), trial.mode(before?.etag));
      }
      return (stored !== null) === trial.lands ? undefined : trial.otherwise;
    } catch (fault) {
      if (!(fault instanceof BucketFault)) throw fault;
      // Only where a plain write has just worked is a refusal about the condition, not about permissions.
      if (fault.kind === "refused" && before) return `it rejects conditional writes (${fault.message})`;
      if (fault.kind !== "throttled") throw fault;
      return new TryAgain(fault, KEY_INTERVAL_MS);
    }
  }
  return retry(clock, tryWrite, RETRY_MS);
}

async function runTrials(bucket: Bucket, clock: Clock): Promise<ProbeResult> {
  const run = clock.nonce();
  const keyOf = (_: Trial, number: number): string => `${PROBES}${run}-${number}`;
  const results = await Promise.allSettled(
    TRIALS.map((trial, number) => runTrial(bucket, clock, keyOf(trial, number), trial)),
  );
  // The probe result stands even if the scratch objects cannot be removed.
  await bucket.delete(TRIALS.map(keyOf)).catch(() => {});
  for (const result of results) {
    if (result.status === "fulfilled" && result.value) return { safe: false, reason: result.value };
  }
  for (const result of results) if (result.status === "rejected") throw result.reason;
  return { safe: true };
}

/**
 * Finds out, on a few scratch objects, whether a store honours conditional writes. Each trial has a key of its own,
 * so a store that throttles keys costs one wait. A store that is down gives no probe result: that throws.
 */
export async function probe(store: Bucket, clock: Clock = systemClock): Promise<ProbeResult> {
  // A write whose answer was lost proves nothing, so the trials start again on new keys.
  function startAgain(fault: unknown): TryAgain {
    if (fault instanceof BucketFault && fault.kind === "unsure") return new TryAgain(fault);
    throw fault;
  }
  return retry(clock, () => runTrials(withRetry(store, clock), clock).catch(startAgain), RETRY_MS);
}
