import { deepStrictEqual } from "node:assert";
import type { Bucket } from "../bucket.ts";

/** Ways in which a store may differ that Haversack copes with. The suite then expects that difference. */
export interface Quirks {
  /** A write on the condition of an ETag creates a key that is missing, as on MinIO. */
  updateCreates?: boolean;
  /** `a/b` is not listed while `a` exists, as on MinIO. */
  keyHidesFolder?: boolean;
  /** Completing an upload that never existed throws a `BucketFault` in place of `not_found`, as on Miniflare's R2. */
  unknownUploadFaults?: boolean;
}

/** Checks by name. Each is given an empty bucket. */
export type Checks = Record<string, (bucket: Bucket, quirks: Quirks) => Promise<void>>;

/** Asserts that `actual` has these fields, whatever others it has. */
export function hasFields(actual: object | null | undefined, expected: object): void {
  const fields: Record<string, unknown> = { ...actual };
  deepStrictEqual(Object.fromEntries(Object.keys(expected).map((name) => [name, fields[name]])), expected);
}
