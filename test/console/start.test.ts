import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";

const env = { PATH: process.env.PATH };

test("the commands find the Worker of npm start and its secret, for as long as it runs", {
  timeout: 120_000,
}, async () => {
  const cwd = await mkdtemp(join(tmpdir(), "haversack-started-"));
  const worker = spawn(process.execPath, [resolve("scripts/start.ts"), "--port", "0"], { cwd, env });
  const exited = once(worker, "close");
  const stop = () => worker.kill() && exited;
  onTestFinished(async () => {
    await stop();
    await rm(cwd, { recursive: true, force: true });
  });
  let output = "";
  worker.stdout.on("data", (piece) => (output += piece));
  await expect.poll(() => output, { timeout: 60_000 }).toContain("Console: ");
  const haversack = async (...args: string[]) =>
    (await promisify(execFile)(process.execPath, [resolve("src/cli/main.ts"), ...args], { cwd, env })).stdout;

  const url = `${output.match(/http:\/\/[\d.:]+/)?.[0]}/v1/sessions/demo/files/a.txt`;
  const headers = { Authorization: `Bearer ${(await haversack("token")).trim()}` };
  expect((await fetch(url, { method: "PUT", headers, body: "Hello" })).ok).toBe(true);
  expect(await haversack("cat", "demo", "a.txt")).toBe("Hello");

  await stop();
  await expect(haversack("cat", "demo", "a.txt")).rejects.toThrow("There is no data in .haversack");
  expect(await readdir(cwd)).toEqual([".wrangler"]);
});
