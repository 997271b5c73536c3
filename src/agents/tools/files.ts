import * as z from "zod";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import { parseFilePath } from "../../contract/paths.ts";
import { readAnyLines } from "../lenient/encodings.ts";
import { pathToWrite } from "../lenient/names.ts";
import { unspelt } from "../lenient/paths.ts";
import { type FileArea, missing, namedFile, onFile } from "./area.ts";
import { grepTool, lsTool } from "./directories.ts";
import { cut, MAX_OUTPUT } from "./output.ts";
import { readTool, replaceLinesTool, replaceTool } from "./text.ts";
import { defineTool, type Tool } from "./tool.ts";
import { viewTool } from "./view.ts";

const file_name = z.string().describe("Path from the workspace root, such as reports/q1.md");

/** Line numbers take room too, so a file of short lines is cut by their count. */
const MAX_LINES = 500;

const writeTool = (area: FileArea): Tool =>
  defineTool({
    name: "file_access_write",
    description: "Write a text file, creating its directories. An existing file is replaced only if overwrite is set.",
    access: "write",
    input: { file_name, content: z.string(), overwrite: z.boolean().optional().describe("False by default") },
    reach: namedFile(area, "write"),
    async execute(run, { file_name, content, overwrite }) {
      const files = await run.files();
      const path = await pathToWrite(files, area.parse(file_name));
      const written = await files.write(path, content, { ifAbsent: !overwrite }).catch((error) => {
        if (!hasCode(error, "precondition_failed")) throw error;
        throw new HaversackError("already_exists", `The file ${JSON.stringify(path)} already exists.`);
      });
      return `Wrote ${written.path} (${written.size} bytes).`;
    },
  });

const readLinesTool = (area: FileArea): Tool =>
  defineTool({
    name: "file_access_read_lines",
    description: "Read a range of a file's lines, each after its number and a tab.",
    access: "read",
    input: {
      file_name,
      start_line: z.int().min(1).describe("From 1"),
      end_line: z.int().min(1).optional().describe("Inclusive; the last line by default"),
      column: z
        .int()
        .min(0)
        .optional()
        .describe("Characters to skip in the first line, to go on with one that was cut"),
    },
    reach: namedFile(area, "read"),
    async execute(run, { file_name, start_line, end_line = Number.POSITIVE_INFINITY, column }) {
      const endLine = Math.min(end_line, start_line + MAX_LINES - 1);
      const options = { startLine: start_line, endLine, column, maxCharacters: MAX_OUTPUT };
      const window = await onFile(area, run, file_name, (files, path) => readAnyLines(files, path, options));
      const text = window.lines.map(({ line, text }) => `${line}\t${text}`).join("\n");
      if (window.next) return cut(text, { start_line: window.next.startLine, column: window.next.column });
      if (endLine < Math.min(end_line, window.totalLines)) return cut(text, { start_line: endLine + 1, column: 0 });
      return text || `[No such lines: the file has ${window.totalLines}.]`;
    },
  });

const deleteTool = (area: FileArea): Tool =>
  defineTool({
    name: "file_access_delete",
    description: "Delete one file. Directories cannot be deleted.",
    access: "write",
    input: { file_name },
    reach: namedFile(area, "write"),
    execute: (run, { file_name }) =>
      onFile(area, run, file_name, async (files, path) =>
        (await files.delete(path)) ? `Deleted ${path}.` : missing("file", path),
      ),
  });

const linkTool = (area: FileArea): Tool =>
  defineTool({
    name: "file_download_link",
    description: "Get a URL from which the user can download a file of the workspace. It expires.",
    access: "read",
    input: { file_name },
    reach: namedFile(area, "read"),
    execute: (run, { file_name }) =>
      onFile(area, run, file_name, async (files, path) => {
        if (!(await files.stat(path))) missing("file", path);
        const { url, expiresAt } = await files.link(path, { download: true });
        return `${url}\nExpires at ${expiresAt}.`;
      }),
  });

interface WorkspaceTools {
  files: Tool[];
  view: Tool;
  link: Tool;
}

function build(root: string | undefined): WorkspaceTools {
  const area: FileArea = {
    id: "files",
    prefix: "file_access",
    noun: "file",
    name: file_name,
    parse: (name) => parseFilePath(unspelt(name, root)),
    open: (run) => run.files(),
  };
  const files = [writeTool(area), readTool(area), readLinesTool(area), deleteTool(area), lsTool(root), grepTool(root)];
  return { files: [...files, replaceTool(area), replaceLinesTool(area)], view: viewTool(area), link: linkTool(area) };
}

/** MCP selects its tools for each request, and their schemas are slow to build. */
const built = new Map<string | undefined, WorkspaceTools>();

/** The tools that work on a run's files. `root` is where a shell that is offered beside them shows those. */
export function workspaceTools(root?: string): WorkspaceTools {
  const tools = built.get(root) ?? build(root);
  built.set(root, tools);
  return tools;
}
