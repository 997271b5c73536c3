import { context, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { onTestFinished } from "vitest";

export const CALLER = { traceId: "4bf92f3577b34da6a3ce929d0e0e4736", spanId: "00f067aa0ba902b7" };

export const traceparent = (flags = "01") => `00-${CALLER.traceId}-${CALLER.spanId}-${flags}`;

/** Registers the real SDK for one test. */
export function recordSpans({ followsCalls = true } = {}) {
  const exporter = new InMemorySpanExporter();
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
  if (followsCalls) context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  onTestFinished(() => {
    trace.disable();
    context.disable();
  });
  const all = () => exporter.getFinishedSpans();
  return {
    all,
    named: (name) => all().filter((span) => span.name === name),
    below: (parent) => all().filter((span) => span.parentSpanContext?.spanId === parent.spanContext().spanId),
    /** All that an exporter would send of them, but ids and times. */
    text: () => JSON.stringify(all().map(({ name, attributes, events, status }) => [name, attributes, events, status])),
  };
}
