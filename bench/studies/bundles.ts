import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { type BuildOptions, build } from "esbuild";
import { figure, markdown } from "../markdown.ts";
import { median } from "../runner.ts";

const STARTS = 5;

async function gzipped(entry: string, options: BuildOptions): Promise<string> {
  const common = { bundle: true, minify: true, format: "esm" } as const;
  const { outputFiles } = await build({ ...common, ...options, entryPoints: [entry], write: false });
  return `${figure(gzipSync(outputFiles.map((file) => file.text).join("")).length / 1024, 1)} KiB`;
}

/** What `wrangler check startup` says of the Worker as it would be deployed. */
async function checkStartup(): Promise<{ ms: number; kib: number }> {
  const folder = await mkdtemp(join(tmpdir(), "haversack-bench-"));
  const args = ["node_modules/wrangler/bin/wrangler.js", "check", "startup", "--outfile", join(folder, "profile")];
  const { stdout } = await promisify(execFile)(process.execPath, args);
  await rm(folder, { recursive: true });
  return { ms: Number(/Active: ([\d.]+) ms/.exec(stdout)?.[1]), kib: Number(/gzip: ([\d.]+) KiB/.exec(stdout)?.[1]) };
}

export async function study(): Promise<string> {
  const starts = [];
  while (starts.length < STARTS) starts.push(await checkStartup());
  // As wrangler builds it, but for the console's page.
  const worker = {
    conditions: ["workerd", "worker", "browser"],
    external: ["node:*", "cloudflare:*", "*/console.generated.ts"],
  };
  return markdown(
    ["Start-up and size", "Figure"],
    [
      ["Worker start-up", `${figure(median(starts.map(({ ms }) => ms)))} ms`],
      ["Worker, gzipped", `${figure(median(starts.map(({ kib }) => kib)), 1)} KiB`],
      ["Worker without the console, gzipped", await gzipped("functions/worker.ts", worker)],
      ["Browser client, gzipped", await gzipped("src/client/index.ts", { platform: "browser" })],
    ],
  );
}
