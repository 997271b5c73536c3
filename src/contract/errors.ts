/** Every error code, with the HTTP status that carries it. */
export const STATUS_OF = {
  invalid_request: 400,
  invalid_id: 400,
  invalid_path: 400,
  invalid_entry: 400,
  invalid_pattern: 400,
  invalid_cursor: 400,
  missing_session: 400,
  unauthorized: 401,
  token_expired: 401,
  forbidden: 403,
  invalid_link: 403,
  link_expired: 403,
  /** The tenant has filled its quota, and the write would add data. Deleting some lifts it. */
  quota_exceeded: 403,
  /** An operator has suspended the tenant's writes. */
  tenant_suspended: 403,
  not_found: 404,
  method_not_allowed: 405,
  is_a_directory: 409,
  not_a_directory: 409,
  not_empty: 409,
  already_exists: 409,
  session_deleting: 409,
  /** The handle is pinned to a session that has been deleted, or a user who has been erased. */
  session_deleted: 409,
  session_forking: 409,
  entry_removed: 409,
  history_changed: 409,
  run_in_progress: 409,
  /** Some of what a label changed is no longer kept, so it can be neither shown nor undone. */
  versions_expired: 410,
  precondition_failed: 412,
  limit_exceeded: 413,
  range_not_satisfiable: 416,
  no_match: 422,
  ambiguous_match: 422,
  not_text: 422,
  idempotency_mismatch: 422,
  precondition_required: 428,
  rate_limited: 429,
  internal: 500,
  misconfigured: 500,
  unsafe_bucket: 500,
  unsupported_format: 500,
  damaged: 500,
  not_supported: 501,
  /** Nothing was stored. Worth repeating, unless the field `repeatable` is false. */
  unavailable: 503,
  /** Other writers kept winning until the deadline. Nothing was stored. */
  contended: 503,
  /** The write may or may not be stored; read before repeating it, unless the field `repeatable` is true. */
  outcome_unknown: 503,
} as const;

/** What went wrong, as a stable name that a program can branch on. */
export type ErrorCode = keyof typeof STATUS_OF;

/** A field's value, and the codes whose errors may carry it. */
type Field<Value, Codes extends ErrorCode, C> = C extends Codes ? Value : never;

type PathCode = "invalid_request" | "not_found" | "not_text" | "range_not_satisfiable" | ClashCode | WriteCode;
type ClashCode = "is_a_directory" | "not_a_directory" | "not_empty" | "already_exists";
type WriteCode = "precondition_failed" | "unavailable" | "contended" | "outcome_unknown";

/**
 * Facts about an error with the code `C` that a program can act on. They survive the trip over HTTP. A field is absent
 * where it does not apply: a `not_found` for a session has no `path`, and a gateway's 413 names no `limit`.
 */
export interface ErrorFields<C extends ErrorCode = ErrorCode> {
  /** The file or directory that the call failed on. */
  readonly path?: Field<string, PathCode, C>;
  /** The name of the limit that was passed, such as "entryBytes". */
  readonly limit?: Field<string, "limit_exceeded" | "invalid_request", C>;
  /** That limit's value, or the quota in bytes. */
  readonly max?: Field<number, "limit_exceeded" | "invalid_request" | "quota_exceeded", C>;
  /** Which id is wrong: "tenant", "user", "session" and so on. */
  readonly kind?: Field<string, "invalid_id", C>;
  /** The entry's line in JSONL, or its place in a list, counting from 1. */
  readonly line?: Field<number, "invalid_entry", C>;
  /** Which of the call's edits failed, counting from 1. */
  readonly edit?: Field<number, "invalid_request" | "no_match" | "ambiguous_match", C>;
  /** The version that is stored now. */
  readonly version?: Field<string, "precondition_failed", C>;
  /** The id of the entry that was removed. */
  readonly id?: Field<string, "entry_removed", C>;
  /** The size of the whole file, in bytes. */
  readonly size?: Field<number, "range_not_satisfiable", C>;
  /** Over HTTP: the route exists, and the thing that it was asked for does not. */
  readonly missing?: Field<boolean, "not_found", C>;
  /** The methods that the route takes, as in the `Allow` header. */
  readonly allow?: Field<string, "method_not_allowed", C>;
  /** How many seconds to wait before trying again. */
  readonly retryAfter?: Field<number, "rate_limited", C>;
  /** When the other run loses the thread unless it renews its lease, as an ISO 8601 time. */
  readonly leaseEndsAt?: Field<string, "run_in_progress", C>;
  /** True: the write may be sent again with the same idempotency key. False, on `unavailable`: the store will refuse again. */
  readonly repeatable?: Field<boolean, "outcome_unknown" | "unavailable", C>;
  /** The key of the object in the bucket that cannot be read. */
  readonly object?: Field<string, "damaged", C>;
  /** The format that the stored data has. */
  readonly format?: Field<number, "unsupported_format", C>;
}

interface ErrorWithCode<C extends ErrorCode> extends Error {
  readonly code: C;
  readonly fields: ErrorFields<C>;
  /** The HTTP status that carries this code. */
  readonly status: (typeof STATUS_OF)[C];
}

/** A union with a member for each code, so that testing `code` narrows `fields`. */
export type HaversackError<C extends ErrorCode = ErrorCode> = C extends ErrorCode ? ErrorWithCode<C> : never;

/**
 * The one error that the library and the client throw. Branch on `code`; `message` names the cause.
 *
 * @example
 * if (error instanceof HaversackError && error.code === "limit_exceeded") console.log(error.fields.max);
 */
export const HaversackError = class HaversackError extends Error {
  override readonly name: string = "HaversackError";
  readonly code: ErrorCode;
  readonly fields: ErrorFields;

  constructor(code: ErrorCode, message: string, fields: ErrorFields = {}, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.fields = fields;
  }

  get status(): number {
    return STATUS_OF[this.code];
  }
} as {
  // A class cannot declare that its instances are a union, so its type is stated here.
  new <C extends ErrorCode>(
    code: C,
    message: string,
    fields?: ErrorFields<NoInfer<C>>,
    options?: ErrorOptions,
  ): HaversackError<C>;
  readonly prototype: HaversackError;
};

/** Whether `error` is a Haversack error with one of these codes. It narrows the error's `fields` to theirs. */
export function hasCode<C extends ErrorCode>(error: unknown, ...codes: C[]): error is HaversackError<C> {
  return error instanceof HaversackError && codes.includes(error.code as C);
}

/** The message of anything thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** `source` is what gives out the cursors that would do: "this search". */
export const invalidCursor = (source: string): HaversackError =>
  new HaversackError("invalid_cursor", `The cursor is not one that ${source} gave out.`);

export function unsupportedFormat(object: string, format: number, known: number): HaversackError {
  const message = `${object} has format ${format}, and this Haversack reads format ${known}. Upgrade it.`;
  return new HaversackError("unsupported_format", message, { format });
}
