import { HaversackError } from "../contract/errors.ts";
import type { ByteRange } from "../contract/files.ts";
import { BucketFault, type ObjectInfo, type Part, type StoredObject, type WriteMode } from "./bucket.ts";

// What every backend must answer alike, whether it decides for itself or translates a provider's answer.

/** The most keys in one page of a listing, or in one request to delete. */
export const PAGE_KEYS = 1000;

const MIN_PART_BYTES = 5 * 1024 * 1024;

/** Whether a write in this mode may replace `current`. */
export function allows(mode: WriteMode, current: ObjectInfo | undefined): boolean {
  if (mode.kind === "overwrite") return true;
  return mode.kind === "create" ? current === undefined : current?.etag === mode.etag;
}

const rangeNotSatisfiable = (size: number): HaversackError =>
  new HaversackError("range_not_satisfiable", `The range holds none of the ${size} bytes there are.`, { size });

/** The bytes that `range` selects from an object of this size. Throws `range_not_satisfiable` if there are none. */
export function resolveRange(range: ByteRange, size: number): { offset: number; length: number } {
  const offset = "suffix" in range ? Math.max(0, size - range.suffix) : range.offset;
  const length = Math.min(size - offset, ("length" in range ? range.length : undefined) ?? size);
  if (length <= 0) throw rangeNotSatisfiable(size);
  return { offset, length };
}

/** The `not_found` error for an upload that was completed, aborted or never started. */
export const unknownUpload = (): HaversackError =>
  new HaversackError("not_found", "No such upload: it was completed or aborted, or has expired. Start another.");

/** The `invalid_request` error for parts that do not make a file. */
export const invalidParts = (): HaversackError =>
  new HaversackError(
    "invalid_request",
    "The parts do not make a file: each must have been uploaded, and all but the last need one size of 5 MiB or more.",
  );

/** The parts that a completion names, in order. Providers differ on a list that is empty or repeats one; it is refused. */
export function inOrder(parts: readonly Part[]): Part[] {
  if (parts.length === 0 || new Set(parts.map(({ number }) => number)).size < parts.length) throw invalidParts();
  return parts.toSorted((a, b) => a.number - b.number);
}

/** The uploaded parts that a completion names, in order. Throws `invalidParts()` unless they make a file. */
export function chooseParts<T extends { etag: string; size: number }>(
  uploaded: ReadonlyMap<number, T>,
  named: readonly Part[],
): T[] {
  const parts = inOrder(named).map(({ number, etag }) => {
    const part = uploaded.get(number);
    if (part?.etag !== etag) throw invalidParts();
    return part;
  });
  if (parts.slice(0, -1).some(({ size }) => size < MIN_PART_BYTES || size !== parts[0]?.size)) throw invalidParts();
  return parts;
}

/** `keys` in as few requests to delete as will hold them. */
export const batchesOf = (keys: readonly string[]): string[][] =>
  Array.from({ length: Math.ceil(keys.length / PAGE_KEYS) }, (_, n) => keys.slice(n * PAGE_KEYS, (n + 1) * PAGE_KEYS));

/** Waits for the requests of one delete. If there are several, a failure of one no longer means that nothing happened. */
export async function allDeleted(requests: readonly Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(requests);
  await Promise.all(requests).catch((fault) => {
    const isPartial = requests.length > 1 && fault instanceof BucketFault && fault.kind === "throttled";
    throw isPartial ? new BucketFault("unsure", fault.message, fault) : fault;
  });
}

/** The `limit_exceeded` error for an object that is over the store's own limit. */
export const tooLarge = (): HaversackError =>
  new HaversackError("limit_exceeded", "The store refuses an object of this size.");

/** The fault for an object that a retention rule protects. */
export const locked = (cause: unknown): BucketFault =>
  new BucketFault("refused", "A lock on the bucket forbids changing this object. Remove the rule.", cause);

/** Ends a read whose range the provider refused, given a fresh look at the object. */
export function refuseRange(object: ObjectInfo | null): null {
  if (object) throw rangeNotSatisfiable(object.size);
  return null;
}

/** The part that a provider sent for `range`. Providers differ on a range that selects nothing; that is refused here. */
export async function rangeServed(
  range: ByteRange | undefined,
  size: number,
  stream: () => ReadableStream,
): Promise<StoredObject["range"]> {
  try {
    return range && resolveRange(range, size);
  } catch (error) {
    await stream().cancel();
    throw error;
  }
}
