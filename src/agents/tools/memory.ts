import * as z from "zod";
import { HaversackError } from "../../contract/errors.ts";
import { parseFilePath } from "../../contract/paths.ts";
import { systemClock } from "../../wire/clock.ts";
import { widened } from "../lenient/globs.ts";
import { pathToWrite } from "../lenient/names.ts";
import { unspelt } from "../lenient/paths.ts";
import { DESCRIPTIONS, describeNote, listNotes } from "../notebook.ts";
import { type Reach, reachOf } from "../order.ts";
import { type FileArea, missing, namedFile, onFile } from "./area.ts";
import { grep, grepInput } from "./finding.ts";
import { cursorInput, paged } from "./output.ts";
import { readTool, replaceLinesTool, replaceTool } from "./text.ts";
import { defineTool, type Tool } from "./tool.ts";

function noteName(given: string): string {
  const name = parseFilePath(given);
  if (!name.includes("/") && name !== DESCRIPTIONS) return name;
  const fault = name === DESCRIPTIONS ? "is reserved" : "has a directory in it, and the notebook has none";
  throw new HaversackError("invalid_request", `The name ${JSON.stringify(given)} ${fault}.`);
}

const file_name = z.string().describe("A name with no directory, such as plan.md");
const area: FileArea = {
  id: "notes",
  prefix: "file_memory",
  noun: "note",
  name: file_name,
  parse: (name) => noteName(unspelt(name)),
  check: noteName,
  open: (run) => run.notes,
};

const allNotes = (): Reach => reachOf("notes", "", false);

const write = defineTool({
  name: "file_memory_write",
  description: "Write a note in your notebook, replacing any of that name.",
  access: "write",
  input: {
    file_name,
    content: z.string(),
    description: z.string().max(300).optional().describe("One line for the index; if left out, the old one stays"),
  },
  reach: namedFile(area, "write"),
  async execute({ notes, clock = systemClock }, { file_name, content, description }) {
    const { path } = await notes.write(noteName(await pathToWrite(notes, area.parse(file_name))), content);
    if (description !== undefined) await describeNote(clock, notes, path, description);
    return `Wrote the note ${path}.`;
  },
});

const remove = defineTool({
  name: "file_memory_delete",
  description: "Delete a note and its description.",
  access: "write",
  input: { file_name },
  reach: namedFile(area, "write"),
  execute: (run, { file_name }) =>
    onFile(area, run, file_name, async (notes, name) => {
      // The reverse of a write's order, so that a race with one never leaves its note without the description.
      await describeNote(run.clock ?? systemClock, notes, name, "");
      return (await notes.delete(name)) ? `Deleted the note ${name}.` : missing("note", name);
    }),
});

const ls = defineTool({
  name: "file_memory_ls",
  description: "List your notes with their descriptions.",
  access: "read",
  input: { glob_pattern: grepInput.glob_pattern, cursor: cursorInput },
  reach: allNotes,
  execute: ({ notes }, { glob_pattern, cursor }) =>
    paged(cursor, glob_pattern ? "No note matches glob_pattern, which heeds case." : "No notes.", (cursor) =>
      listNotes(notes, { glob: widened(glob_pattern), cursor }),
    ),
});

const search = defineTool({
  name: "file_memory_grep",
  description: "Search the text of your notes. Gives each note's matching lines with their numbers.",
  access: "read",
  input: grepInput,
  reach: allNotes,
  execute: ({ notes }, input) => grep(notes, input, { hidden: DESCRIPTIONS }),
});

export const memoryTools: Tool[] = [
  write,
  readTool(area),
  remove,
  ls,
  search,
  replaceTool(area),
  replaceLinesTool(area),
];
