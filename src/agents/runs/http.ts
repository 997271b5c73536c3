import { HaversackError, messageOf } from "../../contract/errors.ts";
import type { RunIds } from "../run.ts";

/** Who is calling, as the host's own sign-in has established. The thread's id comes from the request. */
export type Owner = Omit<RunIds, "session">;

/** Whether the browser may be told of this error. A server's faults may name buckets and keys. */
export const isRefusal = (error: unknown): error is HaversackError =>
  error instanceof HaversackError && error.status < 500;

export const stale = (cause: string): HaversackError =>
  new HaversackError("history_changed", `${cause} Reload the thread.`);

/** The request's JSON, as `parse` returns it. Whatever that throws is the browser's fault. */
export async function parseBody<T>(request: Request, parse: (body: unknown) => T | Promise<T>): Promise<T> {
  // Another site's page can post any other type with the user's cookies, and the browser would not ask first.
  if (!/^application\/json\b/i.test(request.headers.get("Content-Type") ?? "")) {
    throw new HaversackError("invalid_request", "The body must be sent as application/json.");
  }
  try {
    return await parse(await request.json());
  } catch (cause) {
    throw new HaversackError("invalid_request", `The body is not valid: ${messageOf(cause).slice(0, 1000)}`);
  }
}

/** Answers a refusal with its status and code. Any other error is the host's to handle. */
export function refuse(error: unknown): Response {
  if (!isRefusal(error)) throw error;
  const { status, code, message: detail, fields } = error;
  return Response.json(
    { ...fields, status, code, detail },
    { status, headers: { "Content-Type": "application/problem+json" } },
  );
}
