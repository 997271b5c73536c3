import * as z from "zod";
import { hasCode } from "../../contract/errors.ts";
import type { Edit, Workspace } from "../../contract/files.ts";
import { systemClock } from "../../wire/clock.ts";
import { type EditCall, editJob } from "../edits.ts";
import { decode, type Encoding, encode, encodingOf, withoutBom } from "../lenient/encodings.ts";
import type { Job } from "../order.ts";
import { type FileArea, missing, namedFile, onFile } from "./area.ts";
import { cut, MAX_OUTPUT } from "./output.ts";
import { defineTool, type Tool, type ToolContext } from "./tool.ts";

/** How many bytes to pass over when the offset that the model chose falls inside a character. */
function toCharacter(bytes: Uint8Array, offset: number, encoding: Encoding): number {
  if (encoding === "utf-8") return [0, 1, 2].find((at) => (bytes[at] ?? 0) >> 6 !== 2) ?? 3;
  const even = offset % 2;
  const isLowSurrogate = (bytes[even + Number(encoding === "utf-16le")] ?? 0) >> 2 === 0xdc >> 2;
  return even + (isLowSurrogate ? 2 : 0);
}

/** Reads by bytes, so that a part of a file of any size costs one round trip and keeps its line ends. */
async function readPart(workspace: Workspace, path: string, offset: number): Promise<string | null> {
  async function read(offset: number, length: number): Promise<{ size: number; bytes: Uint8Array } | null> {
    const file = await workspace.read(path, { range: { offset, length } }).catch((error) => {
      if (offset === 0 && hasCode(error, "range_not_satisfiable")) return workspace.read(path);
      throw error;
    });
    return file && { size: file.size, bytes: await file.bytes() };
  }
  const [part, bom] = await Promise.all([read(offset, MAX_OUTPUT), offset ? read(0, 2) : null]);
  if (!part) return null;
  const { bytes, size } = part;
  const encoding = encodingOf(bom?.bytes ?? bytes);
  const start = offset && toCharacter(bytes, offset, encoding);
  const more = offset + bytes.length < size;
  const text = decode(path, bytes.subarray(start), encoding, more);
  const shown = offset ? text : withoutBom(text);
  if (more) return cut(shown, { offset: offset + start + encode(text, encoding).length });
  return shown || (offset ? "There is no more." : "[Empty.]");
}

export function readTool(area: FileArea): Tool {
  return defineTool({
    name: `${area.prefix}_read`,
    description: `Read a ${area.noun}'s text. A long one comes in parts.`,
    access: "read",
    input: { file_name: area.name, offset: z.int().min(0).optional().describe("The byte to start at; 0 by default") },
    reach: namedFile(area, "read"),
    execute: (run, { file_name, offset = 0 }) =>
      onFile(
        area,
        run,
        file_name,
        async (files, path) => (await readPart(files, path, offset)) ?? missing(area.noun, path),
      ),
  });
}

const editing = (
  area: FileArea,
  run: ToolContext,
  name: string,
  edits: Edit[],
  report: EditCall<string>["report"],
): Job<string> =>
  editJob({
    clock: run.clock ?? systemClock,
    path: area.parse(name),
    edits,
    onFile: (work) => onFile(area, run, name, work),
    report,
  });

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
    reach: namedFile(area, "write"),
    job(run, { file_name, old_string, new_string, replace_all }) {
      const edit = { oldText: old_string, newText: new_string, replaceAll: replace_all };
      return editing(area, run, file_name, [edit], (path, replacements) => `Replaced ${replacements} in ${path}.`);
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
    description:
      `Replace or delete lines of a ${area.noun} by number. All the edits are made, or none. ` +
      "Put them in one call, since a later call finds the lines moved.",
    access: "write",
    input: { file_name: area.name, edits: z.array(edit).min(1) },
    reach: namedFile(area, "write"),
    job(run, { file_name, edits }) {
      const changes = edits.map((e) => ({ line: e.line_number, newText: e.new_line, expectedText: e.expected_line }));
      return editing(area, run, file_name, changes, (path) => `Edited ${path}. Lines changed: ${edits.length}.`);
    },
  });
}
