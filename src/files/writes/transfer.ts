import type { ObjectInfo } from "../../bucket/bucket.ts";
import type { Step } from "../../bucket/budget.ts";
import type { NextStep, Scope } from "../../bucket/scope.ts";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import { type Path, parsePath } from "../../contract/paths.ts";
import { isMarker, keyOf, markerOf, pathOf } from "../../layout/keys.ts";
import { firstIn, isADirectory, refuseClashes } from "../clash.ts";
import { contentTypeOf } from "../content-type.ts";
import { putMarker } from "../directories.ts";
import { versionsBetween } from "../list.ts";
import { inParallel } from "../parallel.ts";
import { directoryPrefix, faultInName, justBefore, missing } from "../paths.ts";
import { listShards } from "../search/shards.ts";
import { deleteKeys } from "./delete.ts";
import { HELD_BYTES, partlyDone, putFile } from "./put.ts";

/** A read, a write, and a share of the checks around them. A whole step thus takes 200 files. */
const CALLS_PER_FILE = 3.5;
const BYTES_PER_STEP = 256 * 1024 * 1024;

export interface Transfer {
  from: Path;
  to: Path;
  move: boolean;
  overwrite: boolean;
}

/** An object, and the path that it goes to; a marker's ends in a slash. */
type Copy = [source: ObjectInfo, path: string];

const liesIn = (inner: string, outer: string): boolean => directoryPrefix(inner).startsWith(directoryPrefix(outer));

const alreadyExists = (path: string): HaversackError =>
  new HaversackError("already_exists", `"${path}" already exists; choose another name, or set overwrite.`, { path });

/** The next objects in `from` that fit one step. */
async function nextCopies(
  { bucket, budget }: Step<Scope>,
  from: string,
  to: string,
  after: string,
): Promise<[Copy[], next?: string]> {
  const prefix = markerOf(from);
  const limit = budget.affords(CALLS_PER_FILE);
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

/** Copies objects after one check of their places. Returns them as they were when read; one that has gone is left out. */
function copyAll(from: Scope, to: Scope, copies: readonly Copy[], overwrite: boolean): Promise<ObjectInfo[]> {
  const paths = copies.map(([, path]) => path);

  async function copy([source, path]: Copy, found: Map<string, ObjectInfo>): Promise<ObjectInfo | null> {
    if (isMarker(path)) return putMarker(to, path.slice(0, -1)).then(() => source);
    const object = await from.bucket.get(source.key);
    if (!object) return null;
    const body = object.size > HELD_BYTES ? { stream: object.stream(), size: object.size } : await object.bytes();
    // A type that came from the old name gives way to the new name's.
    const chosen = object.contentType === contentTypeOf(source.key) ? undefined : object.contentType;
    const write = { path, body, contentType: chosen ?? contentTypeOf(path), id: to.runtime.clock.nonce() };
    await putFile(to, { ...write, ifAbsent: !overwrite }, found.get(keyOf(path)) ?? null).catch((error) => {
      throw hasCode(error, "precondition_failed") ? alreadyExists(path) : error;
    });
    return { ...source, etag: object.etag };
  }

  return to.fence.write(
    () => refuseClashes(to.bucket, paths),
    (found): NextStep<ObjectInfo[]> => {
      const taken = overwrite ? undefined : paths.find((path) => !isMarker(path) && found.has(keyOf(path)));
      if (taken !== undefined) throw alreadyExists(taken);
      if (copies.length === 0) return { answer: [] };
      return {
        send: async () => (await inParallel(copies, (each) => copy(each, found))).filter((copied) => copied !== null),
        recheck: copies.some(([{ size }]) => size > HELD_BYTES) ? "afterwards" : undefined,
      };
    },
  );
}

/** No store deletes conditionally, so this lists once more, and keeps a source that was written to while it was copied. */
async function deleteCopied(scope: Scope, copied: readonly ObjectInfo[]): Promise<void> {
  const [first, last] = [copied[0], copied.at(-1)];
  if (!first || !last) return;
  const { bucket, fence } = scope;
  const [from, to] = [pathOf(first.key), pathOf(last.key)];
  await fence.write(
    () => Promise.all([versionsBetween(bucket, from, to), listShards(bucket, justBefore(from))]),
    ([versions, shards]) => {
      const changed = copied.find(({ key, etag }) => !isMarker(key) && (versions.get(pathOf(key)) ?? etag) !== etag);
      const keys = copied.map(({ key }) => key);
      if (!changed) return { send: () => deleteKeys(scope, keys, shards) };
      const path = pathOf(changed.key);
      const message = `"${path}" changed while it was being moved, so it was kept. Move it again with overwrite.`;
      throw new HaversackError("precondition_failed", message, { path });
    },
  );
}

/** One step of a copy or a move within a workspace. Returns the name to go on after, if more is left. */
export async function transfer(
  scope: Step<Scope>,
  order: Transfer,
  after: string,
  isFirst: boolean,
): Promise<string | undefined> {
  const { from, to, overwrite } = order;
  const [[tree, next], file, inTarget] = await Promise.all([
    nextCopies(scope, from, to, after),
    isFirst && from ? scope.bucket.head(keyOf(from)) : null,
    isFirst && !overwrite ? firstIn(scope.bucket, to, 2) : [],
  ]);
  if (isFirst && from && !file && tree.length === 0 && next === undefined) throw missing("file or directory", from);
  if (file && to === "") throw isADirectory("/");
  if (file ? from === to : liesIn(to, from) || liesIn(from, to)) {
    throw new HaversackError("invalid_request", `"/${from}" and "/${to}" overlap; choose a place outside the source.`);
  }
  if (!file && inTarget.some(({ key }) => key !== markerOf(to))) throw alreadyExists(to);
  const interrupted = partlyDone("Nothing is lost; to finish, repeat the call with overwrite.");
  const copied = await copyAll(scope, scope, file ? [[file, to]] : tree, overwrite).catch(interrupted);
  if (file && copied.length === 0) throw missing("file", from);
  if (order.move) await deleteCopied(scope, copied).catch(interrupted);
  return file ? undefined : next;
}

/** One step of copying a whole workspace into another. A step may be repeated. */
export async function copyWorkspace(from: Step<Scope>, to: Scope, after: string): Promise<string | undefined> {
  const [copies, next] = await nextCopies(from, "", "", after);
  if (copies.length) await copyAll(from, to, copies, true);
  return next;
}
