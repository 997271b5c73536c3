import assert from "node:assert/strict";
import type { Harness, RunIds } from "../../src/agents/index.ts";
import { type Files, FOLDER, files, NEEDLE, pathOf, pathsIn } from "../inputs.ts";

/** A framework's file tools. Each gives the text that its model would get. */
export interface FileTools {
  list(directory: string): Promise<string>;
  search(word: string): Promise<string>;
  read(path: string): Promise<string>;
  replace(path: string, oldText: string, newText: string): Promise<string>;
  write(path: string, content: string): Promise<string>;
}

const FILE_COUNT = 200;
const READ = Array.from({ length: 10 }, (_, index) => pathOf(index + 1));
const EDITS = Array.from({ length: 8 }, (_, index) => ({ path: pathOf((index % 3) + 1), mark: `TODO ${index}` }));
const NEW = ["out/summary.md", "out/changes.md"];
const REPORT = "Eight edits were made.";

export function workspaceOfTask(): Files {
  const contents = files(FILE_COUNT);
  for (const { path, mark } of EDITS) contents[path] += `\n${mark}`;
  return contents;
}

/** The steps of a model. It makes each step's calls together, and each step checks what it was told. */
export const STEPS: Record<string, (tools: FileTools) => Promise<unknown>> = {
  listing: async ({ list }) => assert.equal((await list(FOLDER)).match(/f\d+\.md/g)?.length, FILE_COUNT),
  search: async ({ search }) => assert.deepEqual(pathsIn(await search(NEEDLE)).sort(), [pathOf(0), pathOf(100)]),
  reads: ({ read }) => Promise.all(READ.map(async (path) => assert.ok((await read(path)).length > 3000))),
  edits: ({ replace }) => Promise.all(EDITS.map(({ path, mark }) => replace(path, mark, `Done: ${mark}`))),
  writes: ({ write }) => Promise.all(NEW.map((path) => write(path, REPORT))),
};

/** Throws unless every change of the task is stored. */
export async function checkTask({ read }: FileTools): Promise<void> {
  for (const { path, mark } of EDITS) assert.ok((await read(path)).includes(`Done: ${mark}`), `${mark} was lost`);
  for (const path of NEW) assert.ok((await read(path)).includes(REPORT), `${path} was not written`);
}

/** The harness's tools, in one run. */
export function toolsOfRun(harness: Harness, ids: RunIds): FileTools {
  const run = harness.open(ids);
  async function call(verb: string, input: object): Promise<string> {
    const result = await harness.tools.find(({ name }) => name === `file_access_${verb}`)?.call(run, input);
    if (!result || result.isError) throw new Error(result?.text);
    return result.text;
  }
  return {
    list: (directory) => call("ls", { directory }),
    search: (regex_pattern) => call("grep", { regex_pattern }),
    read: (file_name) => call("read", { file_name }),
    replace: (file_name, old_string, new_string) => call("replace", { file_name, old_string, new_string }),
    write: (file_name, content) => call("write", { file_name, content }),
  };
}
