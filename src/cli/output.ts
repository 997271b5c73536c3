import { piecesOf } from "../wire/streams.ts";

const REDRAW_MS = 200;

let drawnAt = 0;
let isDrawn = false;

/** Keeps one line of status on a terminal's stderr. `status` holds no names. */
export function showProgress(status: string): void {
  if (!process.stderr.isTTY || Date.now() - drawnAt < REDRAW_MS) return;
  process.stderr.write(`\r\x1b[K${status}`);
  drawnAt = Date.now();
  isDrawn = true;
}

export function clearProgress(): void {
  if (isDrawn) process.stderr.write("\r\x1b[K");
  isDrawn = false;
}

/** What moves the cursor, starts an escape sequence, or reorders the text around it. */
const CONTROLS = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

/** In JSON's notation, so that JSON keeps its meaning. */
const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Text that a terminal can only show. Control characters other than those in `kept` are spelled out. */
export const inert = (text: string, kept = "\t"): string =>
  text.replace(CONTROLS, (character) => (kept.includes(character) ? character : escaped(character)));

const joined = (lines: readonly string[]): string => lines.map((line) => `${inert(line)}\n`).join("");

/** Rejects with EPIPE once the reader has gone, which ends the command. */
function write(output: string | Uint8Array): Promise<void> {
  clearProgress();
  return new Promise((resolve, reject) => process.stdout.write(output, (error) => (error ? reject(error) : resolve())));
}

/** Prints what a command was asked for: a line for each item, as JSON or as `describe` puts it. */
export function print<T>(
  items: readonly T[],
  { json }: { json?: boolean },
  describe: (item: T) => string = String,
): Promise<void> {
  return write(joined(items.map((item) => (json ? JSON.stringify(item) : describe(item)))));
}

/** Tells of work that was done. The work goes on even when nobody reads any more. */
export function report<T>(item: T, options: { json?: boolean }, describe?: (item: T) => string): void {
  print([item], options, describe).catch(() => {});
}

/** Stored content: byte for byte to a pipe or a file, and inert to a terminal. */
export async function printContent(content: string | ReadableStream<Uint8Array>): Promise<void> {
  const decoder = new TextDecoder();
  const shown = (text: string): string => inert(text.replace(/\r(?=\n|$)/g, ""), "\t\n");
  for await (const piece of piecesOf(content)) {
    await write(process.stdout.isTTY ? shown(decoder.decode(piece, { stream: true })) : piece);
  }
}

export function warn(message: string): void {
  clearProgress();
  process.stderr.write(joined([message]));
}

/** A size as people read it: 512 B, 1.2 MB. */
export function sizeText(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${(bytes / 1000 ** power).toFixed(power ? 1 : 0)} ${["B", "kB", "MB", "GB"][power]}`;
}

/** An ISO 8601 time, to the second. */
export const timeText = (time: string): string => time.replace(/\.\d+/, "");

export const countText = (count: number, one: string, many = `${one}s`): string =>
  `${count} ${count === 1 ? one : many}`;
