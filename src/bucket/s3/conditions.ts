import type { WriteMode } from "../bucket.ts";
import { codeOf, statusOf } from "./errors.ts";

/** Escaped so that it is always one ETag: never a list, and never `*`. */
export const quoted = (etag: string): string => `"${encodeURIComponent(etag).replace(/\*|^$/g, "?")}"`;

export function conditionOf(mode: WriteMode): { IfNoneMatch?: string; IfMatch?: string } {
  if (mode.kind === "overwrite") return {};
  return mode.kind === "create" ? { IfNoneMatch: "*" } : { IfMatch: quoted(mode.etag) };
}

/** A competing write; a missing key or source; a failed condition, which a copy or a completion may report inside a 200. */
const LOST = ["ConditionalRequestConflict", "NoSuchKey", "PreconditionFailed"];

/** Null for a conditional call that had no effect. Any other error is thrown again. */
export function nullIfLost(error: unknown): null {
  if (statusOf(error) === 412 || LOST.includes(codeOf(error))) return null;
  throw error;
}
