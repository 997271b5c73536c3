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
  not_found: 404,
  method_not_allowed: 405,
  is_a_directory: 409,
  not_a_directory: 409,
  not_empty: 409,
  already_exists: 409,
  session_deleting: 409,
  entry_removed: 409,
  history_changed: 409,
  run_in_progress: 409,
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
  /** Safe to repeat. */
  unavailable: 503,
  /** Other writers kept winning until the deadline. Nothing was stored. */
  contended: 503,
  /** The write may or may not be stored; read before repeating it, unless the field `repeatable` is true. */
  outcome_unknown: 503,
} as const;

export type ErrorCode = keyof typeof STATUS_OF;

/** Facts a program can act on, such as `line`, `limit`, `path` or `version`. They survive the trip over HTTP. */
export type ErrorFields = Readonly<Record<string, string | number | boolean>>;

/** The one error that the library and the client throw. Branch on `code`; `message` names the cause. */
export class HaversackError extends Error {
  override readonly name: string = "HaversackError";
  readonly code: ErrorCode;
  readonly fields: ErrorFields;

  constructor(code: ErrorCode, message: string, fields: ErrorFields = {}, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.fields = fields;
  }

  get status(): (typeof STATUS_OF)[ErrorCode] {
    return STATUS_OF[this.code];
  }
}

/** Whether `error` is a Haversack error with one of these codes. */
export function hasCode(error: unknown, ...codes: ErrorCode[]): error is HaversackError {
  return error instanceof HaversackError && codes.includes(error.code);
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
