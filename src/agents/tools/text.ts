import * as z from "zod";
import { toBytes } from "../../contract/bytes.ts";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import type { FileMatches, SearchResults, Workspace } from "../../contract/files.ts";
import { clip, cursorInput, cut, MAX_OUTPUT } from "./output.ts";
import { defineTool, type Tool, type ToolContext } from "./tool.ts";

/** The workspace or the notebook, whose files are read and edited alike. */
export interface FileArea {
  prefix: "file_access" | "file_memory";
  noun: "file" | "note";
  name: z.ZodString;
  /** The path for a name that the model gave. */
  parse(name: string): string;
  open(run: ToolContext): Workspace | Promise<Workspace>;
}

const MAX_MATCH = 400;

export const grepInput = {
  regex_pattern: z.string().describe("RE2 regular expression, matched line by line, ignoring case"),
  glob_pattern: z.string().optional().describe("Only names that match, such as *.md"),
  cursor: cursorInput,
};

export function missing(noun: string, name: string): never {
  throw new HaversackError("not_found", `There is no ${noun} ${JSON.stringify(name)}.`);
}

const rowsOfFile = ({ path, snippet, matches }: FileMatches): string[] => [
  `${path} (first match: ${JSON.stringify(clip(snippet, MAX_MATCH))})`,
  ...matches.map(({ line, text }) => `${path}:${line}\t${clip(text, MAX_MATCH)}`),
];

export function grepRows({ results, skipped = [] }: SearchResults): string[] {
  return [...results.flatMap(rowsOfFile), ...skipped.map(({ path, reason }) => `${path} was not searched: ${reason}`)];
}

function notText(): never {
  throw new HaversackError("not_text", "The content is binary, or not UTF-8.");
}

/** With `more`, a character that the end of `bytes` cuts in two is left for the next part. */
function decode(bytes: Uint8Array, more: boolean): string {
  if (bytes.includes(0)) notText();
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes, { stream: more });
  } catch {
    notText();
  }
}

/** Reads by bytes, so that a part of a file of any size costs one request and keeps its line ends. */
async function readPart(workspace: Workspace, name: string, offset: number): Promise<string | null> {
  const file = await workspace.read(name, { range: { offset, length: MAX_OUTPUT } }).catch((error) => {
    if (offset === 0 && hasCode(error, "range_not_satisfiable")) return workspace.read(name);
    throw error;
  });
  if (!file) return null;
  const bytes = await file.bytes();
  // An offset that the model chose may fall inside a character.
  const start =
    offset &&
    Math.max(
      0,
      bytes.findIndex((byte) => (byte & 0xc0) !== 0x80),
    );
  const more = offset + bytes.length < file.size;
  const text = decode(bytes.subarray(start), more);
  const shown = offset ? text : text.replace(/^\uFEFF/, "");
  return more ? cut(shown, { offset: offset + start + toBytes(text).length }) : shown || "[Empty.]";
}

export function readTool(area: FileArea): Tool {
  return defineTool({
    name: `${area.prefix}_read`,
    description: `Read a ${area.noun}'s text. A long one comes in parts.`,
    access: "read",
    input: { file_name: area.name, offset: z.int().min(0).optional().describe("The byte to start at; 0 by default") },
    execute: async (run, { file_name, offset = 0 }) =>
      (await readPart(await area.open(run), area.parse(file_name), offset)) ?? missing(area.noun, file_name),
  });
}

export function replaceTool(area: FileArea): Tool {
  return defineTool({
    name: `${area.prefix}_replace`,
    description: `Replace exact text in a ${area.noun}. Fails if the text is absent, or repeated without replace_all.`,
    access: "write",
    input: {
      file_name: area.name,
      old_string: z.string().min(1).describe("Literal text, not a pattern"),
      new_string: z.string(),
      replace_all: z.boolean().optional().describe("Replace every occurrence; false by default"),
    },
    async execute(run, { file_name, old_string, new_string, replace_all }) {
      const edit = { oldText: old_string, newText: new_string, replaceAll: replace_all };
      const { replacements } = await (await area.open(run)).edit(area.parse(file_name), [edit]);
      return `Replaced ${replacements} in ${file_name}.`;
    },
  });
}

export function replaceLinesTool(area: FileArea): Tool {
  const edit = z.strictObject({
    line_number: z.int().min(1).describe("From 1, counted before any of these edits"),
    new_line: z.string().describe("The line's new text. Empty deletes the line"),
    expected_line: z.string().optional().describe("The line's present text; nothing changes if it differs"),
  });
  return defineTool({
    name: `${area.prefix}_replace_lines`,
    description: `Replace or delete lines of a ${area.noun} by number. All the edits are made, or none.`,
    access: "write",
    input: { file_name: area.name, edits: z.array(edit).min(1) },
    async execute(run, { file_name, edits }) {
      const changes = edits.map((e) => ({ line: e.line_number, newText: e.new_line, expectedText: e.expected_line }));
      await (await area.open(run)).edit(area.parse(file_name), changes);
      return `Edited ${file_name}. Lines changed: ${edits.length}.`;
    },
  });
}
