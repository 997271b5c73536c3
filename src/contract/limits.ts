import { HaversackError } from "./errors.ts";

const MiB = 1024 * 1024;

export const DEFAULT_LIMITS = {
  /** One history entry or state document. */
  entryBytes: 8 * MiB,
  /** All entries of one append, splice or merge. */
  appendBytes: 16 * MiB,
  /** One request's file body; larger files go in parts. */
  uploadBytes: 100_000_000,
  fileBytes: 5 * 1024 * MiB,
  /** A file that is edited, searched or read by line. */
  textBytes: 16 * MiB,
  /** Files in one `writeMany` or `readMany`, and their bytes together. */
  batchFiles: 200,
  batchBytes: 16 * MiB,
  patternLength: 1024,
  jsonDepth: 256,
  linkSeconds: 7 * 24 * 3600,
  /** A session's title and metadata together, as JSON. */
  metadataBytes: 16 * 1024,
};

/** The largest sizes and counts that a store accepts. A field's name is what an error's `limit` holds. */
export type Limits = typeof DEFAULT_LIMITS;

/** Refuses `actual` when it is over the named limit. `subject` says what was measured: "Entry 3". */
export function checkLimit(limits: Limits, limit: keyof Limits, actual: number, subject: string): void {
  const max = limits[limit];
  if (actual <= max) return;
  const code = limit.endsWith("Bytes") ? "limit_exceeded" : "invalid_request";
  throw new HaversackError(code, `${subject} is over the limit ${limit}: ${actual} > ${max}.`, { limit, max });
}

/** Refuses an optional count or position that is not a whole number of at least `min`. */
export function checkInteger(name: string, value: number | undefined, min = 0): void {
  if (value === undefined || (Number.isSafeInteger(value) && value >= min)) return;
  throw new HaversackError("invalid_request", `${name} must be a whole number of at least ${min}, not ${value}.`);
}
