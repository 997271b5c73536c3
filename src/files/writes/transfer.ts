import type { ObjectHead } from "../../bucket/bucket.ts";
import type { Step } from "../../bucket/budget.ts";
import type { NextStep, Scope } from "../../bucket/scope.ts";
import { HaversackError } from "../../contract/errors.ts";
import { isMarker, keyOf, pathOf } from "../../layout/keys.ts";
import { readPacked } from "../bulk.ts";
import { together } from "../changes/change.ts";
import { fileIn } from "../changes/claims.ts";
import { MoveTurn } from "../changes/turns.ts";
import { withModes } from "../modes.ts";
import { inParallel } from "../parallel.ts";
import { justBefore, missing } from "../paths.ts";
import { listShards } from "../search/shards.ts";
import { listNotesAhead, sharingNotes } from "../versions/tracking.ts";
import { checkTargets, copyOne, type Survey, survey, type Transfer } from "./copies.ts";
import { deleteWithVersions } from "./delete.ts";
import { HELD_BYTES, partlyDone } from "./put.ts";

/** Checks the targets, takes the turn if there is one to take, and gives the write that makes the copies. */
async function planCopies(
  scope: Scope,
  { copies }: Survey,
  overwrite: boolean,
  turn?: MoveTurn,
): Promise<NextStep<ObjectHead[]>> {
  if (copies.length === 0) return { answer: [] };
  // A turn that is still being taken could not be ended.
  const [found, taken] = await Promise.allSettled([checkTargets(scope, copies, overwrite), turn?.take()]);
  if (found.status === "rejected") throw found.reason;
  if (taken.status === "rejected") throw taken.reason;
  const step = together(scope, async (inner) => {
    // A move deletes what it has copied, and needs each source's metadata for that.
    const { packed, release } = await readPacked(scope, turn ? [] : copies.map(([source]) => source));
    const copying = inParallel(copies, ([source, path, head]) =>
      copyOne(inner, [source, path, head ?? packed.get(source.key)], found.value.get(keyOf(path)), overwrite),
    );
    const pairs = copies.map(([source, path]) => [pathOf(source.key), path] as const);
    const copied = await withModes(scope, pairs, copying.finally(release));
    return copied.filter((object) => object !== null);
  });
  return { ...step, recheck: copies.some(([{ size }]) => size > HELD_BYTES) ? "afterwards" : undefined };
}

/**
 * Deletes the sources that are still what was copied, and returns the first that is not. It is a write of its own, so that
 * the session has confirmed the copies by then.
 */
async function deleteCopied(scope: Scope, copied: readonly ObjectHead[], turn?: MoveTurn): Promise<string | undefined> {
  const [first] = copied;
  if (!first || !turn) return undefined;
  const outcomes = await scope.fence.write(
    () => Promise.all([listShards(scope.bucket, justBefore(pathOf(first.key))), turn.mark()]),
    ([shards]) => ({ send: () => deleteWithVersions(scope, copied, shards, { check: turn.check }) }),
  );
  // A conditional DELETE need not tell a missing key from a changed one.
  for (const { key } of copied.filter((_, index) => outcomes[index] === "changed")) {
    if (!isMarker(key) && fileIn(await scope.bucket.head(key))) return pathOf(key);
  }
  return undefined;
}

/** One step of a copy or a move within a workspace. Returns the name to go on after, if more is left. */
export async function transfer(
  step: Step<Scope>,
  order: Transfer,
  after: string,
  isFirst: boolean,
): Promise<string | undefined> {
  const scope = sharingNotes(step);
  const turn = order.move ? new MoveTurn(scope, order.from, order.to) : undefined;
  const interrupted = partlyDone("Nothing is lost; to finish, repeat the call with overwrite.");
  let surveyed: Survey | undefined;

  const copied = await scope.fence
    .write(
      () => Promise.all([survey(scope, order, after, isFirst), listNotesAhead(scope)]),
      ([found]) => {
        surveyed = found;
        return planCopies(scope, found, order.overwrite, turn);
      },
    )
    .catch(async (error: unknown) => {
      await turn?.end();
      if (isFirst && (!surveyed || turn?.wasRefused)) throw error;
      return interrupted(error);
    });
  const path = await deleteCopied(scope, copied, turn).catch(async (error: unknown) => {
    await turn?.end(error);
    return interrupted(error);
  });
  if (turn) scope.runtime.defer(turn.end());
  if (surveyed?.isFile && copied.length === 0) throw missing("file", order.from);
  if (path === undefined) return surveyed?.next;
  const message = `"${path}" changed while it was being moved, so it was kept. Move it again with overwrite.`;
  throw new HaversackError("precondition_failed", message, { path });
}
