import { describe, expect, it } from "vitest";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { bashTool } from "../../src/shell/tool.ts";
import { service, tokenFor } from "../support/service.ts";
import { desk } from "./desk.ts";
import { ADAPTERS, IDS } from "./steps.ts";
import { localStore, STORES } from "./stores.ts";

const kindsOf = async (files, label) =>
  Object.fromEntries((await files.changes(label)).changes.map(({ path, kind }) => [path, kind]));

describe.each(STORES)("a run with a label %s", (_, storeOn) => {
  it.each(ADAPTERS)("can be undone, all but its notes, when its calls are made %s", async (_, step) => {
    const bucket = memoryBucket();
    const { harness } = desk(storeOn(bucket), {}, { extraTools: [bashTool()] });
    const { run, files, stored } = desk(localStore(bucket));
    await files.writeMany(["a", "b"].map((path) => ({ path, content: "10" })));
    const calls = [
      ["file_access_replace", { file_name: "a", old_string: "10", new_string: "100" }],
      ["file_access_replace_lines", { file_name: "a", edits: [{ line_number: 1, new_line: "1000" }] }],
      ["file_access_delete", { file_name: "b" }],
      ["bash", { command: "cp a c" }],
      ["file_memory_write", { file_name: "note", content: "" }],
    ];
    await step(harness, calls, { ...IDS, label: "turn" });
    expect(await kindsOf(files, "turn")).toEqual({ a: "modified", b: "deleted", c: "added" });
    expect(await kindsOf(run.notes, "turn")).toEqual({});
    await files.undo("turn");
    expect(await Promise.all(["a", "b", "c"].map(stored))).toEqual(["10", "10", undefined]);
  });
});

it("a label alone applies to the enclosing run's session, and a bad one fails at once", async () => {
  const { harness, files } = desk(localStore());
  await harness.withSession(IDS, async () => (await harness.open({ label: "inner" }).files()).write("a", ""));
  expect(await kindsOf(files, "inner")).toEqual({ a: "added" });
  expect(() => harness.open({ ...IDS, label: "" })).toThrow(/label/);
});

describe("over MCP", () => {
  async function write(path, headers = {}) {
    const { ask, bucket } = service();
    const params = { name: "file_access_write", arguments: { file_name: "a", content: "" } };
    const response = await ask("POST", path, {
      token: await tokenFor({ session: "s" }),
      headers: { Accept: "application/json, text/event-stream", ...headers },
      json: { jsonrpc: "2.0", id: 1, method: "tools/call", params },
    });
    return { answer: await response.text(), files: localStore(bucket).user(IDS).session("s").files };
  }

  it.each(["/v1/mcp", "/v1/sessions/s/mcp"])("%s tracks under the label in the query or the header", async (path) => {
    for (const { files } of [await write(`${path}?label=%C3%A9`), await write(path, { "Haversack-Label": "%C3%A9" })]) {
      expect(await kindsOf(files, "é")).toEqual({ a: "added" });
    }
  });

  it.each([
    ["/v1/mcp?label=a", "b"],
    ["/v1/mcp", "100%"],
    ["/v1/mcp", ""],
  ])("%s with the header %j writes nothing", async (path, label) => {
    const { answer, files } = await write(path, { "Haversack-Label": label });
    expect(answer).toMatch(/invalid_(request|id).*label/i);
    expect(await files.stat("a")).toBeNull();
  });
});
