import { FsError, type FsInfo, FsVersion } from "@deepseek-ai/dsh-fs";
import type { DirectoryEntry, FileContent, ListOptions } from "../../contract/files.ts";
import { pages } from "../../wire/steps.ts";
import { piecesOf } from "../../wire/streams.ts";
import { asFsError, checkSignal } from "./failures.ts";
import type { FileLocation } from "./locations.ts";

export async function infoAt({ files, path }: FileLocation): Promise<FsInfo | undefined> {
  if (path === null) return undefined;
  const file = path ? await files.stat(path) : null;
  if (file) return { type: "file", version: FsVersion(file.version), size: file.size };
  const listing = await files.list(path);
  return listing ? { type: "directory", version: FsVersion(listing.version) } : undefined;
}

/** Says why there is no file, or no directory, at a place. */
export async function refuseMissing(
  location: FileLocation,
  shown: string,
  wanted: "file" | "directory",
): Promise<never> {
  const found = (await infoAt(location))?.type ?? wanted;
  if (found === wanted) throw new FsError(`There is no ${wanted} "${shown}".`, "FS_NOT_FOUND");
  const code = wanted === "file" ? "FS_NOT_REGULAR_FILE" : "FS_NOT_DIRECTORY";
  throw new FsError(`"${shown}" is a ${found}, not a ${wanted}.`, code);
}

export async function openFile(location: FileLocation, shown: string): Promise<FileContent> {
  return (location.path && (await location.files.read(location.path))) || refuseMissing(location, shown, "file");
}

export async function refuseOver(file: FileContent, maxBytes: number): Promise<void> {
  if (file.size <= maxBytes) return;
  await file.body.cancel();
  throw new FsError(`"${file.path}" has ${file.size} bytes, and the limit is ${maxBytes}.`, "FS_TOO_LARGE");
}

export async function* textPieces(file: FileContent, signal?: AbortSignal): AsyncGenerator<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  function decode(piece?: Uint8Array): string {
    try {
      if (!piece?.includes(0)) return decoder.decode(piece, { stream: piece !== undefined });
    } catch {}
    throw new FsError(`"${file.path}" is not UTF-8 text.`, "FS_NOT_TEXT");
  }
  try {
    for await (const piece of piecesOf(file.body)) {
      checkSignal(signal);
      yield decode(piece);
    }
    yield decode();
  } catch (error) {
    throw asFsError(error);
  }
}

export async function wholeText(file: FileContent, signal?: AbortSignal): Promise<string> {
  let text = "";
  for await (const piece of textPieces(file, signal)) text += piece;
  return text;
}

export async function entriesAt(
  location: FileLocation,
  shown: string,
  options: ListOptions,
  signal?: AbortSignal,
): Promise<DirectoryEntry[]> {
  const { files, path } = location;
  const list = async (cursor?: string): Promise<{ entries: DirectoryEntry[]; cursor?: string }> =>
    (path !== null && (await files.list(path, { ...options, cursor }))) || refuseMissing(location, shown, "directory");
  const entries: DirectoryEntry[] = [];
  for await (const page of pages(list)) {
    checkSignal(signal);
    entries.push(...page.entries.filter(({ invalid }) => !invalid));
  }
  return entries;
}
