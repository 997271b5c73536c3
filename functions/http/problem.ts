import { HaversackError } from "../../src/contract/errors.ts";

/** What the caller may be told of anything thrown. */
export function publicError(error: unknown): HaversackError {
  if (error instanceof HaversackError) return error;
  return new HaversackError("internal", "The service failed. Its log has the cause under this request's id.");
}

/** An RFC 9457 problem. The error's fields sit beside the standard members. */
export function problemOf({ code, status, message, fields }: HaversackError): object {
  return { ...fields, title: code.replaceAll("_", " "), status, code, detail: message };
}

export function problemResponse(error: HaversackError): Response {
  const { status, fields } = error;
  const headers = new Headers({ "Content-Type": "application/problem+json" });
  if (status === 401) headers.set("WWW-Authenticate", "Bearer");
  if (status === 405) headers.set("Allow", String(fields.allow));
  if (status === 416) headers.set("Content-Range", `bytes */${fields.size}`);
  const isHopeless = fields.repeatable === false && error.code === "unavailable";
  if (status === 429 || (status === 503 && !isHopeless)) headers.set("Retry-After", String(fields.retryAfter ?? 1));
  return new Response(JSON.stringify(problemOf(error)), { status, headers });
}
