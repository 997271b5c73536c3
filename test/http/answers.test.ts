import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { service } from "../support/service.ts";

test("a handler compiles only if it returns what its route declares", () => {
  const tsc = ["node_modules/typescript/bin/tsc", "-p", "test/http/types"];
  expect(spawnSync(process.execPath, tsc, { encoding: "utf8" })).toMatchObject({ stdout: "", status: 0 });
}, 120_000);

const list = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });

test.each([
  [200, list, {}],
  [202, JSON.stringify({ jsonrpc: "2.0", method: "notifications/initialized" }), {}],
  [400, "{}", {}],
  [400, "{", {}],
  [406, list, { Accept: "text/html" }],
  [415, list, { "Content-Type": "text/plain" }],
])("the MCP route declares its %i to %s, which the compiler cannot check", async (status, body, given) => {
  const { ask } = service();
  const { paths } = await (await ask("GET", "/openapi.json")).json();
  const headers = { Accept: "application/json, text/event-stream", "Content-Type": "application/json", ...given };
  const response = await ask("POST", "/v1/mcp", { body, headers });
  expect(response.status).toBe(status);
  const { content } = paths["/v1/mcp"].post.responses[status];
  expect(content ? Object.keys(content) : [null]).toContain(response.headers.get("Content-Type"));
});
