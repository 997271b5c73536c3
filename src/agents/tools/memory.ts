import * as z from "zod";
import { HaversackError } from "../../contract/errors.ts";
import { parseFilePath } from "../../contract/paths.ts";
import { systemClock } from "../../wire/clock.ts";
import { DESCRIPTIONS, describeNote, listNotes } from "../notebook.ts";
import { cursorInput, paged } from "./output.ts";
import { type FileArea, grepInput, grepRows, missing, readTool, replaceLinesTool, replaceTool } from "./text.ts";
import { defineTool, type Tool } from "./tool.ts";

function noteName(given: string): string {
  const name = parseFilePath(given);
  if (!name.includes("/") && name !== DESCRIPTIONS) return name;
  const fault = name === DESCRIPTIONS ? "is reserved" : "has a directory in it, and the notebook has none";
  throw new HaversackError("invalid_request", `The name ${JSON.stringify(given)} ${fault}.`);
}

const file_name = z.string().describe("A name with no directory, such as plan.md");
const area: FileArea = {
  prefix: "file_memory",
  noun: "note",
  name: file_name,
  parse: noteName,
  open: (run) => run.notes,
};

const write = defineTool({
  name: "file_memory_write",
  description: "Write a note in your notebook, replacing any of that name.",
  access: "write",
  input: {
    file_name,
    content: z.string(),
    description: z.string().max(300).optional().describe("One line for the index; if left out, the old one stays"),
  },
  async execute({ notes, clock = systemClock }, { file_name, content, description }) {
    const { path } = await notes.write(noteName(file_name), content);
    if (description !== undefined) await describeNote(clock, notes, path, description);
    return `Wrote the note ${path}.`;
  },
});

const remove = defineTool({
  name: "file_memory_delete",
  description: "Delete a note and its description.",
  access: "write",
  input: { file_name },
  async execute({ notes, clock = systemClock }, { file_name }) {
    const name = noteName(file_name);
    // The reverse of a write's order, so that a race with one never leaves its note without the description.
    await describeNote(clock, notes, name, "");
    return (await notes.delete(name)) ? `Deleted the note ${name}.` : missing("note", name);
  },
});

const ls = defineTool({
  name: "file_memory_ls",
  description: "List your notes with their descriptions.",
  access: "read",
  input: { glob_pattern: grepInput.glob_pattern, cursor: cursorInput },
  execute: ({ notes }, { glob_pattern, cursor }) =>
    paged(cursor, "No notes.", (cursor) => listNotes(notes, { glob: glob_pattern || undefined, cursor })),
});

const grep = defineTool({
  name: "file_memory_grep",
  description: "Search the text of your notes. Gives each note's matching lines with their numbers.",
  access: "read",
  input: grepInput,
  execute: ({ notes }, { regex_pattern, glob_pattern, cursor }) =>
    paged(cursor, "No matches.", async (cursor) => {
      const page = await notes.search({ pattern: regex_pattern, glob: glob_pattern || undefined, cursor });
      const results = page.results.filter(({ path }) => path !== DESCRIPTIONS);
      return { rows: grepRows({ ...page, results }), cursor: page.cursor };
    }),
});

export const memoryTools: Tool[] = [write, readTool(area), remove, ls, grep, replaceTool(area), replaceLinesTool(area)];
