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
import { executablesAmong, unmark } from "../modes.ts";
import { afterAnswer, inParallel } from "../parallel.ts";
import { directoryPrefix, faultInName, justBefore, missing } from "../paths.ts";
import { holding, listShards, readShard, type Shard, writeShard } from "../search/shards.ts";
import { eraseContents, eraseVersionsIn, versionsOf } from "../versions/erase.ts";
import { removingKept } from "../versions/tracked-changes.ts";
import { noteMode } from "../versions/tracked-modes.ts";
import { callsToKeep, lookingAhead, trackingOf } from "../versions/tracking.ts";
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
  const tracking = trackingOf(scope);
  const remove = (going: readonly ObjectHead[]): Promise<Removed[]> => removeUnchanged(scope, going, options);
  const [removal, eviction, marked] = await Promise.allSettled([
    tracking ? removingKept(scope, tracking, objects, remove) : remove(objects),
    bucket.delete(holders.map(shardKey)),
    executablesAmong(bucket, paths),
  ]);
  const [first] = paths;
  if (first !== undefined) {
    afterAnswer(runtime, async () => {
      await evictLate(bucket, first, paths);
      await writeShard(bucket, (await salvage)?.filter(({ path }) => path !== first) ?? []);
    });
  }
  if (removal.status === "rejected") throw removal.reason;
  const gone = objects.filter((_, index) => removal.value[index] === "removed").map(({ key }) => pathOf(key));
  const unmarking = marked.status === "fulfilled" ? gone.filter((path) => marked.value.has(path)) : gone;
  // The sweep takes a mark that stays.
  await inParallel(marked.status === "fulfilled" ? unmarking : [], (path) => noteMode(scope, path, false))
    .then(() => unmark(bucket, unmarking))
    .catch(() => {});
  if (eviction.status === "rejected") partlyDone("The search pack may still hold deleted text.")(eviction.reason);
  return removal.value;
}

const versionsStay = partlyDone("Earlier versions may still be kept; delete the path again.");

/** `deleteSeen`, where a delete that is not tracked also takes the versions of the files that it removes. */
export async function deleteWithVersions(
  scope: Scope,
  objects: readonly ObjectHead[],
  shards: Shard[],
  options?: RemovalOptions,
): Promise<Removed[]> {
  const paths = objects.map(({ key }) => pathOf(key));
  // Listed after the files were seen, so no change that led to them is missed.
  const listing = trackingOf(scope) ? undefined : versionsOf(scope.bucket, paths);
  listing?.catch(() => {});
  const outcomes = await deleteSeen(scope, objects, shards, options);
  const removed = paths.filter((_, index) => outcomes[index] === "removed");
  // safeguard: delete-takes-versions
  await listing?.then((notes) => eraseContents(scope.bucket, notes, removed)).catch(versionsStay);
  return outcomes;
}

/** Deletes what `find` gives, and looks again whenever it has changed by then. False if it gives nothing. */
export function deleteFound(
  scope: Scope,
  path: string,
  find: () => Promise<[ObjectHead | null, Shard[]]>,
): Promise<boolean> {
  return retry(scope.runtime.clock, () =>
    scope.fence.write(find, ([object, shards]): NextStep<boolean | TryAgain> => {
      if (!object) return { answer: false };
      return {
        async send() {
          const [outcome] = await deleteWithVersions(scope, [object], shards);
          return outcome === "removed" || new TryAgain(contended(path));
        },
      };
    }),
  );
}

export function deleteFile(scope: Scope, path: Path, ifVersion?: string): Promise<boolean> {
  const { bucket } = withoutClaims(scope);
  return inTurn(scope, path, async () => {
    const existed = await deleteFound(lookingAhead(scope, [path]), path, async () => {
      const found = await Promise.all([bucket.head(keyOf(path)), listShards(bucket, justBefore(path))]);
      checkCondition(path, { ifVersion }, found[0]);
      return found;
    });
    // safeguard: gone-takes-versions
    if (!existed && !trackingOf(scope)) await eraseContents(bucket, await versionsOf(bucket, [path]), [path]);
    return existed;
  });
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
  const [lost] = trackingOf(scope) ? foreign : [];
  if (lost) {
    const message = `${faultInName(pathOf(lost.key).replace(/\/$/, ""))} No undo could bring it back, so delete it without a label.`;
    throw new HaversackError("invalid_path", message);
  }
  const own = listed.filter((object) => !foreign.includes(object));
  const objects = await inParallel(own, (object) => seenIn(scope, object));
  const files = objects.flatMap((object) => fileIn(object) ?? []);
  await Promise.all([deleteSeen(scope, files, shards), scope.bucket.delete(foreign.map(({ key }) => key))]);
}

/**
 * One step of a recursive delete. Returns where to go on among the versions, if anything is left. It lists the files from
 * the start each time, since MinIO hides `a/b` while `a` exists.
 */
export async function removeTree(
  scope: Step<Scope>,
  path: Path,
  after: string,
  isFirstStep: boolean,
): Promise<string | undefined> {
  const { bucket, fence, budget } = withoutClaims(scope);
  refuseRoot(path);
  const removePage = (isFirst: boolean): Promise<"more" | "none" | "missing"> =>
    fence.write(
      () =>
        Promise.all([
          firstIn(bucket, path, budget.affords(CALLS_PER_FILE + callsToKeep(scope))),
          listShards(bucket, directoryPrefix(path)),
          isFirst ? bucket.head(keyOf(path)) : null,
        ]),
      ([objects, shards, file]): NextStep<"more" | "none" | "missing"> => {
        if (objects.length) return { send: () => deleteListed(scope, objects, shards).then(() => "more") };
        if (file) throw notADirectory(path);
        return { answer: isFirst ? "missing" : "none" };
      },
    );
  for (let isFirst = isFirstStep; !budget.isSpent; isFirst = false) {
    const left = await removePage(isFirst);
    if (left === "more") continue;
    const next = trackingOf(scope) ? undefined : await eraseVersionsIn(scope, path, after);
    if (left === "missing" && next === undefined) throw missing("directory", path);
    return next;
  }
  return after;
}
