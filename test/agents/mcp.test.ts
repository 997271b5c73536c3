import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { signToken } from "../../src/auth/index.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { createClient } from "../../src/client/index.ts";
import { HaversackError } from "../../src/contract/errors.ts";
import { service } from "../support/service.ts";
import { SECRET, startWorker } from "../support/worker.ts";
import { PDF, PNG } from "./media.ts";

let worker: Awaited<ReturnType<typeof startWorker>>;
beforeAll(async () => {
  worker = await startWorker({ variables: { HAVERSACK_RING: "1" } });
});
afterAll(() => worker?.stop());

describe.each(["legacy", "auto"] as const)("the official client against the Worker, negotiating as %s", (mode) => {
  const tokenFor = (claims = {}) => signToken({ secret: SECRET, tenant: mode, user: "ann", ...claims });
  const userOf = async () => createClient({ url: worker.url, token: await tokenFor() });

  /** `claims` is read on every request, as a host's header provider is. */
  async function connect(path, claims = {}) {
    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
    const authProvider = { token: () => tokenFor(claims) };
    await client.connect(new StreamableHTTPClientTransport(new URL(path, worker.url), { authProvider }));
    onTestFinished(() => client.close());
    async function call(name, input = {}) {
      const { content, isError } = await client.callTool({ name, arguments: input });
      return { text: content[0].text, isError };
    }
    return { client, call, names: async () => (await client.listTools()).tools.map(({ name }) => name) };
  }

  it("lists and calls every tool", async () => {
    await (await userOf())
      .session("a/b")
      .history()
      .append([{ role: "user", content: "Book Oslo" }]);
    await (await userOf()).session("a/b").files.write("dot.png", PNG);
    const { client, call, names } = await connect("/v1/sessions/a%2Fb/mcp");
    const file_name = "a.md";
    const shared = (prefix) => [
      [`${prefix}_write`, { file_name, content: "one\ntwo\n" }, "Wrote"],
      [`${prefix}_replace`, { file_name, old_string: "one", new_string: "1", replace_all: null }, "Replaced 1"],
      [`${prefix}_replace_lines`, { file_name, edits: [{ line_number: 2, new_line: "2" }] }, "Edited"],
      [`${prefix}_read`, { file_name }, "1\n2\n"],
      [`${prefix}_ls`, {}, "a.md"],
      [`${prefix}_grep`, { regex_pattern: "^2" }, "a.md:2\t2"],
    ];
    const steps = [
      ...shared("file_access"),
      ["file_access_read_lines", { file_name, start_line: 2 }, "2\t2"],
      ["file_download_link", { file_name }, worker.url],
      ["file_access_view", { file_name: "dot.png" }, "image/png"],
      ["file_access_delete", { file_name }, "Deleted"],
      ...shared("file_memory"),
      ["file_memory_delete", { file_name }, "Deleted"],
      ["session_list", {}, '"a/b"'],
      ["session_history", {}, "#0 user: Book Oslo"],
      ["session_search", { query: "oslo" }, "Book Oslo"],
    ];
    expect((await names()).sort()).toEqual(steps.map(([name]) => name).sort());
    for (const [name, input, expected] of steps) {
      const result = await call(name, input);
      expect(result, name).toEqual({ isError: false, text: expect.stringContaining(expected) });
      if (name === "file_download_link") expect(await (await fetch(result.text.split("\n")[0])).text()).toBe("1\n2\n");
    }
    expect(client.getInstructions()).toContain("notebook");
  });

  it("shows a picture as an image and a PDF as a resource, and reads UTF-16", async () => {
    await (await userOf()).session("m").files.writeMany([
      { path: "a.png", content: PNG },
      { path: "q 1/b.pdf", content: PDF },
      { path: "c.txt", content: Buffer.from("\ufeffgrüß", "utf16le").swap16() },
    ]);
    const { client, call } = await connect("/v1/sessions/m/mcp");
    const view = async (file_name) =>
      (await client.callTool({ name: "file_access_view", arguments: { file_name } })).content[1];
    expect(await view("a.png")).toEqual({ type: "image", mimeType: "image/png", data: PNG.toString("base64") });
    expect(await view("q 1/b.pdf")).toEqual({
      type: "resource",
      resource: { uri: "haversack:///q%201/b.pdf", mimeType: "application/pdf", blob: PDF.toString("base64") },
    });
    expect((await call("file_access_read", { file_name: "c.txt" })).text).toBe("grüß");
  });

  it("gives each tool its schema and hints", async () => {
    const { tools } = await (await connect("/v1/mcp")).client.listTools();
    for (const { name, annotations } of tools) {
      const writes = /write|delete|replace/.test(name);
      expect(annotations, name).toMatchObject({ readOnlyHint: !writes, destructiveHint: writes });
    }
    expect(tools[0].inputSchema).toMatchObject({ type: "object", required: ["file_name", "content"] });
  });

  it("at the fixed URL, connects without a session and takes each call's from its token", async () => {
    const claims = {};
    const { call, names } = await connect("/v1/mcp", claims);
    expect(await names()).toContain("file_access_write");
    expect(await call("file_access_ls")).toEqual({ isError: true, text: expect.stringContaining("missing_session") });
    for (const session of ["x", "y"]) {
      claims.session = session;
      await call("file_access_write", { file_name: "who", content: session });
    }
    expect(await (await (await userOf()).session("x").files.read("who")).text()).toBe("x");
    expect((await call("file_access_read", { file_name: "who" })).text).toBe("y");
  });

  it("offers a read token no tool that writes", async () => {
    const { call, names } = await connect("/v1/sessions/r/mcp", { scopes: ["read"] });
    expect(await names()).toContain("file_access_read");
    expect((await names()).join()).not.toMatch(/write|delete|replace/);
    await expect(call("file_access_write", { file_name: "a", content: "" })).rejects.toThrow("not found");
  });

  it("keeps a bound token to its session", async () => {
    await (await userOf())
      .session("other")
      .history()
      .append([{ role: "user", content: "private" }]);
    const { call } = await connect("/v1/mcp", { session: "mine" });
    expect((await call("session_list")).text).toBe("There are no sessions.");
    expect((await call("session_search", { query: "private" })).text).toBe("No matches.");
    expect((await call("session_history", { sessionId: "other" })).text).toContain("forbidden");
    await expect(connect("/v1/sessions/other/mcp", { session: "mine" })).rejects.toThrow();
  });

  it("offers a shared workspace the file tools that its grant allows", async () => {
    const path = "/v1/workspaces/tenant/handbook/mcp";
    const writer = await connect(path, { workspaces: { "tenant:handbook": "write" } });
    await writer.call("file_access_write", { file_name: "rules.md", content: "Be kind." });
    const reader = await connect(path, { user: "bob", workspaces: { "tenant:handbook": "read" } });
    expect((await reader.names()).join()).not.toMatch(/write|memory|session/);
    expect((await reader.call("file_access_read", { file_name: "rules.md" })).text).toBe("Be kind.");
    await expect(connect(path)).rejects.toThrow();
  });

  it("writes a file of 5 MiB, which is over the SDK's own bound", async () => {
    const { call } = await connect("/v1/sessions/big/mcp");
    const result = await call("file_access_write", { file_name: "big", content: "x".repeat(5 << 20) });
    expect(result.text).toContain(`${5 << 20} bytes`);
  });
});

