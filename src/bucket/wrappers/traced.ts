import { type Context, SpanKind } from "@opentelemetry/api";
import { parseKey } from "../../layout/keys.ts";
import { startSpan, untilDone } from "../../wire/spans.ts";
import { sizeOf } from "../body.ts";
import { type Bucket, BucketFault } from "../bucket.ts";
import { type Call, hasBody, intercept } from "./intercept.ts";

/** Keys hold ids and paths, so a span says only what kind of object a key names. */
function kindOf([key = ""]: Call["keys"]): string {
  const parsed = parseKey(key);
  if (parsed.type === "session part") return parsed.part;
  return parsed.type === "other" && parsed.session ? "session" : parsed.type;
}

/** Gives each call a span, below `parent` or else the active span. */
export const traced = (bucket: Bucket, parent?: Context): Bucket =>
  intercept(bucket, (call, send) => {
    const span = startSpan(`bucket ${call.method}`, { kind: SpanKind.CLIENT }, parent);
    if (!span.isRecording()) return untilDone(span, send);
    span.setAttributes({ "haversack.object": kindOf(call.keys), "haversack.bytes": call.body && sizeOf(call.body) });
    return untilDone(span, async () => {
      const result = await send().catch((error: unknown) => {
        if (error instanceof BucketFault) span.setAttribute("haversack.fault", error.kind);
        throw error;
      });
      if (hasBody(result)) span.setAttribute("haversack.bytes", result.range?.length ?? result.size);
      if (result === null) span.setAttribute("haversack.result", call.writes ? "lost" : "absent");
      return result;
    });
  });
