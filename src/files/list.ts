import type { Bucket, ListPage, ObjectInfo } from "../bucket/bucket.ts";
import type { Step } from "../bucket/budget.ts";
import { listPages } from "../bucket/listing.ts";
import { PAGE_KEYS } from "../bucket/rules.ts";
import type { Scope } from "../bucket/scope.ts";
import type { Progress } from "../contract/calls.ts";
import type { DirectoryEntry, Listing, ListOptions } from "../contract/files.ts";
import { checkInteger } from "../contract/limits.ts";
import type { Path } from "../contract/paths.ts";
import { FILES, isMarker, keyOf, markerOf, pathOf } from "../layout/keys.ts";
import { cursorsOf } from "../wire/cursor.ts";
import { digestOf } from "../wire/digest.ts";
import { ancestorsOf, directoryPrefix, faultInName, justBefore, precedes } from "./paths.ts";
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

export async function listDirectory(
  { bucket, budget, runtime, prefix: workspace }: Step<Scope>,
  path: Path,
  options: ListOptions,
): Promise<Listing | null> {
  const { glob, cursor, recursive = !!glob } = options;
  checkInteger("limit", options.limit, 1);
  const limit = Math.min(options.limit ?? PAGE_KEYS, PAGE_KEYS);
  const matches = compileGlob(glob, runtime.limits);
  const prefix = markerOf(path);
  const cursors = cursorsOf([workspace, "list", path, glob || "", recursive], { after: "" });
  let { after } = cursors.parse(cursor);
  // Two more keys than entries: the directory's own marker, and one that tells whether there is more.
  const keys = glob ? PAGE_KEYS : Math.min(limit + 2, PAGE_KEYS);
  const request = { prefix, shallow: !recursive, after: after ? prefix + after : undefined, limit: keys };
  const entries: DirectoryEntry[] = [];
  let exists = path === "" || cursor !== undefined;
  for await (const page of listPages(bucket, request)) {
    exists ||= page.objects.length + page.prefixes.length > 0;
    for (const item of itemsOf(page, prefix, after)) {
      if (matches(item[0])) {
        if (entries.length === limit) return listingOf(entries, cursors.at({ after }));
        entries.push(entryOf(path, item));
      }
      [after] = item;
    }
    const enough = glob ? budget.isSpent || entries.length === limit : entries.length > 0;
    if (page.next !== undefined && enough) return listingOf(entries, cursors.at({ after }));
  }
  return exists ? listingOf(entries, {}) : null;
}

/** The present version of every file from path `first` to path `last`, and of some around them. */
export async function versionsBetween(bucket: Bucket, first: string, last: string): Promise<Map<string, string>> {
  const versions = new Map<string, string>();
  for await (const page of listPages(bucket, { prefix: FILES, after: justBefore(keyOf(first)) })) {
    for (const { key, etag } of page.objects) versions.set(pathOf(key), etag);
    if (page.next && !precedes(page.next, keyOf(last))) break;
  }
  return versions;
}
