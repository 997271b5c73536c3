import { HaversackError } from "./errors.ts";

const MiB = 1024 * 1024;

/** The limits that the client needs, to cut what it sends. */
export const SENDING_LIMITS = {
  /** One history entry or state document. */
  entryBytes: 8 * MiB,
  /** All entries of one append, splice or merge. */
  appendBytes: 16 * MiB,
  /** How many entries those may be. */
  appendEntries: 100_000,
  /** One request's file body; larger files go in parts. */
  uploadBytes: 100_000_000,
  /** How deeply JSON may be nested. */
  jsonDepth: 256,
};

// Marked as pure, so that the client's bundle leaves it out.
export const DEFAULT_LIMITS = /* @__PURE__ */ (() => ({
  ...SENDING_LIMITS,
  /** The most that R2 takes in one PUT, which a copy or a move is. */
  fileBytes: 5 * 1024 * MiB - 5 * MiB,
  /** A file that is edited, searched or read by line. */
  textBytes: 16 * MiB,
  /** Files in one `writeMany` or `readMany`, and their bytes together. */
  batchFiles: 200,
  batchBytes: 16 * MiB,
  /** One call's edits times the file's size in bytes. Each replacement counts as a few bytes more. */
  editWork: 256 * MiB,
  patternLength: 1024,
  /** The instructions that a pattern or a glob compiles to. A count such as `{100}` multiplies what it repeats. */
  patternSize: 5_000,
  linkSeconds: 7 * 24 * 3600,
  /** How long a log's branch is kept before the sweep erases it. */
  branchSeconds: 30 * 24 * 3600,
  /** How long the version that a tracked change replaced is kept before the sweep erases it. */
  versionSeconds: 30 * 24 * 3600,
  /** A session's title and metadata together, as JSON. */
  metadataBytes: 16 * 1024,
  /** The JSON values in a request's body, entries and state documents aside. */
  bodyValues: 20_000,
  /** What the requests to one server may hold in memory together, besides the largest of them. */
  heldBytes: 32 * MiB,
}))();

export type SendingLimits = typeof SENDING_LIMITS;

/** The largest sizes and counts that a store accepts. A field's name is what an error's `limit` holds. */
export type Limits = typeof DEFAULT_LIMITS;

/** The defaults, with the given limits in their place. One that is left undefined keeps its default. */
export const limitsWith = (given?: Partial<Limits>): Limits => inPlaceOf(DEFAULT_LIMITS, given);

export function inPlaceOf<Name extends string>(
  defaults: Record<Name, number>,
  given?: Partial<Record<NoInfer<Name>, number>>,
): Record<Name, number> {
  const limits = { ...defaults };
  for (const name of Object.keys(limits) as Name[]) {
    const value = given?.[name] ?? limits[name];
    if (!(value >= 0)) throw new HaversackError("misconfigured", `The limit ${name} must be a number, not ${value}.`);
    limits[name] = value;
  }
  return limits;
}

/** Refuses `actual` when it is over the named limit. `subject` says what was measured: "Entry 3". */
export function checkLimit<Name extends keyof Limits>(
  limits: Pick<Limits, Name>,
  limit: Name,
  actual: number,
  subject: string,
): void {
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
