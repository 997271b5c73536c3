import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { SETTING_NAMES } from "../../functions/settings.ts";

const run = promisify(execFile);
const env = { ...process.env, ...Object.fromEntries(SETTING_NAMES.map((name) => [name, ""])), no_proxy: "127.0.0.1" };

async function newFolder() {
  const folder = await mkdtemp(join(tmpdir(), "haversack-start-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs `npm start` until it has printed its welcome. Other tests read the console's bundle, so it is not built again. */
async function start(folder: string) {
  const child = spawn("npm", ["start", "--ignore-scripts", "--", "--port", "0", "--data", folder], { env });
  const exited = once(child, "close");
  // Its output closes only when the server behind npm and its shell has ended too.
  const stop = () => child.kill("SIGTERM") && exited;
  onTestFinished(async () => void (await stop()));
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (piece) => (output += piece));
  await expect.poll(() => output, { timeout: 60_000 }).toMatch(/\ncurl -sS "\$\(.+\n/);
  const commands = output.split("\n").filter((line) => /^(TOKEN=|curl )/.test(line));
  return { url: output.match(/http:\/\/127\.0\.0\.1:\d+/)?.[0], commands, stop };
}

test("npm start prints commands that work, and data and tokens survive a restart", async () => {
  const folder = await newFolder();
  const first = await start(folder);
  const { stdout } = await run("sh", ["-ec", first.commands.join("\n")], { env });
  expect(stdout).toContain('{"role":"user","content":"Hello"}\n');
  expect(stdout).toContain("Hello from a file");
  await first.stop();

  const { url } = await start(folder);
  const headers = { Authorization: `Bearer ${first.commands[0]?.slice("TOKEN=".length)}` };
  const read = async (path: string) => (await fetch(`${url}/v1/sessions/demo/${path}`, { headers })).text();
  expect(await read("history")).toBe('{"role":"user","content":"Hello"}\n');
  expect(await read("files/hello.txt")).toBe("Hello from a file");
});

test.each([
  [{ HAVERSACK_SECRET: "short" }, "HAVERSACK_SECRET has only 5 bytes"],
  [{ HAVERSACK_RING: "many" }, "HAVERSACK_RING"],
])("npm start with %j stops and says why", async (setting, reason) => {
  const starting = run(process.execPath, ["scripts/start.ts", "--port", "0", "--data", await newFolder()], {
    env: { ...env, ...setting },
  });
  await expect(starting).rejects.toMatchObject({ code: 1, stderr: expect.stringContaining(reason) });
});

test("wrangler deploy --dry-run makes a Worker of at most 460 KiB gzipped, besides the console's page", async () => {
  const folder = await newFolder();
  const wrangler = ["node_modules/wrangler/bin/wrangler.js", "deploy", "--dry-run", "--outdir", folder];
  const { stdout } = await run(process.execPath, wrangler, { env: { ...env, WRANGLER_LOG_PATH: folder } });
  expect(stdout).toContain("env.BUCKET");
  // One wider character, as in a regular expression, makes V8 hold and parse the whole script at two bytes each.
  expect((await readFile(join(folder, "worker.js"), "utf8")).match(/\P{ASCII}/gu)).toBeNull();
  const gzipped = async (file: string) => gzipSync(await readFile(file)).length;
  expect(
    (await gzipped(join(folder, "worker.js"))) - (await gzipped("functions/console.generated.ts")),
  ).toBeLessThanOrEqual(460 * 1024);
});
