import type { Bucket, ObjectHead, ObjectInfo } from "../../bucket/bucket.ts";
import type { Step } from "../../bucket/budget.ts";
import type { NextStep, Scope } from "../../bucket/scope.ts";
import { HaversackError } from "../../contract/errors.ts";
import type { Path } from "../../contract/paths.ts";
import { isMarker, keyOf, markerOf, pathOf, shardKey } from "../../layout/keys.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { fileIn, withoutClaims } from "../changes/claims.ts";
import { inTurn } from "../changes/line.ts";
import type { RemovalOptions, Removed } from "../changes/remove.ts";
import { removeUnchanged } from "../changes/remove.ts";
import { contended } from "../changes/replacement.ts";
import { firstIn, notADirectory } from "../clash.ts";
import { checkCondition } from "../condition.ts";
import { afterAnswer, inParallel } from "../parallel.ts";
import { directoryPrefix, faultInName, justBefore, missing } from "../paths.ts";
import { holding, listShards, readShard, type Shard, writeShard } from "../search/shards.ts";
import { partlyDone, seenIn } from "./put.ts";

/** A look, a claim or a conditional DELETE, and a share of the calls around them. */
const CALLS_PER_FILE = 2.25;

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

/** Removes files and markers that are as they were seen, and beside them the shards that may hold their text. */
export async function deleteSeen(
  scope: Scope,
  objects: readonly ObjectHead[],
  shards: Shard[],
  options?: RemovalOptions,
): Promise<Removed[]> {
  const { bucket, runtime } = scope;
  const paths = objects.flatMap(({ key }) => (isMarker(key) ? [] : [pathOf(key)]));
  const holders = holding(shards, paths);
  // If this read gets in before the delete, the shard's other files need not be fetched again.
  const salvage = paths.length === 1 && holders[0] ? readShard(bucket, holders[0]) : undefined;
  const [removal, eviction] = await Promise.allSettled([
    removeUnchanged(scope, objects, options),
    bucket.delete(holders.map(shardKey)),
  ]);
  const [first] = paths;
  if (first !== undefined) {
    afterAnswer(runtime, async () => {
      await evictLate(bucket, first, paths);
      await writeShard(bucket, (await salvage)?.filter(({ path }) => path !== first) ?? []);
    });
  }
  if (removal.status === "rejected") throw removal.reason;
  if (eviction.status === "rejected") partlyDone("The search pack may still hold deleted text.")(eviction.reason);
  return removal.value;
}

/** Deletes what `find` gives, and looks again whenever it has changed by then. False if it gives nothing. */
function deleteFound(scope: Scope, path: Path, find: () => Promise<[ObjectHead | null, Shard[]]>): Promise<boolean> {
  return retry(scope.runtime.clock, () =>
    scope.fence.write(find, ([object, shards]): NextStep<boolean | TryAgain> => {
      if (!object) return { answer: false };
      return {
        async send() {
          const [outcome] = await deleteSeen(scope, [object], shards);
          return outcome === "removed" || new TryAgain(contended(path));
        },
      };
    }),
  );
}

export function deleteFile(scope: Scope, path: Path, ifVersion?: string): Promise<boolean> {
  const { bucket } = withoutClaims(scope);
  return inTurn(scope, path, () =>
    deleteFound(scope, path, async () => {
      const found = await Promise.all([bucket.head(keyOf(path)), listShards(bucket, justBefore(path))]);
      checkCondition(path, { ifVersion }, found[0]);
      return found;
    }),
  );
}

function refuseRoot(path: Path): void {
  if (path === "") throw new HaversackError("invalid_path", "The root of a workspace cannot be removed.");
}

export async function removeEmptyDirectory(scope: Scope, path: Path): Promise<void> {
  const { bucket } = withoutClaims(scope);
  refuseRoot(path);
  const removed = await deleteFound(scope, path, async () => {
    const [inside, file, marker] = await Promise.all([
      firstIn(bucket, path, 2),
      bucket.head(keyOf(path)),
      bucket.head(markerOf(path)),
    ]);
    if (inside.length === 0 && file) throw notADirectory(path);
    if (inside.every(({ key }) => key === markerOf(path))) return [marker, []];
    const message = `The directory "${path}" is not empty; empty it, or set recursive.`;
    throw new HaversackError("not_empty", message, { path });
  });
  if (!removed) throw missing("directory", path);
}

/** Removes listed objects. One that has changed since is left for the next listing. */
async function deleteListed(scope: Scope, listed: readonly ObjectInfo[], shards: Shard[]): Promise<void> {
  // No write of ours can meet a name that we cannot address.
  const foreign = listed.filter(({ key }) => faultInName(pathOf(key).replace(/\/$/, "")));
  const own = listed.filter((object) => !foreign.includes(object));
  const objects = await inParallel(own, (object) => seenIn(scope, object));
  const files = objects.flatMap((object) => fileIn(object) ?? []);
  await Promise.all([deleteSeen(scope, files, shards), scope.bucket.delete(foreign.map(({ key }) => key))]);
}

/**
 * One step of a recursive delete; true when nothing is left. It lists from the start each time, since MinIO hides `a/b`
 * while `a` exists.
 */
export async function removeTree(scope: Step<Scope>, path: Path, isFirstStep: boolean): Promise<boolean> {
  const { bucket, fence, budget } = withoutClaims(scope);
  refuseRoot(path);
  const removePage = (isFirst: boolean): Promise<boolean> =>
    fence.write(
      () =>
        Promise.all([
          firstIn(bucket, path, budget.affords(CALLS_PER_FILE)),
          listShards(bucket, directoryPrefix(path)),
          isFirst ? bucket.head(keyOf(path)) : null,
        ]),
      ([objects, shards, file]): NextStep<boolean> => {
        if (objects.length) return { send: () => deleteListed(scope, objects, shards).then(() => false) };
        if (isFirst) throw file ? notADirectory(path) : missing("directory", path);
        return { answer: true };
      },
    );
  for (let isFirst = isFirstStep; !budget.isSpent; isFirst = false) if (await removePage(isFirst)) return true;
  return false;
}
