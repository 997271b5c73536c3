import type { DirectoryEntry, Listing, ListOptions, Workspace } from "../../contract/files.ts";
import { pages } from "../../wire/steps.ts";
import { missing } from "../failure.ts";

/** Whether the path's spelling rules out a file: it is the root, or ends in a slash. */
export const namesDirectory = (path: string): boolean => /(^|[/\\])\.?$/.test(path);

export const isJsonlName = (name: string): boolean => /\.(jsonl|ndjson)$/i.test(name);

/** A directory's entries, page by page. */
export async function* entriesIn(
  files: Workspace,
  path: string,
  { recursive, glob, modes }: ListOptions,
): AsyncGenerator<DirectoryEntry[]> {
  const page = async (cursor?: string): Promise<Listing> =>
    (await files.list(path, { recursive, glob, modes, cursor })) ?? missing("file or directory", path);
  for await (const { entries } of pages(page)) yield entries;
}
