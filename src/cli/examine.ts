import { randomBytes, randomUUID } from "node:crypto";
import { type Abilities, type Bucket, CREATE } from "../bucket/bucket.ts";
import { readProbeResult, renewProbeResult } from "../bucket/format.ts";
import { probe } from "../bucket/probe/probe.ts";
import { withRetry } from "../bucket/wrappers/retry.ts";
import { systemClock } from "../wire/clock.ts";
import { concat } from "../wire/streams.ts";
import { faultsOf } from "./store-faults.ts";

const SAMPLES = 9;
const SMALL_BYTES = 1024;
const LARGE_BYTES = 4_000_000;

export interface Speed {
  /** The median call, for an object of 1 KiB. */
  ms: Record<"write" | "read" | "list" | "delete", number>;
  /** For one object of 4 MB. */
  bytesPerSecond: Record<"write" | "read", number>;
}

export type Findings =
  ({ safe: true; abilities: Abilities; faults: string[] } & Speed) | { safe: false; reason: string };

/** A promise that Haversack relies on and that the store has just broken. */
class BrokenGuarantee extends Error {}

async function timed(call: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await call();
  return performance.now() - started;
}

/** Times one object's life, and checks that each step shows in the next at once. */
async function timeObject(bucket: Bucket, key: string, size: number): Promise<Speed["ms"]> {
  const body = concat([randomBytes(size)]);
  const write = await timed(() => bucket.put(key, body, CREATE));
  const read = await timed(async () => {
    const stored = await (await bucket.get(key))?.bytes();
    if (!stored || Buffer.compare(stored, body))
      throw new BrokenGuarantee("an object did not read back as it was written");
  });
  const list = await timed(async () => {
    const { objects } = await bucket.list({ prefix: key });
    if (!objects.some((object) => object.key === key))
      throw new BrokenGuarantee("a new object was missing from a listing");
  });
  const removal = await timed(() => bucket.delete([key]));
  if (await bucket.head(key)) throw new BrokenGuarantee("a deleted object was still there");
  return { write, read, list, delete: removal };
}

async function measure(bucket: Bucket, prefix: string): Promise<Speed> {
  const samples: Speed["ms"][] = [];
  while (samples.length < SAMPLES) samples.push(await timeObject(bucket, prefix + samples.length, SMALL_BYTES));
  const large = await timeObject(bucket, prefix + SAMPLES, LARGE_BYTES);
  const median = (call: keyof Speed["ms"]): number =>
    Number(samples.toSorted((a, b) => a[call] - b[call])[SAMPLES >> 1]?.[call].toFixed(2));
  const rate = (ms: number): number => Math.round((LARGE_BYTES / ms) * 1000);
  return {
    ms: { write: median("write"), read: median("read"), list: median("list"), delete: median("delete") },
    bytesPerSecond: { write: rate(large.write), read: rate(large.read) },
  };
}

/** Whether a store is safe to use and how fast it is, tried afresh on scratch objects. A store that fails throws. */
export async function examine(store: Bucket): Promise<Findings> {
  const bucket = withRetry(store, systemClock);
  // Refuses a format that is too new, before anything is written.
  await readProbeResult(bucket, systemClock);
  const verdict = await probe(store);
  // This is how servers learn that their store has been upgraded, or has got worse.
  if (!(verdict.safe && verdict.unsettled)) await renewProbeResult(bucket, systemClock, verdict);
  if (!verdict.safe) return verdict;
  const prefix = `probe/${randomUUID()}-`;
  try {
    const speed = await measure(bucket, prefix);
    const faults = await faultsOf(bucket, verdict.abilities, prefix);
    if (verdict.unsettled) faults.push("It failed during a trial, so it may have more abilities than were seen.");
    return { safe: true, abilities: verdict.abilities, faults, ...speed };
  } catch (error) {
    await bucket.delete(Array.from({ length: SAMPLES + 1 }, (_, index) => prefix + index)).catch(() => {});
    if (error instanceof BrokenGuarantee) return { safe: false, reason: error.message };
    throw error;
  }
}
