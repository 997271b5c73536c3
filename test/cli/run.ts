import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, vi } from "vitest";
import { createClient, type User } from "../../src/client/index.ts";

const inProject = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const PATIENTLY = { timeout: 60_000 };

const AS_TERMINAL = "data:text/javascript,process.stdout.isTTY=process.stderr.isTTY=true";

export interface Launch {
  env?: Record<string, string>;
  input?: string | Uint8Array;
  /** Has the command take its output for a terminal. */
  terminal?: boolean;
  /** The program and its first arguments; by default, the CLI's source. */
  command?: string[];
}

/** An empty working folder for commands. It goes, with whatever still runs there, when the suite ends. */
export function useFolder() {
  const path = mkdtempSync(join(tmpdir(), "haversack-cli-"));
  const stops: (() => Promise<unknown>)[] = [];
  afterAll(async () => {
    await Promise.all(stops.map((stop) => stop()));
    rmSync(path, { recursive: true, force: true });
  });

  function start(args: string[], { env, input, terminal, command }: Launch = {}) {
    const own = [process.execPath, ...(terminal ? ["--import", AS_TERMINAL] : []), inProject("src/cli/main.ts")];
    const [program = "", ...first] = command ?? own;
    // Nothing is inherited, so that no test can reach a bucket or a service that the machine is set up for.
    const base = { NODE_COMPILE_CACHE: inProject("node_modules/.cache/cli"), AWS_EC2_METADATA_DISABLED: "true" };
    const child = spawn(program, [...first, ...args], { cwd: path, env: { ...base, HOME: path, ...env } });
    const [out, err]: Buffer[][] = [[], []];
    child.stdout.on("data", (piece) => out.push(piece));
    child.stderr.on("data", (piece) => err.push(piece));
    child.stdin.on("error", () => {}).end(input);
    const stdout = () => String(Buffer.concat(out));
    const stderr = () => String(Buffer.concat(err));
    const ended = once(child, "close").then(([code]) => ({
      code,
      stdout: stdout(),
      stderr: stderr(),
      bytes: () => Buffer.concat(out),
      json: () => jsonLines(stdout()),
    }));
    function stop(signal: NodeJS.Signals = "SIGTERM") {
      child.kill(signal);
      return ended;
    }
    stops.push(() => stop("SIGKILL"));
    return { child, stdout, stderr, ended, stop };
  }

  async function serve(args: string[] = [], launch?: Launch) {
    const server = start(["serve", "--port", "0", ...args], launch);
    await vi.waitUntil(() => server.stdout().includes("http://") || server.child.exitCode !== null, PATIENTLY);
    const url = server.stdout().match(/http:\/\/127\.0\.0\.1:\d+/)?.[0];
    if (!url) throw new Error((await server.ended).stderr);
    return { ...server, url, token: server.stdout().match(/^TOKEN=(.+)/m)?.[1] as string };
  }

  function write(files: Record<string, string | Uint8Array>) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(path, name)), { recursive: true });
      writeFileSync(join(path, name), content);
    }
  }

  /** A string is split at its spaces. */
  const run = (args: string | string[], launch?: Launch) =>
    start(typeof args === "string" ? args.split(" ") : args, launch).ended;

  return { path, at: (name: string) => join(path, name), start, serve, write, run };
}

/** A folder in which `haversack serve` runs with no settings, and a client of that server. */
export function useServedFolder() {
  const served = { ...useFolder(), user: undefined as unknown as User, url: "" };
  beforeAll(async () => {
    const { url, token } = await served.serve();
    Object.assign(served, { url, user: createClient({ url, token }) });
  });
  return served;
}

export const jsonLines = (text: string) =>
  text
    .split("\n")
    .filter((line) => line.startsWith("{"))
    .map((line) => JSON.parse(line));
