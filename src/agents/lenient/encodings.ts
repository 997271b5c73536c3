import { type Bytes, toBytes } from "../../contract/bytes.ts";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import type { FileContent, FileInfo, LineWindow, LineWindowOptions, Workspace } from "../../contract/files.ts";
import { windowOf } from "../../files/line-window.ts";
import { missing } from "../../files/paths.ts";

// Text that the storage API refuses and the tools take: UTF-16 that says so by its BOM, and text with a stray NUL.

export type Encoding = "utf-8" | "utf-16le" | "utf-16be";

/** The largest file that a tool holds in memory as text. */
export const HELD_TEXT_BYTES = 4 * 1024 * 1024;

/** Text may have one NUL, and one more in this many characters. */
const CHARACTERS_PER_NUL = 100;

/** A whole file's text, with its BOM if it has one. */
export interface StoredText {
  file: FileInfo;
  text: string;
  encoding: Encoding;
}

export function encodingOf([first, second]: Uint8Array): Encoding {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}

function refuse(path: string, fault: string): never {
  throw new HaversackError("not_text", `"${path}" ${fault}.`, { path });
}

const BINARY = "is a binary file, or text in an encoding such as UTF-32, or UTF-16 without a byte order mark";
const FOREIGN =
  "is not valid in the encodings UTF-8 and UTF-16. If it is text, it has an older encoding such as Windows-1252, " +
  "and must be saved as UTF-8";

/** With `more`, a character that the end of `bytes` cuts in two is left out. */
export function decode(path: string, bytes: Uint8Array, encoding: Encoding, more = false): string {
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes, { stream: more });
  } catch {
    refuse(path, bytes.includes(0) ? BINARY : FOREIGN);
  }
  const allowed = 1 + Math.floor(text.length / CHARACTERS_PER_NUL);
  if (text.split("\0", allowed + 2).length > allowed + 1) refuse(path, BINARY);
  return text;
}

export function encode(text: string, encoding: Encoding): Bytes {
  if (encoding === "utf-8") return toBytes(text);
  const view = new DataView(new ArrayBuffer(2 * text.length));
  for (let at = 0; at < text.length; at++) view.setUint16(2 * at, text.charCodeAt(at), encoding === "utf-16le");
  return new Uint8Array(view.buffer);
}

export const withoutBom = (text: string): string => text.replace(/^\uFEFF/, "");

/** A file that is too large is refused before its download. */
export async function bytesWithin(file: FileContent, max: number, purpose: string): Promise<Bytes> {
  if (file.size <= max) return file.bytes();
  await file.body.cancel();
  const message = `"${file.path}" has ${file.size} bytes, and ${purpose} may have ${max}.`;
  throw new HaversackError("limit_exceeded", message, { max });
}

export async function readStoredText(files: Workspace, path: string): Promise<StoredText> {
  const file = await files.read(path);
  if (!file) throw missing("file", path);
  const bytes = await bytesWithin(file, HELD_TEXT_BYTES, "a file that is not plain UTF-8 text");
  const encoding = encodingOf(bytes);
  return { file, text: decode(path, bytes, encoding), encoding };
}

/** As `readLines`, for all the text that the tools take. Throws `not_found`. */
export async function readAnyLines(
  files: Workspace,
  path: string,
  options: LineWindowOptions,
): Promise<Omit<LineWindow, "version">> {
  const window = await files.readLines(path, options).catch(async (error: unknown) => {
    if (!hasCode(error, "not_text")) throw error;
    const { text } = await readStoredText(files, path).catch((second: unknown) => {
      throw hasCode(second, "limit_exceeded") ? error : second;
    });
    return windowOf(withoutBom(text), options);
  });
  if (!window) throw missing("file", path);
  return window;
}