it.each([new Error("bucket-7 is gone"), new HaversackError("misconfigured", "bucket-7 is gone")])(
  "logs a fault of the server's, and keeps its cause from the model: %s",
  async (fault) => {
    const { ask, logs } = service({ store: intercept(memoryBucket(), () => Promise.reject(fault)) });
    const response = await ask("POST", "/v1/sessions/s/mcp", {
      headers: { Accept: "application/json, text/event-stream" },
      json: { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "file_access_ls" } },
    });
    const answer = await response.text();
    expect(answer).toContain('"isError":true');
    expect(answer).not.toContain("bucket-7");
    await expect.poll(() => logs[0]?.cause).toContain("bucket-7");
  },
);

it("refuses a request without a token", async () => {
  expect((await fetch(`${worker.url}/v1/mcp`, { method: "POST", body: "{}" })).status).toBe(401);
});

it.each([
  [undefined, [], 200],
  ["http://haversack.test", [], 200],
  ["https://haversack.test", [], 200],
  ["https://other.test", ["https://other.test"], 200],
  ["https://other.test", ["*"], 200],
  ["https://other.test", [], 403],
  ["https://other.test", ["https://app.test"], 403],
  ["http://haversack.test:81", [], 403],
  ["null", [], 403],
])("a call from the origin %s, with %j allowed, gets %i", async (origin, corsOrigins, status) => {
  const { ask, client } = service({ corsOrigins });
  const headers = { Accept: "application/json, text/event-stream", ...(origin && { Origin: origin }) };
  const params = { name: "file_access_write", arguments: { file_name: "a", content: "x" } };
  const json = { jsonrpc: "2.0", id: 1, method: "tools/call", params };
  const response = await ask("POST", "/v1/sessions/s/mcp", { headers, json });
  await response.text();
  expect(response.status).toBe(status);
  expect((await client().session("s").files.stat("a")) !== null).toBe(status === 200);
});
