import type { Bucket } from "../../bucket/bucket.ts";
import type { Pass, Scope } from "../../bucket/scope.ts";
import type { Progress } from "../../contract/calls.ts";
import { HaversackError } from "../../contract/errors.ts";
import type { Path } from "../../contract/paths.ts";
import { firstIn, notADirectory } from "../clash.ts";
import { cursorAt, positionOf } from "../cursor.ts";
import { afterAnswer, inParallel } from "../parallel.ts";
import { directoryPrefix, isMarker, justBefore, keyOf, markerOf, missing, pathOf } from "../paths.ts";
import { holding, listShards, readShard, type Shard, shardKey, writeShard } from "../search/shards.ts";

const PAGES_PER_STEP = 10;

/**
 * A search may have packed these files since the delete's first wave, and made its last check before they were gone.
 * And where two searches raced, the shard after a deleted one may hold the same files.
 */
async function evictLate(bucket: Bucket, first: string, paths: readonly string[]): Promise<void> {
  const shards = holding(await listShards(bucket, justBefore(first)), paths);
  const guilty = await inParallel(shards, async (shard) =>
    (await readShard(bucket, shard)).some(({ path }) => paths.includes(path)) ? [shardKey(shard)] : [],
  );
  if (guilty.flat().length === 0) return;
  await bucket.delete(guilty.flat());
  await evictLate(bucket, first, paths);
}

/** Deletes files and markers, given in order, and in the same request the shards that may hold their text. */
export async function deleteKeys(scope: Scope, pass: Pass, keys: readonly string[], shards: Shard[]): Promise<void> {
  const { bucket, runtime } = scope;
  const paths = keys.filter((key) => !isMarker(key)).map(pathOf);
  const doomed = holding(shards, paths);
  // If this read gets in before the delete, the shard's other files need not be fetched again.
  const salvage = paths.length === 1 && doomed[0] ? readShard(bucket, doomed[0]) : undefined;
  await Promise.all([bucket.delete([...doomed.map(shardKey), ...keys]), pass.confirm()]);
  const [first] = paths;
  if (first === undefined) return;
  afterAnswer(runtime, async () => {
    await evictLate(bucket, first, paths);
    await writeShard(bucket, (await salvage)?.filter(({ path }) => path !== first) ?? []);
  });
}

export async function deleteFile(scope: Scope, path: Path): Promise<boolean> {
  const { bucket, fence } = scope;
  const [pass, file, shards] = await Promise.all([
    fence.enter(),
    bucket.head(keyOf(path)),
    listShards(bucket, justBefore(path)),
  ]);
  if (file) await deleteKeys(scope, pass, [file.key], shards);
  return file !== null;
}

function refuseRoot(path: Path): void {
  if (path === "") throw new HaversackError("invalid_path", "The root of a workspace cannot be removed.");
}

export async function removeEmptyDirectory({ bucket, fence }: Scope, path: Path): Promise<void> {
  refuseRoot(path);
  const [pass, inside, file] = await Promise.all([fence.enter(), firstIn(bucket, path, 2), bucket.head(keyOf(path))]);
  if (inside.length === 0) throw file ? notADirectory(path) : missing("directory", path);
  if (inside.some(({ key }) => key !== markerOf(path))) {
    throw new HaversackError("not_empty", `The directory "${path}" is not empty; empty it, or set recursive.`, {
      path,
    });
  }
  await Promise.all([bucket.delete([markerOf(path)]), pass.confirm()]);
}

/** One step of a recursive delete. It lists from the start until nothing is left, since MinIO hides `a/b` while `a` exists. */
export async function removeTree(scope: Scope, path: Path, cursor: string | undefined): Promise<Progress> {
  const { bucket, fence } = scope;
  refuseRoot(path);
  positionOf(cursor);
  for (let pages = 0; pages < PAGES_PER_STEP; pages++) {
    const isFirst = pages === 0 && cursor === undefined;
    const [pass, { objects, next }, shards, file] = await Promise.all([
      fence.enter(),
      bucket.list({ prefix: markerOf(path) }),
      listShards(bucket, directoryPrefix(path)),
      isFirst ? bucket.head(keyOf(path)) : null,
    ]);
    if (objects.length === 0 && next === undefined) {
      if (isFirst) throw file ? notADirectory(path) : missing("directory", path);
      return {};
    }
    const keys = objects.map(({ key }) => key);
    await deleteKeys(scope, pass, keys, shards);
  }
  return { cursor: cursorAt({ after: "" }) };
}
