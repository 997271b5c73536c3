import { spawnSync } from "node:child_process";
import { expect, it } from "vitest";
import { HaversackError, hasCode } from "../../src/index.ts";

it("an error's code decides the types of its fields", () => {
  const tsc = spawnSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", import.meta.dirname]);
  expect({ status: tsc.status, printed: String(tsc.stdout) }).toEqual({ status: 0, printed: "" });
});

it("an error has its name, code, status and fields", () => {
  const error = new HaversackError("limit_exceeded", "Too large.", { max: 1 });
  expect(error).toMatchObject({ name: "HaversackError", code: "limit_exceeded", status: 413, fields: { max: 1 } });
  expect([hasCode(error, "not_found", "limit_exceeded"), hasCode(error, "not_found")]).toEqual([true, false]);
});
