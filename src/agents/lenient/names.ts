import { HaversackError, hasCode } from "../../contract/errors.ts";
import type { DirectoryEntry, Workspace } from "../../contract/files.ts";
import { directoryPrefix } from "../../files/paths.ts";
import { pages } from "../../wire/steps.ts";

// Names that a model cannot tell apart, such as a macOS screenshot's, which has a narrow space before "AM".

/** How far the search for a name goes: pages of one directory, directories on one level, and levels. */
const MAX_PAGES = 5;
const MAX_CANDIDATES = 5;
const MAX_DEPTH = 16;

interface Found {
  path: string;
  type: DirectoryEntry["type"];
}

/** A path as it would be typed: plain spaces, quotes and dashes, and nothing invisible. */
export const folded = (path: string): string =>
  path
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .replace(/[\u2018\u2019\u02bc]/g, "'")
    .replace(/[\u201c\u201d]/g, '"')
    .replace(/[\p{Pd}\u2212]/gu, "-")
    .replaceAll("…", "...")
    .replace(/\s+/g, " ")
    .replace(/(?<=^|\/) | (?=$|\/)/g, "");

const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** A path as a JSON string, with what would pass for something else spelt out. */
const exactly = (path: string): string =>
  JSON.stringify(path).replace(/[^ -~]/gu, (each) =>
    folded(each) === each ? each : each.split("").map(escaped).join(""),
  );

/** The entries with this name, looks and case aside. Null if there is no such directory. */
async function entriesLike(files: Workspace, directory: string, name: string): Promise<Found[] | null> {
  const first = await files.list(directory);
  if (!first) return null;
  const wanted = folded(name).toLowerCase();
  const found: Found[] = [];
  let read = 0;
  for await (const page of pages(
    async (cursor) => (cursor ? await files.list(directory, { cursor }) : first) ?? first,
  )) {
    const alike = page.entries.filter((entry) => !entry.invalid && folded(entry.name).toLowerCase() === wanted);
    found.push(...alike.map(({ name, type }) => ({ path: directoryPrefix(directory) + name, type })));
    if (++read === MAX_PAGES) break;
  }
  return found;
}

/** What is stored under names like this one, and the path with each name that has just one look-alike replaced by it. */
async function lookUp(files: Workspace, path: string): Promise<{ found: Found[]; meant: string }> {
  const names = path.split("/");
  const name = names.pop() ?? "";
  if (!name || names.length >= MAX_DEPTH) return { found: [], meant: path };
  let [found, meant] = [await entriesLike(files, names.join("/"), name), path];
  if (!found) {
    const above = await lookUp(files, names.join("/"));
    const directories = above.found.filter(({ type }) => type === "directory").slice(0, MAX_CANDIDATES);
    const inner = await Promise.all(directories.map((directory) => entriesLike(files, directory.path, name)));
    [found, meant] = [inner.flatMap((entries) => entries ?? []), `${above.meant}/${name}`];
  }
  const [only, other] = found.filter((each) => folded(each.path) === folded(path));
  return { found, meant: only && !other ? only.path : meant };
}

function withSuggestions(error: HaversackError, path: string, found: Found[]): HaversackError {
  const others = found.filter((each) => each.path !== path).slice(0, MAX_CANDIDATES);
  if (!others.length) return error;
  const names = others.map((each) => exactly(each.path)).join(" or ");
  return new HaversackError("not_found", `${error.message} Did you mean ${names}?`, { path });
}

/** Throws `error` again. If it says that `path` is missing, it is given the exact names that look like it. */
export async function suggestNames(files: Workspace, path: string, error: unknown): Promise<never> {
  if (!hasCode(error, "not_found")) throw error;
  throw withSuggestions(error, path, (await lookUp(files, path)).found);
}

/** Does `work` on the path or, if nothing is there, on the one name that looks the same. Another case is only suggested. */
export async function onLookalike<T>(
  files: Workspace,
  path: string,
  wanted: Found["type"] | "either",
  work: (path: string) => Promise<T>,
): Promise<T> {
  try {
    return await work(path);
  } catch (error) {
    if (!hasCode(error, "not_found")) throw error;
    const { found, meant } = await lookUp(files, path);
    const type = found.find((each) => each.path === meant)?.type;
    if (type === "directory" && wanted === "file") {
      throw new HaversackError("is_a_directory", `${exactly(meant)} is a directory.`, { path });
    }
    if (type === "file" && wanted === "directory") {
      throw new HaversackError("not_a_directory", `${exactly(meant)} is a file, not a directory.`, { path });
    }
    if (type && meant !== path) return work(meant);
    throw withSuggestions(error, path, found);
  }
}

/** Where a write to this path goes, so that it makes no twin of a file or directory. A plain name costs no request. */
export async function pathToWrite(files: Workspace, path: string): Promise<string> {
  if (!/[ '"]/.test(path) && folded(path) === path) return path;
  try {
    return (await lookUp(files, path)).meant;
  } catch (error) {
    // A caller may be allowed to write and not to list.
    if (hasCode(error, "forbidden")) return path;
    throw error;
  }
}
