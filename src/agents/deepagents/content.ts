import { HaversackError } from "../../contract/errors.ts";
import type { Workspace } from "../../contract/files.ts";
import { decode, encodingOf, readAnyLines, withoutBom } from "../lenient/encodings.ts";

/** The files that deepagents shows a model as media, and that a model writes in base64. */
const MEDIA =
  /\.(png|jpe?g|gif|webp|hei[cf]|mp3|wav|aiff|aac|ogg|flac|mp4|webm|mpe?g|mov|avi|flv|wmv|3gpp|pdf|pptx?)$/i;

const TEXT = "text/plain";

/** Some lines of a text file, or all the bytes of a media file. */
export interface FileWindow {
  content: string | Uint8Array;
  mimeType: string;
  totalLines?: number;
  startLine?: number;
  endLine?: number;
  /** Absent at the end of the file. */
  nextOffset?: number;
}

/** A file's content and times, as deepagents holds them. */
export interface WholeFile {
  content: string | Uint8Array;
  mimeType: string;
  created_at: string;
  modified_at: string;
}

function missing(path: string): never {
  throw new HaversackError("not_found", `There is no file "${path}".`, { path });
}

export async function readWhole(files: Workspace, path: string): Promise<WholeFile> {
  const file = (await files.read(path)) ?? missing(path);
  const times = { created_at: file.modifiedAt, modified_at: file.modifiedAt };
  const bytes = await file.bytes();
  if (MEDIA.test(file.path)) return { content: bytes, mimeType: file.contentType, ...times };
  try {
    return { content: withoutBom(decode(path, bytes, encodingOf(bytes))), mimeType: TEXT, ...times };
  } catch {
    return { content: bytes, mimeType: "application/octet-stream", ...times };
  }
}

/** Media whole; of text, `limit` lines after the first `offset`. */
export async function readWindow(files: Workspace, path: string, offset: number, limit: number): Promise<FileWindow> {
  if (MEDIA.test(path)) return readWhole(files, path);
  const startLine = offset + 1;
  const { lines, totalLines } = await readAnyLines(files, path, { startLine, endLine: offset + Math.max(limit, 1) });
  if (offset > 0 && offset >= totalLines) {
    throw new HaversackError("range_not_satisfiable", `"${path}" has only ${totalLines} lines.`, { path });
  }
  if (limit === 0 || totalLines === 0) return { content: "", mimeType: TEXT };
  const endLine = offset + lines.length;
  const content = lines.map(({ text }) => text).join("\n");
  const nextOffset = endLine < totalLines ? endLine : undefined;
  return { content, mimeType: TEXT, totalLines, startLine, endLine, nextOffset };
}

/** As in deepagents' own backends, an edit with no text to replace fills a file that is empty. */
export async function fill(files: Workspace, path: string, text: string): Promise<void> {
  const file = (await files.stat(path)) ?? missing(path);
  // A file that Windows saved empty holds a BOM.
  const isEmpty = file.size === 0 || (file.size <= 3 && (await readAnyLines(files, path, {})).totalLines === 0);
  if (!isEmpty) throw new HaversackError("invalid_request", `old_string is empty, and "${path}" is not.`, { path });
  await files.write(path, text, { ifVersion: file.version, contentType: file.contentType });
}

/** What to store for the text that a model wrote. */
export function contentToStore(path: string, text: string): string | Uint8Array {
  if (!MEDIA.test(path)) return text;
  try {
    return Buffer.from(atob(text.replace(/^\s*data:[^,]*,/, "")), "latin1");
  } catch (cause) {
    throw new HaversackError(
      "invalid_request",
      `"${path}" is a binary file, so its content must be base64.`,
      {},
      { cause },
    );
  }
}
