import { HaversackError, messageOf } from "../../contract/errors.ts";
import { BucketFault, type FaultKind } from "../bucket.ts";
import { invalidParts, locked, tooLarge, unknownUpload } from "../rules.ts";

const BAD_PARTS = ["InvalidPart", "InvalidPartOrder", "EntityTooSmall"];

/** MinIO refuses a key or a place to list from that holds a `.` or `..` segment. */
const BAD_NAMES = ["XMinioInvalidResourceName", "XMinioInvalidObjectName"];

/** The HTTP status behind an error of the SDK, if the store answered at all. */
export const statusOf = (error: unknown): number | undefined =>
  (error as { $metadata?: { httpStatusCode?: number } } | null)?.$metadata?.httpStatusCode;

/** S3's code for an error, such as `NoSuchKey`. */
export const codeOf = (error: unknown): string => (error instanceof Error ? error.name : "");

export const isLock = (code: string): boolean => code.startsWith("ObjectLocked");

/** The 409s that come of a competing write. Others, such as a key that a folder is in the way of, do not pass. */
const CONTENTION = /Conflict|Concurrent|OperationAborted/;

function kindOf(status: number, code: string): FaultKind {
  // MinIO's SlowDownWrite is another matter: some of its drives may have the write.
  if (status === 429 || code === "SlowDown" || (status === 409 && CONTENTION.test(code))) return "throttled";
  if (status === 408 || code === "RequestTimeout") return "unsure";
  return (status >= 300 && status < 500) || status === 501 ? "refused" : "unsure";
}

/** Throws what a failed S3 call means. The store's own wording can name accounts and keys, so it is left in `cause`. */
export function translate(error: unknown): never {
  if (error instanceof HaversackError) throw error;
  const [status, code] = [statusOf(error), codeOf(error)];
  if (code === "NoSuchUpload") throw unknownUpload();
  if (BAD_PARTS.includes(code)) throw invalidParts();
  if (code === "EntityTooLarge") throw tooLarge();
  if (isLock(code)) throw locked(error);
  if (BAD_NAMES.includes(code)) throw new HaversackError("invalid_request", "The store refuses this name or cursor.");
  // Fetching a role's credentials can fail for a moment.
  if (status === undefined)
    throw new BucketFault("refused", `No S3 request was made: ${messageOf(error)}`, error, false);
  const kind = kindOf(status, code);
  const check =
    kind === "refused" && status !== 501 && status !== 409 ? " Check the bucket's name, region and credentials." : "";
  throw new BucketFault(kind, `The S3 endpoint answered ${status} ${code}.${check}`, error);
}
