import { expect, test } from "vitest";
import { createApp } from "../../functions/app.ts";
import { signToken } from "../../src/auth/index.ts";
import { OVERWRITE } from "../../src/bucket/bucket.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { createClient } from "../../src/client/index.ts";
import { toBytes } from "../../src/contract/bytes.ts";
import { service, snapshot } from "../support/service.ts";
import { refused, textAt } from "./workspaces.ts";

const secret = "a secret that is long enough for HS256";

async function setUp() {
  const app = createApp({ bucket: memoryBucket(), secret, limits: { uploadBytes: 20 }, log: () => {} });
  const token = await signToken({ secret, tenant: "t", user: "u" });
  const call = async (method: string, path: string, headers: Record<string, string> = {}, body?: string) =>
    app.request(`/v1/sessions/s${path}`, { method, body, headers: { ...headers, Authorization: `Bearer ${token}` } });
  const etag = (await call("PUT", "/files/a.txt", {}, "0123456789")).headers.get("ETag") ?? "";
  /** A client whose answers pass through `meddle`. */
  const client = (meddle = (response: Response) => response) =>
    createClient({
      url: "http://localhost",
      token,
      limits: { uploadBytes: 20 },
      fetch: async (url, init) => meddle(await app.request(url, init)),
    }).session("s").files;
  return { call, etag, client };
}

test("a download heeds ranges and validators", async () => {
  const { call, etag } = await setUp();
  for (const [headers, status, body, range] of [
    [{ Range: "bytes=2-4" }, 206, "234", "bytes 2-4/10"],
    [{ Range: "bytes=-2", "If-Range": etag }, 206, "89", "bytes 8-9/10"],
    [{ Range: "bytes=-2", "If-Range": '"old"' }, 200, "0123456789", null],
    [{ Range: "bytes=0-1,4-5" }, 200, "0123456789", null],
    [{ Range: "bytes=10-" }, 416, expect.stringContaining("range_not_satisfiable"), "bytes */10"],
    [{ "If-None-Match": `"x", W/${etag}` }, 304, "", null],
  ] as const) {
    const response = await call("GET", "/files/a.txt", headers);
    expect([response.status, await response.text(), response.headers.get("Content-Range")]).toEqual([
      status,
      body,
      range,
    ]);
  }
  const head = await call("HEAD", "/files/a.txt");
  expect([head.headers.get("Content-Length"), head.headers.get("ETag"), await head.text()]).toEqual(["10", etag, ""]);
});

test("a download that resumes by date gets the whole file, which may have changed in that second", async () => {
  const { call } = await setUp();
  await call("PUT", "/files/a.txt", {}, "abcdefghij");
  const date = (await call("HEAD", "/files/a.txt")).headers.get("Last-Modified") ?? "";
  const response = await call("GET", "/files/a.txt", { Range: "bytes=5-", "If-Range": date });
  expect([response.status, await response.text()]).toEqual([200, "abcdefghij"]);
});

test("a download that resumes just as the file changes gets the whole new file", async () => {
  const store = memoryBucket();
  let change: (() => Promise<unknown>) | undefined;
  const { ask, client } = service({
    store: intercept(store, async ({ method, keys }, send) => {
      if (method === "get" && keys[0].endsWith("/a.txt")) await change?.();
      return send();
    }),
  });
  const { version } = await client().session("s").files.write("a.txt", "0123456789");
  const key = Object.keys(await snapshot(store)).find((name) => name.endsWith("/files/a.txt"));
  change = () => store.put(key, toBytes("abcdefghij"), OVERWRITE);
  const headers = { Range: "bytes=5-", "If-Range": `"${version}"` };
  const response = await ask("GET", "/v1/sessions/s/files/a.txt", { headers });
  expect([response.status, await response.text()]).toEqual([200, "abcdefghij"]);
});

test("a listing answers 304 until something changes", async () => {
  const { call } = await setUp();
  const seen = { "If-None-Match": (await call("GET", "/directories/")).headers.get("ETag") ?? "" };
  expect((await call("GET", "/directories/", seen)).status).toBe(304);
  await call("PUT", "/directories/out");
  expect((await call("GET", "/directories/", seen)).status).toBe(200);
});

test("each refusal has its status and code", async () => {
  const { call } = await setUp();
  await call("PUT", "/directories/out/img");
  for (const [request, status, code] of [
    [call("PUT", "/files/out", {}, "x"), 409, "is_a_directory"],
    [call("PUT", "/files/b", {}, "x".repeat(21)), 413, "limit_exceeded"],
    [call("PUT", "/files/a.txt", { "If-None-Match": "*" }, "x"), 412, "precondition_failed"],
    [call("PATCH", "/files/a.txt", {}, '{"edits":[{"oldText":"x","newText":""}]}'), 422, "no_match"],
    [call("DELETE", "/files/out"), 404, "not_found"],
    [call("DELETE", "/files/a.txt", { "If-Match": '"old"' }), 412, "precondition_failed"],
    [call("DELETE", "/files/a.txt", { "If-None-Match": "*" }), 400, "invalid_request"],
    [call("DELETE", "/directories/out"), 409, "not_empty"],
    [call("DELETE", "/directories/a.txt"), 409, "not_a_directory"],
    [
      call("POST", "/batch/write", { "Content-Type": "application/vnd.haversack.bundle" }, "[]\nx"),
      400,
      "invalid_request",
    ],
  ] as const) {
    expect(await (await request).json()).toMatchObject({ status, code });
  }
});

test("curl's default type gives way to the extension's, and a batch may be plain JSON", async () => {
  const { call, client } = await setUp();
  await call("PUT", "/files/b.md", { "Content-Type": "application/x-www-form-urlencoded" }, "x");
  await call("POST", "/batch/write", {}, '{"files":[{"path":"c.md","content":"é"}]}');
  expect(await client().readMany(["b.md", "c.md"])).toMatchObject([{ contentType: "text/markdown" }, { size: 2 }]);
});

test("the client sends a file over one request's limit as an upload", async () => {
  const files = (await setUp()).client();
  await files.write("b", "x".repeat(21));
  expect(await textAt(files, "b")).toBe("x".repeat(21));
});

test("the client does not repeat an edit whose answer was lost", async () => {
  const { client } = await setUp();
  const deaf = client(() => {
    throw new TypeError("fetch failed");
  });
  await expect(deaf.edit("a.txt", [{ append: "!" }])).rejects.toMatchObject(refused("outcome_unknown"));
  expect(await textAt(client(), "a.txt")).toBe("0123456789!");
});

test("the client tells a download that was cut from a shorter file", async () => {
  const cut = (await setUp()).client(({ headers }) => new Response("01234", { headers }));
  await expect(textAt(cut, "a.txt")).rejects.toMatchObject(refused("unavailable", /broke off/));
});

test("a file whose ETag a proxy dropped is an error, not a file with an empty version", async () => {
  const { client } = await setUp();
  const files = client((response) => {
    response.headers.delete("ETag");
    return response;
  });
  await expect(files.read("a.txt")).rejects.toMatchObject(refused("misconfigured", /no ETag/));
});
