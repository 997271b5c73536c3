import type { Bucket, ObjectInfo } from "../bucket/bucket.ts";
import { listPages, rankOf } from "../bucket/listing.ts";
import { HaversackError } from "../contract/errors.ts";
import { FILES, isMarker, keyOf, markerOf } from "../layout/keys.ts";
import { inParallel } from "./parallel.ts";
import { ancestorsOf, justBefore, precedes } from "./paths.ts";

export const isADirectory = (path: string): HaversackError =>
  new HaversackError("is_a_directory", `"${path}" is a directory, so it cannot be a file.`, { path });

export const notADirectory = (path: string): HaversackError =>
  new HaversackError("not_a_directory", `"${path}" is a file, so it cannot be a directory.`, { path });

/** The first `count` objects in a directory, its marker included. */
export async function firstIn(bucket: Bucket, directory: string, count: number): Promise<ObjectInfo[]> {
  const found: ObjectInfo[] = [];
  for await (const page of listPages(bucket, { prefix: markerOf(directory), limit: count })) {
    if (found.push(...page.objects) >= count) break;
  }
  return found;
}

/** Refuses if any of these directories is a file. */
export async function checkDirectories(bucket: Bucket, directories: readonly string[]): Promise<void> {
  const found = await inParallel(directories, (directory) => bucket.head(keyOf(directory)));
  const file = directories.find((_, index) => found[index]);
  if (file !== undefined) throw notADirectory(file);
}

/** Refuses, in one wave, a file that would lie on a directory or inside a file. */
export async function refuseClash(bucket: Bucket, path: string): Promise<void> {
  const [inside] = await Promise.all([firstIn(bucket, path, 1), checkDirectories(bucket, ancestorsOf(path))]);
  if (inside.length) throw isADirectory(path);
}

/** The object at each key, or the first in the directory for a marker's key. One page answers for all the keys that it spans. */
async function findObjects(bucket: Bucket, keys: readonly string[]): Promise<Map<string, ObjectInfo>> {
  const found = new Map<string, ObjectInfo>();
  let objects: ObjectInfo[] = [];
  let index = 0;
  let next: string | undefined = FILES;
  for (const key of keys.toSorted((a, b) => (precedes(a, b) ? -1 : 1))) {
    const rank = rankOf(key);
    for (;;) {
      while (index < objects.length && rankOf(objects[index]?.key ?? "") < rank) index++;
      if (index < objects.length || next === undefined) break;
      const after: string = precedes(next, justBefore(key)) ? justBefore(key) : next;
      ({ objects, next } = await bucket.list({ prefix: FILES, after }));
      index = 0;
    }
    const object = objects[index];
    if (object && (isMarker(key) ? object.key.startsWith(key) : object.key === key)) found.set(key, object);
  }
  return found;
}

/**
 * `refuseClash` for many paths at once, usually in one request; a path that ends in a slash is a directory's.
 * Returns what is at their keys now.
 */
export async function refuseClashes(bucket: Bucket, paths: readonly string[]): Promise<Map<string, ObjectInfo>> {
  const files = paths.filter((path) => !isMarker(path));
  const directories = new Set(paths.flatMap(ancestorsOf));
  const both = files.find((path) => directories.has(path));
  if (both !== undefined) throw notADirectory(both);
  const found = await findObjects(bucket, [...[...directories, ...files].map(keyOf), ...files.map(markerOf)]);
  for (const directory of directories) if (found.has(keyOf(directory))) throw notADirectory(directory);
  for (const file of files) if (found.has(markerOf(file))) throw isADirectory(file);
  return found;
}
