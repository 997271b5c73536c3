import * as z from "zod";
import type { Progress } from "../../contract/calls.ts";
import { cursorsOf } from "../../wire/cursor.ts";
import { excerpt } from "../../wire/text.ts";

/** The characters of content in one tool result: about 5,000 tokens. */
export const MAX_OUTPUT = 20_000;

/** How many pages of a sparse search one call looks through before it hands the model a cursor. */
const MAX_EMPTY_PAGES = 5;

export const cursorInput = z.string().optional().describe("From the end of a result that was cut, to go on from there");

/** Shortens `text` to `max` characters, and says so. */
export function clip(text: string, max: number): string {
  return text.length <= max ? text : `${excerpt(text, 0, max)}… [cut from ${text.length} characters]`;
}

/** Ends a partial result with the arguments that get the next part. */
export function cut(text: string, next: Progress | Record<string, string | number>): string {
  return `${text}\n[Cut here. To go on, repeat the call with ${JSON.stringify(next)}.]`;
}

/** How many of the rows fit in one result; at least one. */
export function fitting(rows: readonly string[]): number {
  let size = 0;
  const over = rows.findIndex((row) => {
    size += row.length + 1;
    return size > MAX_OUTPUT;
  });
  return over < 0 ? rows.length : Math.max(over, 1);
}

/** A page of the store's may not fit in one result, so a tool's cursor is the rows already shown, then the store's. */
const cursors = cursorsOf(["tool"], { shown: 0, at: "" });

/** One bounded result of a paged call, a row to a line, or `none` if there are no rows at all. */
export async function paged(
  cursor: string | undefined,
  none: string | (() => Promise<string>),
  read: (cursor: string | undefined) => Promise<Progress & { rows: string[] }>,
): Promise<string> {
  let { shown, at } = cursors.parse(cursor || undefined);
  for (let tried = 1; ; tried++) {
    const page = await read(at || undefined);
    const rows = page.rows.slice(shown);
    const count = fitting(rows);
    const text = rows.slice(0, count).join("\n");
    if (count < rows.length) return cut(text, cursors.at({ shown: shown + count, at }));
    if (page.cursor === undefined && (text || cursor)) return text || "There is no more.";
    if (page.cursor === undefined) return typeof none === "string" ? none : none();
    if (text || tried === MAX_EMPTY_PAGES) return cut(text || "Nothing so far.", cursors.at({ at: page.cursor }));
    shown = 0;
    at = page.cursor;
  }
}
