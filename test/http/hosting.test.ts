import { Hono } from "hono";
import { describe, expect, test } from "vitest";
import { createApp } from "../../functions/index.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { createClient } from "../../src/client/index.ts";
import { ORIGIN, service, snapshot, tokenFor, verdict } from "../support/service.ts";
import { SECRET } from "../support/worker.ts";

describe.each([
  ["/", ""],
  ["/api/storage", "/api/storage"],
  ["/orgs/:id/storage", "/orgs/a%20b/storage"],
])("mounted at %s in a host's app, with the host's authentication", (pattern, mount) => {
  const host = new Hono<{ Variables: { login?: string } }>();
  host.use((context, next) => {
    context.set("login", context.req.header("Cookie"));
    return next();
  });
  host.route(
    pattern,
    createApp({
      bucket: memoryBucket(),
      secret: SECRET,
      log: () => {},
      authenticate: (context) =>
        context.get("login") && { tenant: "acme", user: context.get("login"), scopes: ["read", "write"] },
    }),
  );
  host.get("/about", (context) => context.text("the host's page"));

  const as = (login: string) =>
    createClient({
      url: ORIGIN + mount,
      fetch: async (url, init) =>
        host.request(url, { ...init, headers: [...new Headers(init.headers), ["Cookie", login]] }),
    });

  test("it keeps users apart, and its links work without the host's login", async () => {
    await as("ann").session("u/7").files.write("a/b.txt", "ann's");
    expect(await as("bob").session("u/7").files.stat("a/b.txt")).toBeNull();
    const { url } = await as("ann").session("u/7").files.link("a/b.txt");
    expect(url.startsWith(`${ORIGIN}${mount}/v1/links/`)).toBe(true);
    expect(await (await host.request(url)).text()).toBe("ann's");
  });

  test("it refuses whom the host does not know, even with a token, and leaves the host's routes alone", async () => {
    const headers = { Authorization: `Bearer ${await tokenFor()}` };
    expect(await verdict(host.request(`${mount}/v1/sessions`, { headers }))).toBe("401 unauthorized");
    expect(await (await host.request("/about")).text()).toBe("the host's page");
  });
});

test("a mounted app takes its allowed origins from each request's environment, for its own routes only", async () => {
  const app = createApp<{ origin: string }>(({ origin }) => ({
    bucket: memoryBucket(),
    secret: SECRET,
    log: () => {},
    corsOrigins: [origin],
  }));
  const host = new Hono().route("/", app).get("/about", (context) => context.text("the host's page"));
  const page = "https://app.example.com";
  async function allowed(method: string, path: string, origin: string) {
    const { status, headers } = await host.request(path, { method, headers: { Origin: page } }, { origin });
    return [status, headers.get("Access-Control-Allow-Origin")];
  }
  expect(await allowed("OPTIONS", "/v1/sessions", page)).toEqual([204, page]);
  expect(await allowed("GET", "/v1/sessions", page)).toEqual([401, page]);
  expect(await allowed("GET", "/v1/nowhere", page)).toEqual([404, page]);
  expect(await allowed("GET", "/health", "https://other.example.com")).toEqual([200, null]);
  expect(await allowed("GET", "/about", page)).toEqual([200, null]);
});

test("links point at the configured URL when the service is behind a proxy", async () => {
  const { url } = await service({ url: "https://example.com/store/" }).client().session("s").files.link("a.txt");
  expect(url).toMatch(/^https:\/\/example\.com\/store\/v1\/links\//);
});

test("the host's resolver puts a tenant, and what its links serve, in a bucket of its own", async () => {
  const [shared, own] = [memoryBucket(), memoryBucket()];
  const { client, fetch } = service({ bucket: async (tenant) => (tenant === "big" ? own : shared) });
  const { files } = client({ tenant: "big" }).session("s");
  await files.write("a.txt", "apart");
  expect(await (await fetch((await files.link("a.txt")).url)).text()).toBe("apart");
  expect(await snapshot(shared, "")).toEqual({});
  expect(Object.keys(await snapshot(own))).toContain("tenants/big/users/ann/sessions/s/files/a.txt");
});

test("a tenant over its rate is told when to return, by token or by link, and its neighbour is not", async () => {
  let noisy = "";
  const { ask, client, fetch } = service({ rateLimiter: { limit: async ({ key }) => ({ success: key !== noisy }) } });
  const { url } = await client().session("s").files.link("a.txt");
  noisy = "acme";
  for (const response of [await ask("GET", "/v1/sessions"), await fetch(url)]) {
    expect([response.headers.get("Retry-After"), await verdict(response)]).toEqual(["10", "429 rate_limited"]);
  }
  expect(await client({ tenant: "quiet" }).sessions()).toEqual({ sessions: [] });
});

describe("the log", () => {
  test("has one line a request, with its id and bucket calls, as Server-Timing has", async () => {
    const { ask, logs } = service();
    await ask("PUT", "/v1/sessions/s/files/a.txt", { body: "text" });
    const { headers } = await ask("GET", "/v1/sessions/s/files/a.txt");
    expect(logs).toHaveLength(2);
    expect(logs[1]).toMatchObject({
      id: headers.get("Haversack-Request-Id"),
      method: "GET",
      route: "/v1/sessions/{id}/files/{path}",
      status: 200,
      tenant: "acme",
      bucket: { requests: 1, roundTrips: 1, bytesDown: 4 },
    });
    expect(headers.get("Server-Timing")).toMatch(/^total;dur=\d+, bucket;desc="requests=1 round-trips=1"$/);
  });

  test("counts the calls that a streamed body makes", async () => {
    const { ask, client, logs } = service();
    // One by one, since a batch would fill the pack and so spare the reads.
    for (let n = 0; n < 20; n++) await client().session("s").files.write(`${n}.txt`, "x");
    await (await ask("GET", "/v1/sessions/s/archive")).arrayBuffer();
    await expect.poll(() => logs.length).toBe(21);
    expect(logs[20]?.bucket?.byKind.get).toBeGreaterThanOrEqual(20);
  });

  test("holds no token, link, name or content, also of requests that fail", async () => {
    const { ask, client, fetch, logs } = service();
    const token = await tokenFor();
    const { url } = await client().session("private").files.link("private.txt");
    await ask("PUT", "/v1/sessions/private/files/private.txt", { token, body: "private" });
    await ask("POST", "/v1/sessions/private/history?log=private", { token, body: "{private" });
    await ask("GET", "/v1/search?text=private", { token: `${token}x` });
    for (const target of [url, `${url}x`, url.replace("/links/", "/private/")]) await fetch(target);
    const written = JSON.stringify(logs);
    expect(logs.map(({ status }) => status)).toEqual([200, 200, 400, 401, 200, 403, 404]);
    for (const secret of ["private", token.slice(-20), url.split("/").at(-2)?.slice(-20)])
      expect(written).not.toContain(secret);
  });

  test("has the cause of an unexpected failure, which the caller does not see", async () => {
    const { ask, logs } = service({
      store: intercept(memoryBucket(), () => Promise.reject(new TypeError("inner detail"))),
    });
    const problem = await (await ask("GET", "/v1/sessions/s")).json();
    expect(problem).toMatchObject({ status: 500, code: "internal", detail: expect.not.stringContaining("inner") });
    expect(logs[0]?.cause).toContain("inner detail");
  });
});
