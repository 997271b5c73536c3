import type { ListPage, ObjectInfo } from "../../bucket/bucket.ts";
import { HaversackError } from "../../contract/errors.ts";
import { readPacked } from "../../files/bulk.ts";
import { withoutClaims } from "../../files/changes/claims.ts";
import { lookAtMoves, type MovesSeen, mayHaveMoved } from "../../files/changes/moves.ts";
import { executablesAmong, markExecutable } from "../../files/modes.ts";
import { inParallel } from "../../files/parallel.ts";
import { faultInName, precedes } from "../../files/paths.ts";
import { FILES, pathOf } from "../../layout/keys.ts";
import { CLOCK_SKEW_MS } from "../../layout/times.ts";
import { type Copy, copyFile, WHOLE_BYTES } from "./file.ts";
import type { Sides } from "./sides.ts";

// A file that moves while a workspace is copied can be missed at both of its paths. So unless one listing has shown
// the whole workspace and all of it was still there, further passes compare the two sides and repair the copy, until
// one has met no move.

export const BYTES_PER_STEP = 256 * 1024 * 1024;
/** Sixteen files are copied at once. */
const MOST_HELD_BYTES = 16 * WHOLE_BYTES;
const MOST_PASSES = 6;
/** Other tools move a file and leave no mark. Only so many passes suspect that of a change, or a busy file would end a fork. */
const PASSES_MINDING_CHANGES = 2;

interface FileCopyProgress {
  pass: number;
  /** No file was read before this time. */
  began: number;
  after?: string;
  /** This pass has found a file gone, which may have moved to a path that the pass had left behind. */
  isDisturbed?: boolean;
  /** As the step before found them at its end. */
  moves?: MovesSeen;
}

/** Not every store's ETags follow content. A copy's own date tells nothing, for its PUT may come long after its GET. */
const isCurrent = (source: ObjectInfo, copy: ObjectInfo, began: number): boolean =>
  // safeguard: fork-outdated
  source.etag === copy.etag || (source.size === copy.size && source.modifiedAt < began - CLOCK_SKEW_MS);

/** What differs between the next pages of the two sides, as far as both reach. */
function compare(
  source: ListPage,
  target: ListPage,
  began: number,
): { copies: Copy[]; extras: string[]; end?: string } {
  const [end] = [source.next, target.next].filter((key) => key !== undefined).sort((a, b) => (precedes(a, b) ? -1 : 1));
  const counts = ({ key }: ObjectInfo): boolean => key !== FILES && (end === undefined || !precedes(end, key));
  const unmatched = new Map(target.objects.filter(counts).map((object) => [object.key, object]));
  const copies = source.objects.filter(counts).flatMap((object): Copy[] => {
    const fault = faultInName(pathOf(object.key).replace(/\/$/, ""));
    if (fault) throw new HaversackError("invalid_path", `${fault} Rename it in the bucket before it is copied.`);
    const old = unmatched.get(object.key);
    unmatched.delete(object.key);
    return old && isCurrent(object, old, began) ? [] : [[object, old]];
  });
  return { copies, extras: [...unmatched.keys()], end };
}

export function holdForCopies({ to }: Sides, objects: readonly ObjectInfo[]): Promise<() => void> {
  const small = objects.reduce((sum, { size }) => sum + Math.min(size, WHOLE_BYTES), 0);
  return to.runtime.hold(Math.min(small, MOST_HELD_BYTES));
}

/** Copies from the front until the step is full. Returns whether each file that it reached was still there. */
async function copySome(
  sides: Sides,
  copies: readonly Copy[],
  isVersioned: boolean,
  onChanged: () => void,
): Promise<boolean[]> {
  const sources = copies.map(([source]) => source);
  const release = await holdForCopies(sides, sources);
  const paths = sources.map(({ key }) => pathOf(key));
  const executables = executablesAmong(sides.from.bucket, paths);
  executables.catch(() => {});
  // The pack lacks the metadata by which versions know a file.
  const pack = await readPacked(sides.from, isVersioned ? [] : sources);
  let bytes = 0;
  const found = await inParallel(copies, async (copy) => {
    if (sides.from.budget.isSpent || bytes >= BYTES_PER_STEP) return undefined;
    bytes += copy[0].size;
    const isThere = await copyFile(sides, copy, pack.packed.get(copy[0].key), onChanged);
    const path = pathOf(copy[0].key);
    if (isThere && (await executables).has(path)) await markExecutable(sides.to.bucket, path, true);
    return isThere;
  })
    .finally(pack.release)
    .finally(release);
  return found.filter((isThere) => isThere !== undefined);
}

/**
 * One step of copying a workspace into one that nobody else may write to. `place` is "" while the target is empty, and
 * then what the step before returned; a step with such a place may be repeated. Returns nothing once the copy is whole.
 */
export async function copyWorkspace(
  sides: Sides,
  place: string,
  isVersioned?: Promise<boolean>,
): Promise<string | undefined> {
  const [from, to] = [withoutClaims(sides.from), sides.to];
  const start: FileCopyProgress = place ? JSON.parse(place) : { pass: 0, began: Math.floor(to.runtime.clock.now()) };
  const { pass, began, after, isDisturbed: wasDisturbed } = start;
  const movesBefore = pass > 0 ? (start.moves ?? (await lookAtMoves(from))) : undefined;
  const [source, target] = await Promise.all([
    from.bucket.list({ prefix: FILES, after }),
    pass > 0 ? to.bucket.list({ prefix: FILES, after }) : { objects: [], prefixes: [] },
  ]);
  const { copies, extras, end } = compare(source, target, began);
  await to.bucket.delete(extras, { once: true });
  // What an outdated copy holds may have moved to a page that this pass has left behind.
  let hasChanged = after !== undefined && copies.some(([, old]) => old);
  const found = await copySome({ ...sides, from }, copies, (await isVersioned) ?? false, () => {
    hasChanged = true;
  });
  // safeguard: fork-vanished
  const hasVanished = found.includes(false);
  const isLast = found.length === copies.length && end === undefined;
  const sawAllAtOnce = isLast && after === undefined && (pass > 0 || place === "");
  if (sawAllAtOnce && !hasVanished && !hasChanged) return undefined;

  const moves = movesBefore && (await lookAtMoves(from));
  // safeguard: fork-moved
  const hasMoved = !!moves && mayHaveMoved(movesBefore, moves);
  const isSuspect =
    hasVanished || (extras.length > 0 && !sawAllAtOnce) || (hasChanged && pass < PASSES_MINDING_CHANGES);
  const isDisturbed = wasDisturbed || hasMoved || isSuspect;
  const goOn = (next: Omit<FileCopyProgress, "began">): string => JSON.stringify({ ...next, began });
  if (found.length < copies.length)
    return goOn({ pass, after: copies[found.length - 1]?.[0].key ?? after, isDisturbed, moves });
  if (end !== undefined) return goOn({ pass, after: end, isDisturbed, moves });
  // safeguard: fork-compared
  if (pass > 0 && !isDisturbed) return undefined;
  if (pass + 1 < MOST_PASSES) return goOn({ pass: pass + 1 });
  throw new HaversackError("contended", "The source's files kept being moved or deleted during the fork. Try again.");
}
