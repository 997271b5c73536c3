import { SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { expect, test, vi } from "vitest";
import { BucketFault } from "../src/bucket/bucket.ts";
import { memoryBucket } from "../src/bucket/memory/memory.ts";
import { intercept } from "../src/bucket/wrappers/intercept.ts";
import { createStore } from "../src/store.ts";
import { service } from "./support/service.ts";
import { CALLER, recordSpans, traceparent } from "./support/spans.ts";

const FILE = "/v1/sessions/secret-session/files/secret-path.txt";
const PUT = "PUT /v1/sessions/{id}/files/{path}";

test.each([true, false])(
  "a request continues traceparent, above its bucket calls (context manager: %s)",
  async (followsCalls) => {
    const spans = recordSpans({ followsCalls });
    const { ask, logs } = service();
    const headers = { traceparent: traceparent(), tracestate: "vendor=7" };
    const response = await ask("PUT", FILE, { body: "secret text", headers });
    const [request] = spans.named(PUT);
    expect(request).toMatchObject({
      kind: SpanKind.SERVER,
      parentSpanContext: { ...CALLER, isRemote: true },
      attributes: {
        "http.response.status_code": response.status,
        "haversack.tenant": "acme",
        "haversack.request_id": logs[0].id,
        "haversack.bucket.requests": logs[0].bucket.requests,
      },
    });
    expect(request.spanContext().traceState.get("vendor")).toBe("7");
    await vi.waitFor(() => expect(spans.below(request)).toHaveLength(spans.all().length - 1));
    expect(spans.below(request).length).toBeGreaterThanOrEqual(logs[0].bucket.requests);
    expect(spans.named("bucket put").map(({ attributes }) => attributes)).toContainEqual({
      "haversack.object": "files",
      "haversack.bytes": 11,
    });
  },
);

test.each(["", "nonsense", `00-${"0".repeat(32)}-${CALLER.spanId}-01`, `${traceparent()}x`])(
  "the traceparent %j starts a new trace",
  async (header) => {
    const spans = recordSpans();
    await service().ask("PUT", FILE, { body: "a", headers: { traceparent: header } });
    expect(spans.named(PUT)).toMatchObject([{ parentSpanContext: undefined }]);
  },
);

test("a trace that the caller has not sampled gets no spans", async () => {
  const spans = recordSpans();
  const response = await service().ask("PUT", FILE, { body: "a", headers: { traceparent: traceparent("00") } });
  expect([response.ok, spans.all()]).toEqual([true, []]);
});

test("the host's own span is the parent, of a request and of the library's calls", async () => {
  const spans = recordSpans();
  const { ask, bucket } = service();
  const host = await trace.getTracer("host").startActiveSpan("host", async (span) => {
    await ask("PUT", FILE, { body: "a", headers: { traceparent: traceparent() } });
    await createStore({ bucket }).user({ tenant: "acme", user: "ann" }).session("none").files.read("a");
    return span;
  });
  expect(new Set(spans.below(host).map(({ name }) => name))).toEqual(new Set([PUT, "bucket get"]));
  expect(spans.below(host).map(({ attributes }) => attributes["haversack.result"])).toContain("absent");
});

test("a streamed answer's span lasts until its last bucket call", async () => {
  const spans = recordSpans();
  const { ask } = service();
  await ask("PUT", FILE, { body: "a" });
  const zip = await ask("GET", "/v1/sessions/secret-session/archive");
  const ofZip = () => spans.named("GET /v1/sessions/{id}/archive");
  expect([zip.status, ofZip()]).toEqual([200, []]);
  await zip.arrayBuffer();
  await vi.waitFor(() => expect(ofZip()).toHaveLength(1));
  expect(spans.below(ofZip()[0])).toHaveLength(ofZip()[0].attributes["haversack.bucket.requests"]);
});

test("no span holds content, a path, an id or a token, also when calls fail", async () => {
  const spans = recordSpans();
  let isDown = false;
  const store = intercept(memoryBucket(), (call, send) =>
    isDown ? Promise.reject(new BucketFault("refused", `Denied: ${call.keys}`)) : send(),
  );
  const { client, ask } = service({ store });
  const user = client({ user: "secret-user" });
  const session = user.session("secret-session");
  await session.history("secret-log").append([{ text: "secret text" }]);
  await session.files.write("secret-path.txt", "secret text");
  await user.workspace("user", "secret-workspace").write("a", "secret text");
  await user.search({ text: "secret" });
  await expect(
    session.files.edit("secret-path.txt", [{ oldText: "secret, but absent", newText: "" }]),
  ).rejects.toThrow();
  await ask("GET", "/v1/secret?secret=1");
  isDown = true;
  await expect(session.files.read("secret-path.txt")).rejects.toThrow();

  expect(spans.text()).not.toMatch(/secret|eyJ/);
  const failures = spans.all().filter(({ attributes }) => attributes["error.type"]);
  expect(failures.map(({ kind, status, attributes }) => [kind, status.code, attributes["error.type"]])).toEqual([
    [SpanKind.SERVER, SpanStatusCode.UNSET, "no_match"],
    [SpanKind.SERVER, SpanStatusCode.UNSET, "not_found"],
    [SpanKind.CLIENT, SpanStatusCode.ERROR, "unavailable"],
    [SpanKind.SERVER, SpanStatusCode.ERROR, "unavailable"],
  ]);
});
