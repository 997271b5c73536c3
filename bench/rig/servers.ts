import type { ChildProcess } from "node:child_process";
import { execFile, spawn } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { promisify } from "node:util";
import { bundleWorker, type LocalWorker, runWorker } from "../../scripts/local-worker.ts";
import { signToken } from "../../src/auth/index.ts";
import type { S3Options } from "../../src/bucket/s3/s3.ts";
import { SECRET, s3Variables } from "../../test/support/worker.ts";

/** The command as it is installed, compiled. */
export const CLI = new URL("../../dist/src/cli/main.js", import.meta.url).pathname;

export interface Server {
  url: string;
  pid: number;
  /** Without warning: nothing is finished or flushed. */
  kill(): Promise<unknown>;
}

export const TENANT = "bench";

export const tokenOf = (user: string): Promise<string> =>
  signToken({ secret: SECRET, tenant: TENANT, user, expiresIn: 86_400 });

export const variablesFor = (s3: S3Options): Record<string, string> => ({
  ...s3Variables(s3),
  HAVERSACK_SECRET: SECRET,
});

/** The real Worker in workerd, with the paid plan's subrequests: on `s3`, or else on a local R2 binding. */
export async function startWorker(
  s3?: S3Options,
  more: Partial<LocalWorker> = {},
): Promise<Server & { inspector(): Promise<URL> }> {
  const script = more.script ?? (await bundleWorker());
  const variables = { ...(s3 ? variablesFor(s3) : { HAVERSACK_SECRET: SECRET }), HAVERSACK_SUBREQUESTS: "10000" };
  // Miniflare does not tell which process it has started.
  const started: ChildProcess[] = [];
  const note = (event: unknown): void => void started.push((event as { process: ChildProcess }).process);
  subscribe("child_process", note);
  const miniflare = await runWorker({ script, variables, onLog() {}, inspectorPort: 0, ...more });
  unsubscribe("child_process", note);
  return {
    url: (await miniflare.ready).origin,
    pid: started.at(-1)?.pid ?? 0,
    kill: () => miniflare.dispose(),
    inspector: () => miniflare.getInspectorURL(),
  };
}

/** `haversack serve`. */
export async function startNodeServer(s3: S3Options, nodeOptions: string[] = []): Promise<Server> {
  const args = [...nodeOptions, CLI, "serve", "--port", "0", "--sweep-every", "0", "--json"];
  const child = spawn(process.execPath, args, { env: variablesFor(s3), stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  process.once("exit", () => child.kill("SIGKILL"));
  const [line] = await once(child.stdout, "data");
  child.stdout.resume();
  return { url: JSON.parse(line).url, pid: child.pid ?? 0, kill: async () => child.kill("SIGKILL") && exited };
}

/** A process's resident memory, in MiB. */
export async function memoryOf({ pid }: Server): Promise<number> {
  const { stdout } = await promisify(execFile)("ps", ["-o", "rss=", "-p", String(pid)]);
  return Number(stdout) / 1024;
}
