import type { ObjectInfo } from "../bucket/bucket.ts";
import { listPages } from "../bucket/listing.ts";
import type { Folder, Runtime } from "../bucket/scope.ts";
import { HaversackError } from "../contract/errors.ts";
import { isMarker } from "../layout/keys.ts";
import { lookAtMoves, type MovesSeen, mayHaveMoved } from "./changes/moves.ts";

/** For reads that are repeated. */
const SPARE_CALLS = 10;

const MOST_LISTINGS = 5;

/** Once a zip's first byte is sent, a limit could only break it off. */
export function checkCalls({ callsLeft }: Runtime, calls: number): void {
  const max = Math.max((callsLeft?.() ?? Number.POSITIVE_INFINITY) - SPARE_CALLS, 0);
  if (calls <= max) return;
  const cause = `The zip needs at least ${calls} bucket calls, and the limit on subrequests leaves it ${max}.`;
  const message = `${cause} Zip a smaller directory, or fetch the files one by one.`;
  throw new HaversackError("limit_exceeded", message, { limit: "subrequests", max });
}

/** All the objects under a prefix, unless they are too many for one request to read. */
export async function listForZip(folder: Folder, prefix: string): Promise<{ objects: ObjectInfo[]; pages: number }> {
  const objects: ObjectInfo[] = [];
  let [calls, pages] = [0, 0];
  for await (const page of listPages(folder.bucket, { prefix })) {
    objects.push(...page.objects);
    pages++;
    calls += page.objects.filter(({ key }) => !isMarker(key)).length;
    checkCalls(folder.runtime, calls);
  }
  return { objects, pages };
}

/** A workspace's files, and what it showed of moves just before. */
export interface ZipListing {
  objects: ObjectInfo[];
  moves: MovesSeen;
}

/**
 * A file that moves between two pages can be on neither, so a long listing counts only if no move met it. Other tools
 * leave no mark, so it must also have lost nothing of the last.
 */
export async function listFilesForZip(workspace: Folder, prefix: string): Promise<ZipListing> {
  let earlier: ObjectInfo[] | undefined;
  let moves = await lookAtMoves(workspace);
  for (let listings = 0; listings < MOST_LISTINGS; listings++) {
    const { objects, pages } = await listForZip(workspace, prefix);
    if (pages === 1) return { objects, moves };
    const [before, keys] = [moves, new Set(objects.map(({ key }) => key))];
    moves = await lookAtMoves(workspace);
    // safeguard: zip-listed-twice
    if (!mayHaveMoved(before, moves) && earlier?.every(({ key }) => keys.has(key))) return { objects, moves };
    earlier = objects;
  }
  throw new HaversackError("contended", "The files kept being moved or deleted while they were listed. Try again.");
}

/**
 * One of the listed files that had `changed` when they were read, if it may be at another path now. The shell and other
 * tools move a file by writing it anew, so besides the marks it looks for a new file of the same size.
 */
export async function findMoved(
  workspace: Folder,
  prefix: string,
  { objects, moves }: ZipListing,
  changed: readonly ObjectInfo[],
): Promise<ObjectInfo | undefined> {
  const listed = new Map(objects.map(({ key, etag }) => [key, etag]));
  const newKeys = new Map<number, string[]>();
  for await (const page of listPages(workspace.bucket, { prefix })) {
    for (const { key, size } of page.objects.filter(({ key, etag }) => listed.get(key) !== etag))
      newKeys.set(size, [key, ...(newKeys.get(size)?.slice(0, 1) ?? [])]);
  }
  if (mayHaveMoved(moves, await lookAtMoves(workspace))) return changed[0];
  return changed.find((file) => newKeys.get(file.size)?.some((key) => key !== file.key));
}
