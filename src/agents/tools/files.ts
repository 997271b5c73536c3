import * as z from "zod";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import type { DirectoryEntry } from "../../contract/files.ts";
import { parseFilePath, parsePath } from "../../contract/paths.ts";
import { cursorInput, cut, MAX_OUTPUT, paged } from "./output.ts";
import { type FileArea, grepInput, grepRows, missing, readTool, replaceLinesTool, replaceTool } from "./text.ts";
import { defineTool, type Tool } from "./tool.ts";

const file_name = z.string().describe("Path from the workspace root, such as reports/q1.md");
const directory = z.string().optional().describe("The workspace root by default");
const area: FileArea = {
  prefix: "file_access",
  noun: "file",
  name: file_name,
  parse: parseFilePath,
  open: (run) => run.files(),
};

/** Line numbers take room too, so a file of short lines is cut by their count. */
const MAX_LINES = 500;

const write = defineTool({
  name: "file_access_write",
  description: "Write a text file, creating its directories. An existing file is replaced only if overwrite is set.",
  access: "write",
  input: { file_name, content: z.string(), overwrite: z.boolean().optional().describe("False by default") },
  async execute(run, { file_name, content, overwrite }) {
    const written = await (await run.files()).write(file_name, content, { ifAbsent: !overwrite }).catch((error) => {
      if (!hasCode(error, "precondition_failed")) throw error;
      throw new HaversackError("already_exists", `The file ${JSON.stringify(file_name)} already exists.`);
    });
    return `Wrote ${written.path} (${written.size} bytes).`;
  },
});

const readLines = defineTool({
  name: "file_access_read_lines",
  description: "Read a range of a file's lines, each after its number and a tab.",
  access: "read",
  input: {
    file_name,
    start_line: z.int().min(1).describe("From 1"),
    end_line: z.int().min(1).optional().describe("Inclusive; the last line by default"),
    column: z.int().min(0).optional().describe("Characters to skip in the first line, to go on with one that was cut"),
  },
  async execute(run, { file_name, start_line, end_line = Number.POSITIVE_INFINITY, column }) {
    const endLine = Math.min(end_line, start_line + MAX_LINES - 1);
    const options = { startLine: start_line, endLine, column, maxCharacters: MAX_OUTPUT };
    const window = (await (await run.files()).readLines(file_name, options)) ?? missing("file", file_name);
    const text = window.lines.map(({ line, text }) => `${line}\t${text}`).join("\n");
    if (window.next) return cut(text, { start_line: window.next.startLine, column: window.next.column });
    if (endLine < Math.min(end_line, window.totalLines)) return cut(text, { start_line: endLine + 1, column: 0 });
    return text || `[No such lines: the file has ${window.totalLines}.]`;
  },
});

const remove = defineTool({
  name: "file_access_delete",
  description: "Delete one file. Directories cannot be deleted.",
  access: "write",
  input: { file_name },
  execute: async (run, { file_name }) =>
    (await (await run.files()).delete(file_name)) ? `Deleted ${file_name}.` : missing("file", file_name),
});

function entryRows(parent: string, entries: readonly DirectoryEntry[]): string[] {
  const row = ({ name, type, size, invalid }: DirectoryEntry): string => {
    const path = parent ? `${parent}/${name}` : name;
    if (invalid) return `${JSON.stringify(path)} cannot be opened: ${invalid}`;
    return type === "directory" ? `${path}/` : `${path} (${size} bytes)`;
  };
  return ["directory", "file"].flatMap((type) => entries.filter((entry) => entry.type === type).map(row));
}

const ls = defineTool({
  name: "file_access_ls",
  description: "List a directory, its directories first. With glob_pattern, list what matches at any depth below it.",
  access: "read",
  input: { directory, glob_pattern: grepInput.glob_pattern, cursor: cursorInput },
  execute: (run, { directory = "", glob_pattern, cursor }) =>
    paged(cursor, glob_pattern ? "Nothing matches." : "The directory is empty.", async (cursor) => {
      const options = { glob: glob_pattern || undefined, recursive: Boolean(glob_pattern), cursor };
      const page = (await (await run.files()).list(directory, options)) ?? missing("directory", directory);
      return { rows: entryRows(parsePath(directory), page.entries), cursor: page.cursor };
    }),
});

const grep = defineTool({
  name: "file_access_grep",
  description: "Search the text of all files below a directory. Gives each file's matching lines with their numbers.",
  access: "read",
  input: { ...grepInput, directory },
  execute: (run, { regex_pattern, glob_pattern, directory, cursor }) =>
    paged(cursor, "No matches.", async (cursor) => {
      const query = { pattern: regex_pattern, glob: glob_pattern || undefined, path: directory, cursor };
      const page = await (await run.files()).search(query);
      return { rows: grepRows(page), cursor: page.cursor };
    }),
});

export const fileTools: Tool[] = [
  write,
  readTool(area),
  readLines,
  remove,
  ls,
  grep,
  replaceTool(area),
  replaceLinesTool(area),
];

export const linkTool = defineTool({
  name: "file_download_link",
  description: "Get a URL from which the user can download a file of the workspace. It expires.",
  access: "read",
  input: { file_name },
  async execute(run, { file_name }) {
    const files = await run.files();
    if (!(await files.stat(file_name))) missing("file", file_name);
    const { url, expiresAt } = await files.link(file_name, { download: true });
    return `${url}\nExpires at ${expiresAt}.`;
  },
});
