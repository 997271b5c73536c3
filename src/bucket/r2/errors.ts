import { HaversackError, messageOf } from "../../contract/errors.ts";
import { BucketFault } from "../bucket.ts";
import { invalidParts, locked, tooLarge, unknownUpload } from "../rules.ts";

export const NO_SUCH_UPLOAD = 10024;
export const INVALID_RANGE = 10039;
const TOO_MANY_REQUESTS = 10058;
const LOCKED = 10069;
const TOO_LARGE = 100100;
/** A part that is too small, unknown, or not the size of the others. */
const BAD_PARTS = [10011, 10025, 10048];
/** No authorisation, no access, no such bucket, too much metadata, a bad key, no subscription. */
const REFUSALS = [10002, 10003, 10006, 10012, 10020, 10042];

/** The binding throws plain errors whose message ends in R2's code. */
export const codeOf = (error: unknown): number => Number(/\((\d+)\)$/.exec(messageOf(error))?.[1]);

/** Throws what a failed call to the binding means. */
export function translate(error: unknown): never {
  if (error instanceof HaversackError) throw error;
  const code = codeOf(error);
  if (code === NO_SUCH_UPLOAD) throw unknownUpload();
  if (BAD_PARTS.includes(code)) throw invalidParts();
  if (code === LOCKED) throw locked(error);
  if (code === TOO_LARGE) throw tooLarge();
  const kind = code === TOO_MANY_REQUESTS ? "throttled" : REFUSALS.includes(code) ? "refused" : "unsure";
  throw new BucketFault(kind, `The R2 bucket failed: ${messageOf(error)}`, error);
}
