import type { DirectoryEntry, ListOptions } from "../../contract/files.ts";
import { pages } from "../../wire/steps.ts";
import { connectWorkspace, requireSession, type WorkspaceOptions } from "../connect.ts";
import { EXIT, missing } from "../failure.ts";
import { print, printContent, sizeText, timeText, warn } from "../output.ts";
import { entriesIn, namesDirectory } from "./paths.ts";

function describeEntry({ name, type, size, modifiedAt = "", invalid }: DirectoryEntry): string {
  const facts = `${(size === undefined ? "" : sizeText(size)).padStart(8)}  ${timeText(modifiedAt).padEnd(20)}`;
  return `${facts}  ${name}${type === "directory" ? "/" : ""}${invalid ? `\t(${invalid})` : ""}`;
}

export async function ls(session: string, path = "", options: WorkspaceOptions & ListOptions): Promise<void> {
  const files = await connectWorkspace(session, options);
  const file = namesDirectory(path) ? null : await files.stat(path);
  if (file) {
    const { size, version, modifiedAt } = file;
    return print([{ name: file.path, type: "file", size, version, modifiedAt }], options, describeEntry);
  }
  for await (const entries of entriesIn(files, path, options)) {
    if (!entries.length) await requireSession(session, options);
    await print(entries, options, describeEntry);
  }
}

export async function cat(session: string, paths: string[], options: WorkspaceOptions): Promise<void> {
  const files = await connectWorkspace(session, options);
  for (const given of paths) {
    const file = (await files.read(given)) ?? missing("file", given);
    if (options.json) {
      const { path, size, version, contentType } = file;
      const base64 = Buffer.from(await file.bytes()).toString("base64");
      await print([{ path, size, version, contentType, base64 }], options);
    } else await printContent(file.body);
  }
}

interface GrepOptions extends WorkspaceOptions {
  ignoreCase?: boolean;
  fixedStrings?: boolean;
  filesWithMatches?: boolean;
  glob?: string;
}

export async function grep(
  session: string,
  pattern: string,
  path: string | undefined,
  options: GrepOptions,
): Promise<void> {
  const files = await connectWorkspace(session, options);
  const { glob, fixedStrings, ignoreCase } = options;
  const query = { pattern, path, glob, literal: fixedStrings, caseSensitive: !ignoreCase };
  let last: string | undefined;
  for await (const { results, skipped = [] } of pages((cursor) => files.search({ ...query, cursor }))) {
    for (const { path, reason } of skipped) warn(`Not searched: ${path}. ${reason}`);
    for (const { path, matches } of results) {
      const lines = matches.map((match) => ({ path, ...match }));
      if (!options.filesWithMatches) await print(lines, options, ({ line, text }) => `${path}:${line}:${text}`);
      // A file's matches may run over two pages.
      else if (path !== last) await print([{ path }], options, () => path);
      last = path;
    }
  }
  if (last !== undefined) return;
  await requireSession(session, options);
  process.exitCode = EXIT.failed;
}

const HOUR_SECONDS = 3600;

/** A link ends no later than the token that asked for it. */
const TOKEN_MARGIN_SECONDS = 60;

interface LinkOptions extends WorkspaceOptions {
  expires?: number;
  upload?: boolean;
  directory?: boolean;
}

export async function link(session: string, path: string, options: LinkOptions): Promise<void> {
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
