import type { Bucket } from "../../bucket/bucket.ts";
import type { Step } from "../../bucket/budget.ts";
import type { NextStep, Scope } from "../../bucket/scope.ts";
import { HaversackError } from "../../contract/errors.ts";
import type { Path } from "../../contract/paths.ts";
import { isMarker, keyOf, markerOf, pathOf, shardKey } from "../../layout/keys.ts";
import { firstIn, notADirectory } from "../clash.ts";
import { afterAnswer, inParallel } from "../parallel.ts";
import { directoryPrefix, justBefore, missing } from "../paths.ts";
import { holding, listShards, readShard, type Shard, writeShard } from "../search/shards.ts";

/**
 * A search may have packed these files since the delete's first wave, and made its last check before they were gone.
 * And where two searches raced, the shard after a deleted one may hold the same files.
 */
async function evictLate(bucket: Bucket, first: string, paths: readonly string[]): Promise<void> {
  const shards = holding(await listShards(bucket, justBefore(first)), paths);
  const holders = await inParallel(shards, async (shard) =>
    (await readShard(bucket, shard)).some(({ path }) => paths.includes(path)) ? [shardKey(shard)] : [],
  );
  if (holders.flat().length === 0) return;
  await bucket.delete(holders.flat());
  await evictLate(bucket, first, paths);
}

/** Deletes files and markers, given in order, and in the same request the shards that may hold their text. */
export async function deleteKeys({ bucket, runtime }: Scope, keys: readonly string[], shards: Shard[]): Promise<void> {
  const paths = keys.filter((key) => !isMarker(key)).map(pathOf);
  const holders = holding(shards, paths);
  // If this read gets in before the delete, the shard's other files need not be fetched again.
  const salvage = paths.length === 1 && holders[0] ? readShard(bucket, holders[0]) : undefined;
  await bucket.delete([...holders.map(shardKey), ...keys]);
  const [first] = paths;
  if (first === undefined) return;
  afterAnswer(runtime, async () => {
    await evictLate(bucket, first, paths);
    await writeShard(bucket, (await salvage)?.filter(({ path }) => path !== first) ?? []);
  });
}

export async function deleteFile(scope: Scope, path: Path): Promise<boolean> {
  const { bucket, fence } = scope;
  return fence.write(
    () => Promise.all([bucket.head(keyOf(path)), listShards(bucket, justBefore(path))]),
    ([file, shards]): NextStep<boolean> =>
      file ? { send: () => deleteKeys(scope, [file.key], shards).then(() => true) } : { answer: false },
  );
}

function refuseRoot(path: Path): void {
  if (path === "") throw new HaversackError("invalid_path", "The root of a workspace cannot be removed.");
}

export async function removeEmptyDirectory({ bucket, fence }: Scope, path: Path): Promise<void> {
  refuseRoot(path);
  await fence.write(
    () => Promise.all([firstIn(bucket, path, 2), bucket.head(keyOf(path))]),
    ([inside, file]) => {
      if (inside.length === 0) throw file ? notADirectory(path) : missing("directory", path);
      if (inside.every(({ key }) => key === markerOf(path))) return { send: () => bucket.delete([markerOf(path)]) };
      const message = `The directory "${path}" is not empty; empty it, or set recursive.`;
      throw new HaversackError("not_empty", message, { path });
    },
  );
}

/**
 * One step of a recursive delete; true when nothing is left. It lists from the start each time, since MinIO hides `a/b`
 * while `a` exists.
 */
export async function removeTree(scope: Step<Scope>, path: Path, isFirstStep: boolean): Promise<boolean> {
  const { bucket, fence, budget } = scope;
  refuseRoot(path);
  const removePage = (isFirst: boolean): Promise<boolean> =>
    fence.write(
      () =>
        Promise.all([
          bucket.list({ prefix: markerOf(path) }),
          listShards(bucket, directoryPrefix(path)),
          isFirst ? bucket.head(keyOf(path)) : null,
        ]),
      ([{ objects, next }, shards, file]): NextStep<boolean> => {
        const keys = objects.map(({ key }) => key);
        if (keys.length || next !== undefined) return { send: () => deleteKeys(scope, keys, shards).then(() => false) };
        if (isFirst) throw file ? notADirectory(path) : missing("directory", path);
        return { answer: true };
      },
    );
  for (let isFirst = isFirstStep; !budget.isSpent; isFirst = false) if (await removePage(isFirst)) return true;
  return false;
}
