import type { ListPage, ObjectInfo } from "../bucket/bucket.ts";
import type { Step } from "../bucket/budget.ts";
import { listPages } from "../bucket/listing.ts";
import { PAGE_KEYS } from "../bucket/rules.ts";
import type { Scope } from "../bucket/scope.ts";
import type { Progress } from "../contract/calls.ts";
import type { DirectoryEntry, Listing, ListOptions } from "../contract/files.ts";
import { checkInteger } from "../contract/limits.ts";
import type { Path } from "../contract/paths.ts";
import { isMarker, markerOf } from "../layout/keys.ts";
import { cursorsOf } from "../wire/cursor.ts";
import { digestOf } from "../wire/digest.ts";
import { pagesOfMarks } from "./modes.ts";
import { ancestorsOf, directoryPrefix, faultInName, precedes } from "./paths.ts";
import { compileGlob } from "./search/glob.ts";

/** A name relative to the listed directory. One with no object is a directory, and ends in a slash. */
export type TreeItem = [name: string, file?: ObjectInfo];

/** A page in order, with each directory before what it holds, whether or not it has a marker. */
export function* itemsOf(page: ListPage, prefix: string, after: string): Generator<TreeItem> {
  const listed = page.objects.map((object): TreeItem => [object.key, object]);
  if (page.prefixes.length) {
    listed.push(...page.prefixes.map((key): TreeItem => [key]));
    listed.sort(([a], [b]) => (precedes(a, b) ? -1 : 1));
  }
  let previous = after;
  for (const [key, object] of listed) {
    const name = key.slice(prefix.length);
    for (const directory of ancestorsOf(name)) if (!previous.startsWith(`${directory}/`)) yield [`${directory}/`];
    if (!isMarker(key)) yield [name, object];
    previous = name;
  }
}

/** In whole seconds, which is all that some stores and HTTP tell. */
export const timeOf = (milliseconds: number): string => new Date(Math.floor(milliseconds / 1000) * 1000).toISOString();

function entryOf(directory: Path, [item, file]: TreeItem): DirectoryEntry {
  const name = file ? item : item.slice(0, -1);
  const invalid = faultInName(directoryPrefix(directory) + name);
  const entry: DirectoryEntry = file
    ? { name, type: "file", size: file.size, version: file.etag, modifiedAt: timeOf(file.modifiedAt) }
    : { name, type: "directory" };
  return invalid ? { ...entry, invalid } : entry;
}

function listingOf(entries: DirectoryEntry[], progress: Progress): Listing {
  const page = { entries, ...progress };
  return { ...page, version: digestOf(page) };
}

function startOf(
  workspace: string,
  path: Path,
  { glob, cursor, recursive = !!glob }: ListOptions,
): { recursive: boolean; after: string; cursorAt(after: string): Progress } {
  const cursors = cursorsOf([workspace, "list", path, glob || "", recursive], { after: "" });
  return { recursive, after: cursors.parse(cursor).after, cursorAt: (after) => cursors.at({ after }) };
}

export async function listDirectory(scope: Step<Scope>, path: Path, options: ListOptions): Promise<Listing | null> {
  if (!options.modes) return listEntries(scope, path, options);
  const prefix = directoryPrefix(path);
  const { recursive, after } = startOf(scope.prefix, path, options);
  const marks = pagesOfMarks(scope.bucket, prefix, after && prefix + after, !recursive);
  let [listing, page] = await Promise.all([listEntries(scope, path, options), marks.next()]);
  if (!listing) return null;
  const { entries, version: _, ...progress } = listing;
  const last = prefix + (entries.at(-1)?.name ?? "");
  const marked = new Set<string>();
  for (; !page.done; page = await marks.next()) {
    for (const each of page.value.paths) marked.add(each);
    if (page.value.next !== undefined && !precedes(page.value.next, last)) break;
  }
  const withMode = (entry: DirectoryEntry): DirectoryEntry =>
    entry.type === "file" && marked.has(prefix + entry.name) ? { ...entry, executable: true } : entry;
  return listingOf(entries.map(withMode), progress);
}

async function listEntries(
  { bucket, budget, runtime, prefix: workspace }: Step<Scope>,
  path: Path,
  options: ListOptions,
): Promise<Listing | null> {
  const { glob, cursor } = options;
  checkInteger("limit", options.limit, 1);
  const limit = Math.min(options.limit ?? PAGE_KEYS, PAGE_KEYS);
  const matches = compileGlob(glob, runtime.limits);
  const prefix = markerOf(path);
  let { recursive, after, cursorAt } = startOf(workspace, path, options);
  // Two more keys than entries: the directory's own marker, and one that tells whether there is more.
  const keys = glob ? PAGE_KEYS : Math.min(limit + 2, PAGE_KEYS);
  const request = { prefix, shallow: !recursive, after: after ? prefix + after : undefined, limit: keys };
  const entries: DirectoryEntry[] = [];
  let exists = path === "" || cursor !== undefined;
  for await (const page of listPages(bucket, request)) {
    exists ||= page.objects.length + page.prefixes.length > 0;
    for (const item of itemsOf(page, prefix, after)) {
      if (matches(item[0])) {
        if (entries.length === limit) return listingOf(entries, cursorAt(after));
        entries.push(entryOf(path, item));
      }
      [after] = item;
    }
    const enough = glob ? budget.isSpent || entries.length === limit : entries.length > 0;
    if (page.next !== undefined && enough) return listingOf(entries, cursorAt(after));
  }
  return exists ? listingOf(entries, {}) : null;
}
