import { toBytes } from "../../contract/bytes.ts";
import { HaversackError, messageOf } from "../../contract/errors.ts";
import type { Clock } from "../../wire/clock.ts";
import type { RunIds } from "../run.ts";
import { KEEP_ALIVE_MS } from "./pace.ts";

/** Who is calling, as the host's own sign-in has established. The thread's id comes from the request. */
export type Owner = Omit<RunIds, "session">;

/** Whether the browser may be told of this error. A server's faults may name buckets and keys. */
export const isRefusal = (error: unknown): error is HaversackError =>
  error instanceof HaversackError && error.status < 500;

export const stale = (cause: string): HaversackError =>
  new HaversackError("history_changed", `${cause} Reload the thread.`);

export function busy({ until }: { until: number }): HaversackError {
  const message = "Another run holds this thread. Wait for it to end, or stop it.";
  return new HaversackError("run_in_progress", message, { leaseEndsAt: new Date(until).toISOString() });
}

/** The answer with which `beforeTurn` has refused a turn. */
export class Refusal extends Error {
  readonly response: Response;

  constructor(response: Response) {
    super("The host has refused this turn.");
    this.response = response;
  }
}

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
  if (error instanceof Refusal) return error.response;
  if (!isRefusal(error)) throw error;
  const { status, code, message: detail, fields } = error;
  return Response.json(
    { ...fields, status, code, detail },
    { status, headers: { "Content-Type": "application/problem+json" } },
  );
}

/** A response of whole server-sent events, with a comment between them now and then so that no proxy closes it. */
export function keptAlive(response: Response, clock: Clock, onLeave?: () => void): Response {
  const frames = (response.body as ReadableStream<Uint8Array>).getReader();
  const ended = new AbortController();
  const { signal } = ended;
  async function beat(browser: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    for (await clock.sleep(KEEP_ALIVE_MS, signal); !signal.aborted; await clock.sleep(KEEP_ALIVE_MS, signal))
      browser.enqueue(toBytes(": keep-alive\n\n"));
  }
  const body = new ReadableStream<Uint8Array>({
    start: (browser) => void beat(browser),
    async pull(browser) {
      const { done, value } = await frames.read().catch((error: unknown) => {
        ended.abort();
        throw error;
      });
      if (signal.aborted) return;
      if (!done) return browser.enqueue(value);
      ended.abort();
      browser.close();
    },
    cancel(reason) {
      if (!signal.aborted) onLeave?.();
      ended.abort();
      return frames.cancel(reason);
    },
  });
  return new Response(body, response);
}
