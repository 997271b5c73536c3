import type { Precondition } from "../contract/calls.ts";
import { HaversackError } from "../contract/errors.ts";
import type { ByteRange } from "../contract/files.ts";
import type { RetryOptions } from "../contract/history.ts";

export const JSONL = "application/x-ndjson";

/** The headers that are Haversack's own. */
export const HEADER = {
  /** Position of the first entry in a window. */
  first: "Haversack-First",
  /** How many lines the body holds, so that a cut stream can be told from a whole one. */
  entries: "Haversack-Entries",
  /** The whole log's length. */
  count: "Haversack-Count",
  /** A file's whole size, which Content-Length does not tell of a range or through every proxy. */
  size: "Haversack-Size",
  retryAge: "Haversack-Retry-Age",
  /** The life that a request is pinned to, or "?" to be told it. */
  life: "Haversack-Life",
  requestId: "Haversack-Request-Id",
} as const;

/** A header holds only ASCII, so versions and keys travel percent-encoded. */
const encode = (text: string): string => encodeURIComponent(String(text).toWellFormed());

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export const etagOf = (version: string): string => `"${encode(version)}"`;

/** The version in an ETag, which a compressing proxy may have weakened, or a person typed without quotes. */
export const versionIn = (etag: string): string => decode(etag.replace(/^(?:W\/)?"(.*)"$/, "$1"));

/** The version of an answer. Without one, the caller's next conditional write would be wrong. */
export function versionOfAnswer(headers: Headers): string {
  const etag = headers.get("ETag");
  if (etag) return versionIn(etag);
  throw new HaversackError(
    "misconfigured",
    "The answer has no ETag. A proxy has dropped it, or CORS does not expose it.",
  );
}

export type WriteTerms = Precondition & RetryOptions;

export function headersFor({ ifVersion, ifAbsent, idempotencyKey, retryAge }: WriteTerms = {}): Record<string, string> {
  return {
    ...(ifVersion !== undefined && { "If-Match": etagOf(ifVersion) }),
    ...(ifAbsent && { "If-None-Match": "*" }),
    ...(idempotencyKey !== undefined && { "Idempotency-Key": encode(idempotencyKey) }),
    ...(retryAge !== undefined && { [HEADER.retryAge]: String(retryAge) }),
  };
}

/** The reverse of `headersFor`. A condition that cannot be honoured is refused, never dropped. */
export function termsIn(headers: Headers): WriteTerms {
  const match = headers.get("If-Match");
  const noneMatch = headers.get("If-None-Match");
  const key = headers.get("Idempotency-Key");
  const age = headers.get(HEADER.retryAge);
  const refuse = (message: string): never => {
    throw new HaversackError("invalid_request", message);
  };
  if (match === "*" || match?.includes(",")) refuse("If-Match takes exactly one version, as an ETag gave it.");
  if (noneMatch !== null && noneMatch !== "*") refuse('On a write, If-None-Match takes only "*".');
  if (age !== null && !(Number(age) >= 0)) refuse(`${HEADER.retryAge} must be a number of milliseconds.`);
  return {
    ifVersion: match === null ? undefined : versionIn(match),
    ifAbsent: noneMatch === null ? undefined : true,
    idempotencyKey: key === null ? undefined : decode(key),
    retryAge: age === null ? undefined : Number(age),
  };
}

export function rangeHeader(range: ByteRange): string {
  if ("suffix" in range) return `bytes=-${range.suffix}`;
  return `bytes=${range.offset}-${range.length ? range.offset + range.length - 1 : ""}`;
}

/** As a request's life it asks for one. As an answer's, it says that the call has not learnt one. */
export const UNKNOWN_LIFE = "?";
