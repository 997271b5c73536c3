import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Whose sessions a local folder holds, unless others are named. */
export const LOCAL_CALLER = { tenant: "local", user: "me" };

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
  if (!existsSync(ignored)) writePrivate(ignored, "/.gitignore\n/secret\n/server.json\n/objects\n/uploads\n/locks\n");
  writePrivate(join(folder, "secret"), secret);
  return secret;
}

/** What the last server noted. It may have been killed since; only the folder's lock tells. */
export const notedServer = (folder: string): LocalServer | undefined =>
  JSON.parse(read(join(folder, "server.json")) ?? "null") ?? undefined;

export const noteServer = (folder: string, server: LocalServer): void =>
  writePrivate(join(folder, "server.json"), JSON.stringify(server));

export const forgetServer = (folder: string): void => rmSync(join(folder, "server.json"), { force: true });
