import type { ObjectHead, ObjectInfo } from "../../bucket/bucket.ts";
import type { Step } from "../../bucket/budget.ts";
import type { Scope } from "../../bucket/scope.ts";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import { type Path, parsePath } from "../../contract/paths.ts";
import { isMarker, keyOf, markerOf, pathOf } from "../../layout/keys.ts";
import { fileIn, withoutClaims } from "../changes/claims.ts";
import { firstIn, isADirectory, refuseClashes } from "../clash.ts";
import { contentTypeOf } from "../content-type.ts";
import { putMarker } from "../directories.ts";
import { directoryPrefix, faultInName, missing } from "../paths.ts";
import { callsToKeep } from "../versions/tracking.ts";
import { Original } from "./original.ts";
import { putFile, seenIn } from "./put.ts";

/** A read, a write, a delete, and a share of the checks around them. A whole step thus takes 200 files. */
const CALLS_PER_FILE = 3.5;
const BYTES_PER_STEP = 256 * 1024 * 1024;

export interface Transfer {
  from: Path;
  to: Path;
  move: boolean;
  overwrite: boolean;
}

/** An object, and the path that it goes to; a marker's ends in a slash. */
export type Copy = [source: ObjectInfo, path: string, head?: ObjectHead];

const liesIn = (inner: string, outer: string): boolean => directoryPrefix(inner).startsWith(directoryPrefix(outer));

const alreadyExists = (path: string): HaversackError =>
  new HaversackError("already_exists", `"${path}" already exists; choose another name, or set overwrite.`, { path });

/** The next objects in `from` that fit one step. */
async function nextCopies(
  scope: Step<Scope>,
  from: string,
  to: string,
  after: string,
): Promise<[Copy[], next?: string]> {
  const { bucket, budget } = scope;
  const prefix = markerOf(from);
  const limit = budget.affords(CALLS_PER_FILE + 2 * callsToKeep(scope));
  const page = await bucket.list({ prefix, after: after ? prefix + after : undefined, limit });
  const copies: Copy[] = [];
  let [bytes, next] = [0, page.next];
  for (const object of page.objects) {
    bytes += object.size;
    if (bytes > BYTES_PER_STEP && copies.length > 0) {
      next = copies.at(-1)?.[0].key;
      break;
    }
    const path = directoryPrefix(to) + object.key.slice(prefix.length);
    if (path === "") continue;
    const fault = faultInName(pathOf(object.key).replace(/\/$/, ""));
    if (fault) throw new HaversackError("invalid_path", `${fault} Rename it in the bucket before it is copied.`);
    parsePath(path);
    copies.push([object, path]);
  }
  return [copies, next?.slice(prefix.length)];
}

/** What one step is to copy. */
export interface Survey {
  copies: Copy[];
  isFile: boolean;
  /** The name to go on after, if more is left. */
  next?: string;
}

export async function survey(scope: Step<Scope>, order: Transfer, after: string, isFirst: boolean): Promise<Survey> {
  const { from, to, overwrite } = order;
  const visible = withoutClaims(scope);
  const [[tree, next], file, inTarget] = await Promise.all([
    nextCopies(visible, from, to, after),
    isFirst && from ? visible.bucket.head(keyOf(from)) : null,
    isFirst && !overwrite ? firstIn(visible.bucket, to, 2) : [],
  ]);
  if (isFirst && from && !file && tree.length === 0 && next === undefined) throw missing("file or directory", from);
  if (file && to === "") throw isADirectory("/");
  if (file ? from === to : liesIn(to, from) || liesIn(from, to)) {
    throw new HaversackError("invalid_request", `"/${from}" and "/${to}" overlap; choose a place outside the source.`);
  }
  if (!file && inTarget.some(({ key }) => key !== markerOf(to))) throw alreadyExists(to);
  return file ? { copies: [[file, to, file]], isFile: true } : { copies: tree, isFile: false, next };
}

/** Checks the places that the copies go to, and returns what is there. */
export async function checkTargets(
  scope: Scope,
  copies: readonly Copy[],
  overwrite: boolean,
): Promise<Map<string, ObjectInfo>> {
  const paths = copies.map(([, path]) => path);
  const found = await refuseClashes(scope, paths);
  for (const path of overwrite ? [] : paths.filter((each) => !isMarker(each))) {
    if (fileIn(await seenIn(scope, found.get(keyOf(path))))) throw alreadyExists(path);
  }
  return found;
}

/** Returns the source as it was copied, or null if it has gone. `listed` is what is at the target. */
export async function copyOne(
  scope: Scope,
  [source, path, head]: Copy,
  listed: ObjectInfo | undefined,
  overwrite: boolean,
): Promise<ObjectHead | null> {
  if (isMarker(path)) {
    return fileIn((await Promise.all([seenIn(scope, source), putMarker(scope, path.slice(0, -1))]))[0]);
  }
  // A type that came from the old name gives way to the new name's.
  const typeOf = ({ contentType }: ObjectHead): string =>
    contentType === undefined || contentType === contentTypeOf(source.key) ? contentTypeOf(path) : contentType;
  const original = new Original(scope, source.key, path, typeOf, head);
  try {
    await putFile(scope, { path, content: original.open, ifAbsent: !overwrite, seen: await seenIn(scope, listed) });
    return original.copied;
  } catch (error) {
    if (hasCode(error, "not_found")) return null;
    throw hasCode(error, "precondition_failed") ? alreadyExists(path) : error;
  }
}
