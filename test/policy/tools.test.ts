import { expect, test } from "vitest";
import { createHarness } from "../../src/agents/index.ts";
import { createShell } from "../../src/shell/index.ts";
import { createStore } from "../../src/store.ts";
import { service } from "../support/service.ts";

const ids = { tenant: "acme", user: "ann", session: "s" };
const FULL = "used up its storage quota of 0 bytes. Delete files or conversations to make room.";

async function overQuota() {
  const { bucket, client } = service();
  await client().session("s").files.write("old.md", "old\n");
  const store = createStore({ bucket });
  await store.tenant("acme").setPolicy({ quotaBytes: 0 });
  return { store, bucket, files: store.user(ids).session("s").files };
}

test("a model's tool is told why it cannot write, and can still delete", async () => {
  const { store, files } = await overQuota();
  const harness = createHarness({ store });
  const call = (name: string, input: object) =>
    harness.tools.find((tool) => tool.name === name).call(harness.open(ids), input);
  for (const name of ["file_access_write", "file_memory_write"]) {
    const { text, isError } = await call(name, { file_name: "a.md", content: "a" });
    expect([isError, text]).toEqual([true, expect.stringContaining(FULL)]);
  }
  expect((await call("file_access_delete", { file_name: "old.md" })).isError).toBe(false);
  expect((await files.list()).entries).toEqual([]);

  await store.tenant("acme").setPolicy({ suspended: true });
  const { text } = await call("file_access_write", { file_name: "a.md", content: "a" });
  expect(text).toMatch(/account is suspended.*tell the user/);
});

test("so is one over MCP", async () => {
  const { bucket } = await overQuota();
  const params = { name: "file_access_write", arguments: { file_name: "a.md", content: "a" } };
  const response = await service({ store: bucket }).ask("POST", "/v1/sessions/s/mcp", {
    json: { jsonrpc: "2.0", id: 1, method: "tools/call", params },
    headers: { Accept: "application/json, text/event-stream" },
  });
  expect(await response.text()).toContain(FULL);
});

test("the shell stores nothing new and says why, loses nothing to a refused move, and can still read and delete", async () => {
  const { files } = await overQuota();
  const shell = createShell(files);
  const names = async () => (await files.list()).entries.map(({ name }) => name);
  expect(await shell.exec("echo new > new.md")).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(FULL) });
  await shell.exec("cat old.md old.md > twice.md; rm old.md");
  expect(await names()).toEqual(["old.md"]);
  expect(await shell.exec("cat old.md && rm old.md")).toMatchObject({ exitCode: 0, stdout: "old\n" });
  expect(await names()).toEqual([]);
});
