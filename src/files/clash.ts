import type { Bucket, ObjectInfo } from "../bucket/bucket.ts";
import { listPages, rankOf } from "../bucket/listing.ts";
import type { Scope } from "../bucket/scope.ts";
import { unfenced } from "../bucket/scope.ts";
import { HaversackError } from "../contract/errors.ts";
import { FILES, isMarker, keyOf, markerOf } from "../layout/keys.ts";
import { retry, TryAgain } from "../wire/retry.ts";
import { isClaim, withoutClaims } from "./changes/claims.ts";
import { removeUnchanged } from "./changes/remove.ts";
import { contended } from "./changes/replacement.ts";
import { inParallel } from "./parallel.ts";
import { ancestorsOf, inOrder, justBefore, precedes } from "./paths.ts";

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

/** A claim is no file, but some stores hide what lies below an object, so it must go before its path is a directory. */
async function refuseFile(scope: Scope, directory: string): Promise<void> {
  await retry(scope.runtime.clock, async () => {
    const found = await scope.bucket.head(keyOf(directory));
    if (!found) return undefined;
    if (!isClaim(found)) throw notADirectory(directory);
    const [outcome] = await removeUnchanged(unfenced(scope), [found], { despiteDoubts: true });
    return new TryAgain(contended(directory), outcome === "missing" ? "at once" : 0);
  });
}

/** Refuses if any of these directories is a file. */
export async function checkDirectories(scope: Scope, directories: readonly string[]): Promise<void> {
  await inParallel(directories, (directory) => refuseFile(scope, directory));
}

async function refuseDirectory(scope: Scope, path: string): Promise<void> {
  if ((await firstIn(withoutClaims(scope).bucket, path, 1)).length) throw isADirectory(path);
}

/** Refuses, in one wave, a file that would lie on a directory or inside a file. */
export async function refuseClash(scope: Scope, path: string): Promise<void> {
  await Promise.all([refuseDirectory(scope, path), checkDirectories(scope, ancestorsOf(path))]);
}

/** The object at each key, or the first in the directory for a marker's key. One page answers for all the keys that it spans. */
async function findObjects(bucket: Bucket, keys: readonly string[]): Promise<Map<string, ObjectInfo>> {
  const found = new Map<string, ObjectInfo>();
  let objects: ObjectInfo[] = [];
  let index = 0;
  let next: string | undefined = FILES;
  for (const key of inOrder(keys)) {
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
 * Returns what is at their keys now, claims included.
 */
export async function refuseClashes(scope: Scope, paths: readonly string[]): Promise<Map<string, ObjectInfo>> {
  const files = paths.filter((path) => !isMarker(path));
  const directories = new Set(paths.flatMap(ancestorsOf));
  const both = files.find((path) => directories.has(path));
  if (both !== undefined) throw notADirectory(both);
  const found = await findObjects(scope.bucket, [...[...directories, ...files].map(keyOf), ...files.map(markerOf)]);
  await checkDirectories(
    scope,
    [...directories].filter((directory) => found.has(keyOf(directory))),
  );
  for (const file of files) if (found.has(markerOf(file))) await refuseDirectory(scope, file);
  return found;
}
