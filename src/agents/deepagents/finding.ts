import { HaversackError } from "../../contract/errors.ts";
import type { ListOptions, SearchQuery, Workspace } from "../../contract/files.ts";
import { parsePath } from "../../contract/paths.ts";
import { pages } from "../../wire/steps.ts";
import { searchAnyText } from "../lenient/search.ts";

/** Paths start with a slash, and a directory's ends in one. */
export interface Entry {
  path: string;
  is_dir: boolean;
  size?: number;
  modified_at?: string;
}

/** The lines that a search matched. */
export interface Matches {
  matches: { path: string; line: number; text: string }[];
  /** There may be more: the count was reached, or a file could not be searched. */
  truncated: boolean;
}

async function noDirectory(files: Workspace, path: string): Promise<never> {
  // deepagents looks for these words to tell that a path is a file.
  if (await files.stat(path)) throw new HaversackError("not_a_directory", `"${path}" is not a directory.`, { path });
  throw new HaversackError("not_found", `There is no directory "${path}".`, { path });
}

export async function entriesIn(files: Workspace, given: string, options: ListOptions = {}): Promise<Entry[]> {
  const directory = parsePath(given);
  const prefix = directory ? `/${directory}/` : "/";
  const entries: Entry[] = [];
  const listing = pages(
    async (cursor) => (await files.list(directory, { ...options, cursor })) ?? noDirectory(files, directory),
  );
  for await (const page of listing) {
    for (const { name, type, size, modifiedAt } of page.entries) {
      const path = prefix + name;
      entries.push(
        type === "file" ? { path, is_dir: false, size, modified_at: modifiedAt } : { path: `${path}/`, is_dir: true },
      );
    }
  }
  return entries;
}

export async function matchesOf(
  files: Workspace,
  query: SearchQuery,
  most: number,
): Promise<Matches | { error: string }> {
  const found: Matches = { matches: [], truncated: false };
  const exact = { ...query, literal: true, caseSensitive: true };
  let skipped = 0;
  for await (const page of pages((cursor) => searchAnyText(files, { ...exact, cursor }))) {
    skipped += page.skipped?.length ?? 0;
    for (const { path, matches } of page.results) {
      for (const { line, text } of matches) {
        if (found.matches.length >= most) return { ...found, truncated: true };
        found.matches.push({ path: `/${path}`, line, text });
      }
    }
  }
  // deepagents would say only "No matches found". The files go unnamed, since its permissions may hide them.
  if (skipped && !found.matches.length) {
    const causes = "too large, or text in an encoding other than UTF-8 and UTF-16";
    return { error: `No matches in the files that were searched. Files that were not, being ${causes}: ${skipped}.` };
  }
  return { ...found, truncated: skipped > 0 };
}
