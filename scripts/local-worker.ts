import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { Miniflare, type WorkerOptions } from "miniflare";

const inProject = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** The Worker and all that it imports, as one script. */
export async function bundleWorker(entry = inProject("scripts/local-entry.ts")): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [entry],
    bundle: true,
    write: false,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    external: ["node:*", "cloudflare:*"],
  });
  return outputFiles.map((file) => file.text).join("");
}

export interface LocalWorker {
  script: string;
  variables: Record<string, string>;
  /** Besides the R2 bucket `BUCKET`, or in its place. */
  bindings?: WorkerOptions["config"]["env"];
  /** Queues that it consumes. */
  triggers?: WorkerOptions["config"]["triggers"];
  /** Where R2 buckets are kept; without it they go with the Worker. */
  folder?: string;
  host?: string;
  port?: number;
  /** Opens the V8 inspector on loopback; 0 picks a port. */
  inspectorPort?: number;
  onLog(line: string): void;
}

/** Runs the Worker in workerd, with no account and no calls to Cloudflare. End it with `dispose()`. */
export async function runWorker(options: LocalWorker): Promise<Miniflare> {
  const { script, variables, bindings, folder, host = "127.0.0.1", port = 0, onLog } = options;
  const toml = await readFile(inProject("wrangler.toml"), "utf8");
  const texts = Object.entries(variables).map(([name, value]) => [name, { type: "text", value }]);
  const config = {
    name: "haversack",
    triggers: options.triggers,
    compatibilityDate: toml.match(/^compatibility_date = "(.+)"/m)?.[1] ?? "",
    manifest: { mainModule: "worker.js", modules: { "worker.js": { type: "esm" as const, contents: script } } },
    env: { BUCKET: { type: "r2", name: "haversack" }, ...Object.fromEntries(texts), ...bindings },
  };
  const miniflare = new Miniflare({
    cf: false,
    telemetry: { enabled: false },
    host,
    port,
    inspectorPort: options.inspectorPort,
    resourcePersistencePath: folder,
    unsafeTriggerHandlers: true,
    handleStructuredLogs: ({ message }) => onLog(message),
    workers: [{ config }],
  });
  await miniflare.ready;
  return miniflare;
}
