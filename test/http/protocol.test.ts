import { describe, expect, test } from "vitest";
import { BucketFault } from "../../src/bucket/bucket.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { service, snapshot, verdict } from "../support/service.ts";

describe("ids in a URL", () => {
  const IDS = [
    "u/7",
    "u%2F7",
    "u%252F7",
    "%",
    "a b",
    "a+b",
    "a?b#c",
    "é",
    "e\u0301",
    "a\nb",
    "a\\b",
    "...",
    "notes",
    "*",
    "😀",
  ];

  test("stay apart, as sessions, logs and state names", async () => {
    const user = service().client();
    for (const id of IDS) {
      await user.session(id).history(id).append([id]);
      await user.session(id).state(id).put(id);
    }
    for (const id of IDS) {
      expect((await user.session(id).history(id).read()).entries).toEqual([id]);
      expect(await user.session(id).states()).toEqual({ names: [id] });
    }
    expect((await user.sessions()).sessions.map(({ id }) => id).sort()).toEqual(IDS.toSorted());
  });

  test.each(["%/history", "%zz/history", "%E9/history", "%ED%A0%80/history", "s/history?log=%FF", "s/files/100%.txt"])(
    "are refused when malformed, as in %s",
    async (path) => {
      const { ask, bucket } = service();
      const response = await ask(path.includes("files") ? "PUT" : "POST", `/v1/sessions/${path}`, { body: "1" });
      expect(await response.json()).toMatchObject({ status: 400, detail: expect.stringContaining("%25") });
      expect(await snapshot(bucket)).toEqual({});
    },
  );

  test("are never defaulted", async () => {
    const { ask } = service();
    expect(await verdict(ask("POST", "/v1/sessions//history", { body: "1" }))).toBe("404 not_found");
    expect(await verdict(ask("POST", "/v1/sessions/s/history?log=", { body: "1" }))).toBe("400 invalid_id");
    expect(await verdict(ask("GET", `/v1/sessions/${"x".repeat(257)}`))).toBe("400 invalid_id");
    expect(await verdict(ask("GET", "/v1/workspaces/team/w/directories"))).toBe("404 not_found");
  });
});

test("an unknown path is a 404 problem, and an unknown method a 405 that lists the right ones", async () => {
  const { ask } = service();
  for (const path of ["/nowhere", "/v1/nowhere"]) expect(await verdict(ask("GET", path))).toBe("404 not_found");
  const response = await ask("PUT", "/v1/sessions/s/history");
  expect(response.headers.get("Allow")?.split(", ").sort()).toEqual(["DELETE", "GET", "HEAD", "PATCH", "POST"]);
  expect(await verdict(response)).toBe("405 method_not_allowed");
});

describe("a body over its limit", () => {
  const { ask, bucket } = service({ limits: { appendBytes: 1000, entryBytes: 500 } });

  test.each([
    ["POST", "history", "appendBytes"],
    ["POST", "history/merge", "appendBytes"],
    ["PUT", "state/doc", "entryBytes"],
    ["POST", "fork", "metadataBytes"],
  ])("in %s %s is refused before it has all been read", async (method, path, limit) => {
    for (const headers of [{}, { "Content-Length": "1000000000" }] as Record<string, string>[]) {
      let pulls = 0;
      const endless = new ReadableStream(
        { pull: (sink) => sink.enqueue(new Uint8Array(++pulls && 32_768)) },
        { highWaterMark: 0 },
      );
      const response = await ask(method, `/v1/sessions/s/${path}`, { body: endless, headers });
      expect(await response.json()).toMatchObject({ status: 413, code: "limit_exceeded", limit });
      expect(pulls).toBeLessThanOrEqual("Content-Length" in headers ? 0 : 4);
    }
    expect(await snapshot(bucket)).toEqual({});
  });

  test("is refused when one entry is a byte too long", async () => {
    const post = (size: number) => ask("POST", "/v1/sessions/t/history", { body: `"${"x".repeat(size - 2)}"` });
    expect(await (await post(501)).json()).toMatchObject({ status: 413, limit: "entryBytes", max: 500 });
    expect(await verdict(post(500))).toBe("200");
  });
});

test("a body that breaks off stores none of its lines", async () => {
  const { ask, bucket } = service();
  const body = new ReadableStream({
    start: (sink) => sink.enqueue(new TextEncoder().encode("1\n2\n")),
    pull: (sink) => sink.error(new Error("reset")),
  });
  expect(await verdict(ask("POST", "/v1/sessions/s/history", { body }))).toBe("400 invalid_request");
  expect(await snapshot(bucket)).toEqual({});
});

test("a bucket outage is a 503 with Retry-After, never an empty result", async () => {
  const { ask } = service({
    store: intercept(memoryBucket(), () => Promise.reject(new BucketFault("refused", "Down.", undefined, false))),
  });
  for (const path of ["", "/s", "/s/history", "/s/history/events", "/s/state/a", "/s/files/a", "/s/directories"]) {
    const response = await ask("GET", `/v1/sessions${path}`);
    expect([path, response.headers.get("Retry-After"), await verdict(response)]).toEqual([
      path,
      "1",
      "503 unavailable",
    ]);
  }
});

describe("CORS", () => {
  const page = { Origin: "https://app.example.com" };
  const { ask } = service({ corsOrigins: [page.Origin] });

  test("lets a configured origin send a conditional write", async () => {
    const asked = {
      "Access-Control-Request-Method": "PATCH",
      "Access-Control-Request-Headers": "authorization,if-match",
    };
    const { status, headers } = await ask("OPTIONS", "/v1/sessions/s/history", {
      token: null,
      headers: { ...page, ...asked },
    });
    expect(status).toBe(204);
    expect(headers.get("Access-Control-Allow-Origin")).toBe(page.Origin);
    expect(headers.get("Access-Control-Allow-Methods")).toContain("PATCH");
    expect(headers.get("Access-Control-Allow-Headers")).toBe("authorization,if-match");
  });

  test("lets it read errors and the headers that the client needs", async () => {
    const { headers } = await ask("GET", "/v1/sessions/s/history", { token: null, headers: page });
    expect(headers.get("Vary")).toBe("Origin");
    expect(headers.get("Access-Control-Expose-Headers")?.split(",")).toEqual(
      expect.arrayContaining(["ETag", "Retry-After", "Content-Range", "Haversack-First", "Haversack-Entries"]),
    );
  });

  test("logs a preflight like any request, and keeps its error", async () => {
    const { ask, logs } = service({ corsOrigins: ["*"] });
    const { headers } = await ask("OPTIONS", "/health", { headers: page });
    expect(Object.fromEntries(headers)).toMatchObject({
      allow: "GET, HEAD",
      "access-control-allow-origin": page.Origin,
      "access-control-allow-methods": "GET,HEAD",
      "haversack-request-id": logs[0]?.id,
    });
    expect(await verdict(ask("OPTIONS", "/v1/nowhere", { headers: page }))).toBe("404 not_found");
  });

  test("gives nothing to another origin, nor to any by default", async () => {
    const stranger = await ask("GET", "/health", { headers: { Origin: "https://app.example.com.example.org" } });
    const unset = await service().ask("GET", "/health", { headers: page });
    for (const { headers } of [stranger, unset]) expect(headers.has("Access-Control-Allow-Origin")).toBe(false);
  });
});
