import type { Bucket } from "../bucket.ts";
import { withPrefix } from "../wrappers/prefix.ts";
import type { Quirks } from "./check.ts";
import { extraChecks } from "./extras.ts";
import { listingChecks } from "./listings.ts";
import { objectChecks } from "./objects.ts";
import { uploadChecks } from "./uploads.ts";

export type { Quirks };

/** One thing that every backend must do. */
export interface BucketCheck {
  name: string;
  /** Rejects if the bucket does otherwise. It writes below a new random prefix, and leaves its objects there. */
  run(bucket: Bucket, quirks?: Quirks): Promise<void>;
}

/**
 * The checks that a backend must pass, for any test runner on Node.
 *
 * @example
 * for (const { name, run } of bucketSuite) test(name, () => run(myBucket));
 */
export const bucketSuite: readonly BucketCheck[] = Object.entries({
  ...objectChecks,
  ...listingChecks,
  ...uploadChecks,
  ...extraChecks,
}).map(([name, check]) => ({
  name,
  run: (bucket, quirks = {}) => check(withPrefix(bucket, `${crypto.randomUUID()}/`), quirks),
}));
