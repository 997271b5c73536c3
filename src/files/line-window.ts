import type { Scope } from "../bucket/scope.ts";
import { HaversackError } from "../contract/errors.ts";
import type { LineWindow, LineWindowOptions } from "../contract/files.ts";
import { checkInteger } from "../contract/limits.ts";
import type { Path } from "../contract/paths.ts";
import { excerpt } from "../wire/text.ts";
import { readText } from "./read.ts";
import { lineSpansOf } from "./text.ts";

const MAX_LINES = 50_000;

function checkWindow({ startLine = 1, endLine, column, maxCharacters }: LineWindowOptions): void {
  checkInteger("startLine", startLine, 1);
  checkInteger("endLine", endLine, 1);
  checkInteger("column", column);
  checkInteger("maxCharacters", maxCharacters, 1);
  if (endLine !== undefined && endLine < startLine) {
    throw new HaversackError("invalid_request", `endLine ${endLine} comes before startLine ${startLine}.`);
  }
}

export function windowOf(text: string, options: LineWindowOptions): Omit<LineWindow, "version"> {
  const { startLine = 1, endLine = Number.POSITIVE_INFINITY, column = 0 } = options;
  const window: Omit<LineWindow, "version"> = { totalLines: 0, lines: [] };
  let room = options.maxCharacters ?? Number.POSITIVE_INFINITY;
  for (const { number, start, end } of lineSpansOf(text)) {
    window.totalLines = number;
    if (number < startLine || number > endLine || window.next) continue;
    const rest = excerpt(text, start + (number === startLine ? column : 0), end);
    if (window.lines.length > 0 && (rest.length > room || window.lines.length === MAX_LINES)) {
      window.next = { startLine: number, column: 0 };
      continue;
    }
    // Only a line that fills the window alone is cut, and even then a whole character is taken.
    const taken = rest.length > room ? excerpt(rest, 0, room) || rest.slice(0, 2) : rest;
    window.lines.push({ line: number, text: taken });
    room -= taken.length;
    if (taken !== rest) window.next = { startLine: number, column: end - start - rest.length + taken.length };
  }
  return window;
}

export async function readLines(scope: Scope, path: Path, options: LineWindowOptions): Promise<LineWindow | null> {
  checkWindow(options);
  const file = await readText(scope, path);
  return file && { version: file.etag, ...windowOf(file.text, options) };
}
