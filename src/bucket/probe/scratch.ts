import { PROBES } from "../../layout/keys.ts";
import { KEY_INTERVAL_MS, RETRY_MS } from "../../layout/times.ts";
import type { Clock } from "../../wire/clock.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { type Bucket, BucketFault } from "../bucket.ts";

/** An ETag that no object has. */
export const WRONG_ETAG = "0".repeat(32);

/** A 409 looks like a failed condition, and a resent PUT can cause one, so a single refusal condemns no store. */
const MAX_REFUSALS = 8;

/** The objects of one run of the probe. Each trial has keys of its own, so a store that throttles keys costs few waits. */
export class Scratch {
  readonly bucket: Bucket;
  readonly prefix: string;
  readonly #clock: Clock;
  readonly #keys = new Set<string>();

  constructor(bucket: Bucket, clock: Clock) {
    this.bucket = bucket;
    this.prefix = `${PROBES}${clock.nonce()}-`;
    this.#clock = clock;
  }

  key(name: string): string {
    this.#keys.add(this.prefix + name);
    return this.prefix + name;
  }

  /** Whether a write whose condition holds takes effect. */
  async lands(write: () => Promise<unknown>): Promise<boolean> {
    for (let left = MAX_REFUSALS; left > 0; left--) if (!(await this.fails(write))) return true;
    return false;
  }

  /** Whether the store answers that a write's condition does not hold. */
  async fails(write: () => Promise<unknown>): Promise<boolean> {
    function wait(fault: unknown): TryAgain {
      if (fault instanceof BucketFault && fault.kind === "throttled") return new TryAgain(fault, KEY_INTERVAL_MS);
      throw fault;
    }
    return !(await retry(this.#clock, () => write().catch(wait), RETRY_MS));
  }

  /** The probe result stands even if this fails: the sweep removes what is left. */
  async remove(): Promise<void> {
    await this.bucket.delete([...this.#keys]).catch(() => {});
  }
}
