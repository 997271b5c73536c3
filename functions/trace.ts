import { type Context, ROOT_CONTEXT, type Span, SpanKind, trace as spans } from "@opentelemetry/api";
import type { Tally } from "../src/bucket/wrappers/counted.ts";
import { HaversackError } from "../src/contract/errors.ts";
import { HEADER, JSONL } from "../src/wire/headers.ts";
import { noteError, parentOf, startSpan } from "../src/wire/spans.ts";
import type { LogLine } from "./options.ts";

/** What is noted of a request while it runs, for its log line, its span and `Server-Timing`. */
export interface Trace extends Pick<LogLine, "id" | "method" | "route" | "tenant" | "action"> {
  started: number;
  span: Span;
  tally?: Tally;
  error?: unknown;
}

/** Bodies that go on calling the bucket while they are sent. */
const LONG_BODIES = [JSONL, "text/event-stream", "application/zip"];

/** Other answers whose request is not over until they are sent, because they hold memory until then. */
export const SENT_IN_PIECES = new WeakSet<Response>();

export const startTrace = ({ method, headers }: Request, route: string): Trace => ({
  id: crypto.randomUUID(),
  method,
  route,
  started: Date.now(),
  span: startSpan(`${method} ${route}`, { kind: SpanKind.SERVER }, parentOf(headers)),
});

/** The parent of the request's bucket calls. It is passed on by hand, since a streamed body leaves the active context. */
export const contextOf = ({ span }: Trace): Context => spans.setSpan(ROOT_CONTEXT, span);

function endSpan({ span, id, method, route, tenant, tally, error }: Trace, status: number): void {
  span.setAttributes({
    "http.request.method": method,
    "http.route": route,
    "http.response.status_code": status,
    "haversack.request_id": id,
    "haversack.tenant": tenant,
    "haversack.bucket.requests": tally?.requests,
    "haversack.bucket.round_trips": tally?.roundTrips,
  });
  if (error !== undefined) noteError(span, error);
  span.end();
}

/** A caller's mistake is logged by its code alone, because its message can quote what was sent. */
function faultIn(error: unknown): Pick<LogLine, "code" | "cause"> {
  if (error instanceof HaversackError)
    return { code: error.code, cause: error.status >= 500 ? error.message : undefined };
  return error === undefined ? {} : { code: "internal", cause: error instanceof Error ? error.stack : String(error) };
}

/** The same bytes, with a call of `onEnd` when they end, fail or are cancelled. */
function watched(
  body: ReadableStream<Uint8Array>,
  trace: Trace,
  request: Request,
  onEnd: () => void,
): ReadableStream<Uint8Array> {
  const reader = body.getReader();
  void reader.closed
    .catch((error: unknown) => {
      trace.error = error;
    })
    .then(onEnd);
  // A server neither reads nor cancels the body of an answer to HEAD, or to a caller that has already gone.
  if (request.method === "HEAD" || request.signal.aborted) reader.cancel().catch(() => {});
  return new ReadableStream(
    {
      async pull(controller) {
        const next = await reader.read();
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
      cancel: (reason) => reader.cancel(reason),
    },
    { highWaterMark: 0 },
  );
}

const logJson = (line: LogLine): void => console.log(JSON.stringify(line));

/** Adds the trace's headers to the response. Once its bucket calls are over, logs the request and calls `onEnd`. */
export function endTrace(
  trace: Trace,
  request: Request,
  response: Response,
  log: typeof logJson | undefined,
  onEnd: () => void,
): Response {
  const { id, method, route, tenant, action, tally, started } = trace;
  const { status, headers, body } = response;
  const calls = `requests=${tally?.requests ?? 0} round-trips=${tally?.roundTrips ?? 0}`;
  headers.set(HEADER.requestId, id);
  headers.set("Server-Timing", `total;dur=${Date.now() - started}, bucket;desc="${calls}"`);
  function write(): void {
    const ms = Date.now() - started;
    onEnd();
    endSpan(trace, status);
    (log ?? logJson)({
      id,
      method,
      route,
      status,
      ms,
      tenant,
      ...(action && { action }),
      bucket: tally && { ...tally },
      ...faultIn(trace.error),
    });
  }
  // A file that happens to have such a type has a declared length, which wrapping its body would lose.
  const isLong = LONG_BODIES.includes(headers.get("Content-Type") ?? "") && !headers.has("Content-Length");
  if (body && (isLong || SENT_IN_PIECES.has(response))) {
    return new Response(watched(body, trace, request, write), response);
  }
  write();
  return response;
}
