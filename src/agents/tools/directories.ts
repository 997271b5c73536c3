import * as z from "zod";
import type { DirectoryEntry, Workspace } from "../../contract/files.ts";
import { parsePath } from "../../contract/paths.ts";
import { directoryPrefix } from "../../files/paths.ts";
import { widened } from "../lenient/globs.ts";
import { onLookalike } from "../lenient/names.ts";
import { spelt, unspelt } from "../lenient/paths.ts";
import { reachOf } from "../order.ts";
import { missing } from "./area.ts";
import { aboutGlob, grep, grepInput } from "./finding.ts";
import { cursorInput, paged } from "./output.ts";
import { defineTool, type Tool } from "./tool.ts";

const directory = z.string().optional().describe("The workspace root by default");

const pathIn = (input: { directory?: string }, root?: string): string =>
  parsePath(unspelt(input.directory ?? "", root));

function entryRows(parent: string, entries: readonly DirectoryEntry[]): string[] {
  const row = ({ name, type, size, invalid }: DirectoryEntry): string => {
    const path = directoryPrefix(parent) + name;
    if (invalid) return `${JSON.stringify(path)} cannot be opened: ${invalid}`;
    return type === "directory" ? spelt(`${path}/`) : `${spelt(path)} (${size} bytes)`;
  };
  return ["directory", "file"].flatMap((type) => entries.filter((entry) => entry.type === type).map(row));
}

const nothingIn = async (files: Workspace, path: string, glob?: string): Promise<string> =>
  glob ? `Nothing matches. ${await aboutGlob(files, path, glob)}` : "The directory is empty.";

export const lsTool = (root?: string): Tool =>
  defineTool({
    name: "file_access_ls",
    description: "List a directory, its directories first. With glob_pattern, list what matches at any depth below it.",
    access: "read",
    input: { directory, glob_pattern: grepInput.glob_pattern, cursor: cursorInput },
    reach: (input) => reachOf("files", pathIn(input, root), false),
    async execute(run, input) {
      const files = await run.files();
      const glob = widened(input.glob_pattern, root);
      return onLookalike(files, pathIn(input, root), "directory", (path) =>
        paged(
          input.cursor,
          () => nothingIn(files, path, input.glob_pattern),
          async (cursor) => {
            const page = (await files.list(path, { glob, cursor })) ?? missing("directory", path);
            return { rows: entryRows(path, page.entries), cursor: page.cursor };
          },
        ),
      );
    },
  });

export const grepTool = (root?: string): Tool =>
  defineTool({
    name: "file_access_grep",
    description: "Search the text of all files below a directory. Gives each file's matching lines with their numbers.",
    access: "read",
    input: { ...grepInput, directory },
    reach: (input) => reachOf("files", pathIn(input, root), false),
    async execute(run, input) {
      const files = await run.files();
      return onLookalike(files, pathIn(input, root), "either", (path) => grep(files, input, { path, root }));
    },
  });
