import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { createApp } from "../../functions/app.ts";
import manifest from "../../package.json" with { type: "json" };
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { createStore } from "../../src/store.ts";
import { listen } from "./serve.ts";
import { SECRET } from "./worker.ts";

const sources = Object.entries(manifest.exports).map(([subpath, built]) => [
  subpath.replace(".", "haversack"),
  resolve(built.replace("./dist/", "").replace(/js$/, "ts")),
]);

/** The code with the package's exports taken from their source, and other imports from their stand-ins. */
export function onSource(code: string, standIns: Record<string, string> = {}) {
  const targets = { ...Object.fromEntries(sources), ...standIns };
  return code.replace(/from "(.*?)"/g, (_, name) => `from ${JSON.stringify(targets[name] ?? name)}`);
}

/** The TypeScript blocks of a Markdown page. */
export async function examplesIn(page: string) {
  return Array.from((await readFile(page, "utf8")).matchAll(/^```ts\n(.*?)^```/gms), ([, code]) => code as string);
}

/** Runs the code as a program, with a service of its own at HAVERSACK_URL. `user` is u1 of acme on that service. */
export async function runExample(code: string, { standIns = {}, cwd = ".", env = {} } = {}) {
  const bucket = memoryBucket();
  const { url, stop } = await listen(createApp({ bucket, secret: SECRET, log: () => {} }).fetch);
  onTestFinished(stop);
  const options = { cwd, env: { HAVERSACK_URL: url, HAVERSACK_SECRET: SECRET, ...env } };
  const program = promisify(execFile)(process.execPath, ["--input-type=module-typescript"], options);
  program.child.stdin?.end(onSource(code, standIns));
  return { printed: (await program).stdout.trim(), user: createStore({ bucket }).user({ tenant: "acme", user: "u1" }) };
}
