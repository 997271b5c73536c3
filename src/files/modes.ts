import { type Bucket, CREATE } from "../bucket/bucket.ts";
import type { Budget } from "../bucket/budget.ts";
import { listPages } from "../bucket/listing.ts";
import type { Scope } from "../bucket/scope.ts";
import { HaversackError } from "../contract/errors.ts";
import type { Path } from "../contract/paths.ts";
import { EXECUTABLE, isMarker, keyOf } from "../layout/keys.ts";
import { fileIn } from "./changes/claims.ts";
import { afterChanges } from "./changes/line.ts";
import { inParallel } from "./parallel.ts";
import { inOrder, justBefore, missing, precedes } from "./paths.ts";
import { listAround } from "./search/fill.ts";
import { noteMode } from "./versions/tracked-modes.ts";

// A file's executable bit is an object of its own, a mark. As metadata it would show in no listing, would cost an upload
// to change, and would be lost to a writer who had seen the same content before it was set.

const markOf = (path: string): string => EXECUTABLE + path;

export const isExecutable = async (bucket: Bucket, path: string): Promise<boolean> =>
  (await bucket.head(markOf(path))) !== null;

/** Sets or clears the bit. It is for the `send` of a fenced write. */
export async function markExecutable(bucket: Bucket, path: string, executable: boolean): Promise<void> {
  await (executable ? bucket.put(markOf(path), new Uint8Array(), CREATE) : unmark(bucket, [path]));
}

/** The same for a bit that is known to differ. A tracked scope notes that first. */
async function flip(scope: Scope, path: string, executable: boolean): Promise<void> {
  await noteMode(scope, path, executable);
  await markExecutable(scope.bucket, path, executable);
}

export const unmark = (bucket: Bucket, paths: readonly string[]): Promise<void> =>
  bucket.delete(paths.map(markOf), { once: true });

/** The marked paths that start with `prefix` and follow `after`, a page at a time. */
export async function* pagesOfMarks(
  bucket: Bucket,
  prefix: string,
  after: string,
  shallow = false,
): AsyncGenerator<{ paths: string[]; next?: string }> {
  const request = { prefix: markOf(prefix), after: after ? markOf(after) : undefined, shallow };
  for await (const { objects, next } of listPages(bucket, request)) {
    yield { paths: objects.map(({ key }) => key.slice(EXECUTABLE.length)), next: next?.slice(EXECUTABLE.length) };
  }
}

/** Those of these neighbouring files that are executable, usually in one request. */
export async function executablesAmong(bucket: Bucket, paths: readonly string[]): Promise<Set<string>> {
  const files = inOrder(paths.filter((path) => !isMarker(path)));
  const [first, last] = [files[0], files.at(-1)];
  if (first === undefined || last === undefined) return new Set();
  if (first === last) return new Set((await isExecutable(bucket, first)) ? files : []);
  const marked = new Set<string>();
  for await (const { paths: page, next } of pagesOfMarks(bucket, "", justBefore(first))) {
    for (const path of page) marked.add(path);
    if (next !== undefined && !precedes(next, last)) break;
  }
  return new Set(files.filter((path) => marked.has(path)));
}

/**
 * Reads the bits of copies and of their sources beside `copying`, and then makes them agree. `copying` gives, for each
 * pair, null if its source had gone.
 */
export async function withModes<T>(
  scope: Scope,
  pairs: readonly (readonly [from: string, to: string])[],
  copying: Promise<(T | null)[]>,
): Promise<(T | null)[]> {
  const side = (index: 0 | 1): Promise<Set<string>> =>
    executablesAmong(
      scope.bucket,
      pairs.map((pair) => pair[index]),
    );
  const reading = Promise.all([side(0), side(1)]);
  reading.catch(() => {});
  const copied = await copying;
  const [sources, targets] = await reading;
  const differing = pairs.filter(([from, to], index) => copied[index] && sources.has(from) !== targets.has(to));
  await inParallel(differing, ([from, to]) => flip(scope, to, sources.has(from)));
  return copied;
}

export async function setExecutable(scope: Scope, path: Path, executable: boolean): Promise<void> {
  const { bucket, fence } = scope;
  if (typeof executable !== "boolean") throw new HaversackError("invalid_request", "executable must be true or false.");
  await afterChanges(scope, path);
  await fence.write(
    () => Promise.all([bucket.head(keyOf(path)), isExecutable(bucket, path)]),
    ([found, isSet]) => {
      if (!fileIn(found)) throw missing("file", path);
      return isSet === executable ? { answer: undefined } : { send: () => flip(scope, path, executable) };
    },
  );
}

/** Removes the marks that have no file: a delete died, or another tool made it. Returns how many there were. */
export async function dropStaleMarks(
  { bucket, budget }: Scope & { budget?: Budget },
  dryRun: boolean,
): Promise<number> {
  let count = 0;
  for await (const { paths } of pagesOfMarks(bucket, "", "")) {
    const listed = await listAround(bucket, paths.map(keyOf));
    const unlisted = paths.filter((path) => !listed.has(keyOf(path))).slice(0, budget?.affords(2));
    const stale = await inParallel(unlisted, async (path) => ((await bucket.head(keyOf(path))) ? [] : [path]));
    count += stale.flat().length;
    if (!dryRun) await unmark(bucket, stale.flat());
    if (budget?.isSpent) break;
  }
  return count;
}
