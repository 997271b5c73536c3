import { HaversackError } from "../contract/errors.ts";
import type { ByteRange } from "../contract/files.ts";
import type { ObjectInfo, WriteMode } from "./bucket.ts";

// What every backend must answer alike, whether it decides for itself or translates a provider's answer.

/** The most keys in one page of a listing, or in one request to delete. */
export const PAGE_KEYS = 1000;

const MIN_PART_BYTES = 5 * 1024 * 1024;

/** Whether a write in this mode may replace `current`. */
export function allows(mode: WriteMode, current: ObjectInfo | undefined): boolean {
  if (mode.kind === "overwrite") return true;
  return mode.kind === "create" ? current === undefined : current?.etag === mode.etag;
}

export const rangeNotSatisfiable = (size: number): HaversackError =>
  new HaversackError("range_not_satisfiable", `The range holds none of the ${size} bytes there are.`, { size });

/** The bytes that `range` selects from an object of this size. */
export function resolveRange(range: ByteRange, size: number): { offset: number; length: number } {
  const offset = "suffix" in range ? Math.max(0, size - range.suffix) : range.offset;
  const length = Math.min(size - offset, ("length" in range ? range.length : undefined) ?? size);
  if (length <= 0) throw rangeNotSatisfiable(size);
  return { offset, length };
}

export const unknownUpload = (): HaversackError =>
  new HaversackError("not_found", "No such upload: it was completed or aborted, or has expired. Start another.");

export const invalidParts = (): HaversackError =>
  new HaversackError(
    "invalid_request",
    "The parts do not make a file: each must have been uploaded, and all but the last need one size of 5 MiB or more.",
  );

/** The uploaded parts that a completion names, in order of number. */
export function chooseParts<T extends { etag: string; size: number }>(
  uploaded: ReadonlyMap<number, T>,
  named: readonly { number: number; etag: string }[],
): T[] {
  const parts = named
    .toSorted((a, b) => a.number - b.number)
    .map(({ number, etag }) => {
      const part = uploaded.get(number);
      if (part?.etag !== etag) throw invalidParts();
      return part;
    });
  const uneven = parts.slice(0, -1).some((part) => part.size < MIN_PART_BYTES || part.size !== parts[0]?.size);
  if (uneven || parts.length === 0) throw invalidParts();
  return parts;
}
