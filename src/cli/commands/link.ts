import { connectWorkspace, type WorkspaceOptions } from "../connect.ts";
import { missing } from "../failure.ts";
import { print, warn } from "../output.ts";

const HOUR_SECONDS = 3600;

/** A link ends no later than the token that asked for it. */
const TOKEN_MARGIN_SECONDS = 60;

interface Options extends WorkspaceOptions {
  expires?: number;
  upload?: boolean;
  directory?: boolean;
}

export async function run(session: string, path: string, options: Options): Promise<void> {
  const { expires: expiresIn = HOUR_SECONDS } = options;
  const needs = { service: "A link", expiresIn: expiresIn + TOKEN_MARGIN_SECONDS };
  const files = await connectWorkspace(session, options, needs);
  const kind = options.upload ? "upload" : options.directory ? "directory" : "file";
  // Signing does not look, and a mistyped path is better found now than by whoever gets the link.
  if (kind !== "upload" && !(await (kind === "file" ? files.stat(path) : files.list(path, { limit: 1 })))) {
    missing(kind, path);
  }
  const link = await files.link(path, { kind, expiresIn });
  if (Date.parse(link.expiresAt) < Date.now() + (expiresIn - TOKEN_MARGIN_SECONDS) * 1000) {
    warn(`The link ends at ${link.expiresAt}, with the token that asked for it.`);
  }
  await print([link], options, ({ url }) => url);
}
