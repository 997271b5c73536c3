import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Whose sessions a local folder holds, unless others are named. */
export const LOCAL_CALLER = { tenant: "local", user: "me" };

/** The folders that the commands and `npm start` use, unless they are given another. */
export const DEFAULT_FOLDER = { commands: ".haversack", start: ".wrangler/local" };

/** How the commands in a folder reach the server that holds it. */
export interface LocalServer {
  url: string;
  /** Lets a command sweep and examine the folder through the server. */
  key: string;
}

const read = (file: string): string | undefined => (existsSync(file) ? readFileSync(file, "utf8").trim() : undefined);

function writePrivate(file: string, text: string): void {
  writeFileSync(`${file}.new`, text, { mode: 0o600, flush: true });
  renameSync(`${file}.new`, file);
}

export const isDataFolder = (folder: string): boolean => existsSync(join(folder, "objects"));

export const keptSecret = (folder: string): string | undefined => read(join(folder, "secret"));

/** Made once and kept, so that tokens and links outlive a restart. */
export function localSecret(folder: string): string {
  const kept = keptSecret(folder);
  if (kept !== undefined) return kept;
  const secret = randomBytes(32).toString("hex");
  mkdirSync(folder, { recursive: true });
  const ignored = join(folder, ".gitignore");
  if (!existsSync(ignored))
    writePrivate(ignored, "/.gitignore\n/secret\n/server.json\n/started.json\n/objects\n/uploads\n/locks\n");
  writePrivate(join(folder, "secret"), secret);
  return secret;
}

/** What the last server noted. It may have been killed since; only the folder's lock tells. */
export const notedServer = (folder: string): LocalServer | undefined =>
  JSON.parse(read(join(folder, "server.json")) ?? "null") ?? undefined;

export const noteServer = (folder: string, server: LocalServer): void =>
  writePrivate(join(folder, "server.json"), JSON.stringify(server));

export const forgetServer = (folder: string): void => rmSync(join(folder, "server.json"), { force: true });

/** The Worker that `npm start` runs. Its folder is workerd's, so commands reach its data over HTTP alone. */
export interface StartedWorker {
  url: string;
  pid: number;
  /** False if it was given a secret, which is then not written to the disk. */
  usesKeptSecret: boolean;
}

/** Leaves word for the commands, until this process ends. */
export function noteStarted(folder: string, worker: Omit<StartedWorker, "pid">): void {
  const file = join(folder, "started.json");
  mkdirSync(folder, { recursive: true });
  writePrivate(file, JSON.stringify({ ...worker, pid: process.pid }));
  process.once("exit", () => rmSync(file, { force: true }));
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** The running Worker that a command's folder stands for. A folder that holds data of its own stands for none. */
export function startedWorker(data: string): (StartedWorker & { folder: string }) | undefined {
  if (isDataFolder(data)) return undefined;
  for (const folder of data === DEFAULT_FOLDER.commands ? [data, DEFAULT_FOLDER.start] : [data]) {
    const worker: StartedWorker | null = JSON.parse(read(join(folder, "started.json")) ?? "null");
    if (worker && isRunning(worker.pid)) return { ...worker, folder };
  }
  return undefined;
}

/** The secret of the local server that a command's folder stands for, if that has one of its own. */
export function secretOfFolder(data: string): string | undefined {
  const worker = startedWorker(data);
  if (!worker) return keptSecret(data);
  return worker.usesKeptSecret ? keptSecret(worker.folder) : undefined;
}
