import {
  type Context,
  context,
  createTraceState,
  isSpanContextValid,
  type Span,
  type SpanOptions,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";
import { HaversackError } from "../contract/errors.ts";

/** Starts a span that records nothing unless the host has registered an OpenTelemetry SDK. */
export const startSpan = (name: string, options?: SpanOptions, parent?: Context): Span =>
  trace.getTracer("haversack").startSpan(name, options, parent);

const TRACEPARENT = /^[\da-f]{2}-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})(?:-|$)/;

/** The parent for a request's span: the host's own span for that request if it has one, or else the caller's. */
export function parentOf(headers?: Headers): Context {
  const active = context.active();
  const [, traceId = "", spanId = "", flags = ""] = TRACEPARENT.exec(headers?.get("traceparent") ?? "") ?? [];
  const caller = { traceId, spanId, traceFlags: Number.parseInt(flags, 16), isRemote: true };
  if (trace.getSpan(active) || !isSpanContextValid(caller)) return active;
  return trace.setSpanContext(active, { ...caller, traceState: createTraceState(headers?.get("tracestate") ?? "") });
}

/** Notes an error by its code alone, since a message can quote content. A caller's mistake does not fail the span. */
export function noteError(span: Span, error: unknown): void {
  const known = error instanceof HaversackError;
  span.setAttribute("error.type", known ? error.code : "internal");
  if (!known || error.status >= 500) span.setStatus({ code: SpanStatusCode.ERROR });
}

/** Makes `span` the parent of the spans that `work` starts. */
export const within = <T>(span: Span, work: () => T): T => context.with(trace.setSpan(context.active(), span), work);

/** Runs `work` within `span`, and then ends it. */
export function untilDone<T>(span: Span, work: () => Promise<T>): Promise<T> {
  // A span that the sampler dropped must still be the parent, so that its children are dropped too.
  const done = within(span, work);
  if (!span.isRecording()) return done;
  return done
    .catch((error: unknown) => {
      noteError(span, error);
      throw error;
    })
    .finally(() => span.end());
}
