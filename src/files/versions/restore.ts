import type { ObjectHead } from "../../bucket/bucket.ts";
import type { Scope } from "../../bucket/scope.ts";
import { hasCode } from "../../contract/errors.ts";
import { parseFilePath } from "../../contract/paths.ts";
import { isMarker, keyOf } from "../../layout/keys.ts";
import { ABSENT, type Note } from "../../layout/version-keys.ts";
import { holdFor } from "../accept.ts";
import { fileIn } from "../changes/claims.ts";
import { inTurn } from "../changes/line.ts";
import { type Replacement, sending } from "../changes/replacement.ts";
import { checkDirectories } from "../clash.ts";
import { putMarker } from "../directories.ts";
import { isExecutable, setExecutable } from "../modes.ts";
import { ancestorsOf, justBefore, missing } from "../paths.ts";
import { listShards } from "../search/shards.ts";
import { deleteFound } from "../writes/delete.ts";
import { inspectPath, putFile } from "../writes/put.ts";
import { openKept } from "./kept.ts";
import { firstFound } from "./notes.ts";
import { originOf, stateOf } from "./state.ts";
import { EXECUTABLE_STATE } from "./tracked-modes.ts";
import { lookingAhead, SMALL_BYTES, trackingOf } from "./tracking.ts";

/** A path that is to be as it was before the change `note`, if it `mayReplace` the state that it is in. */
export interface Restoration {
  path: string;
  note: Note;
  /** The changes whose contents may hold that state. */
  sources: readonly Note[];
  mayReplace(state: string, file: ObjectHead | null): boolean;
}

export type Restored = "restored" | "conflict" | "already";

/** What to answer without a change, if anything. */
function verdictOn({ path, note, mayReplace }: Restoration, found: ObjectHead | null): Restored | undefined {
  const state = stateOf(path, fileIn(found));
  // safeguard: undo-repeats
  if (state === note.before) return "already";
  // safeguard: undo-leaves-changed
  return mayReplace(state, fileIn(found)) ? undefined : "conflict";
}

async function remove(scope: Scope, restoration: Restoration): Promise<Restored> {
  const { bucket } = scope;
  const { path } = restoration;
  let verdict: Restored | undefined;
  await deleteFound(scope, path, async () => {
    const [found, shards] = await Promise.all([bucket.head(keyOf(path)), listShards(bucket, justBefore(path))]);
    verdict = verdictOn(restoration, found);
    return [verdict ? null : found, shards];
  });
  return verdict ?? "restored";
}

async function contentOf(scope: Scope, { path, sources }: Restoration): Promise<Replacement> {
  const object = await firstFound(sources, (note) => openKept(scope, note));
  if (!object) throw missing("version of", path);
  const { contentType, size } = object;
  const metadata = { origin: originOf(object) };
  if (size > SMALL_BYTES) {
    const stream = object.stream();
    return { ...sending(scope.bucket, path, { stream, size }, contentType), metadata, discard: () => stream.cancel() };
  }
  const release = await holdFor(scope, object, 2);
  const held = sending(scope.bucket, path, await object.bytes(), contentType);
  return { ...held, metadata, send: (mode, attributes) => held.send(mode, attributes).finally(release) };
}

/** What is at the path, once nothing is in its way. A file that the look ahead has found proves that. */
async function inspect(scope: Scope, { path, note }: Restoration): Promise<ObjectHead | null> {
  if (isMarker(path))
    return (await Promise.all([scope.bucket.head(keyOf(path)), checkDirectories(scope, ancestorsOf(path))]))[0];
  const file = note.after === ABSENT ? null : await trackingOf(scope)?.ahead?.get(path);
  return file ?? inspectPath(scope, path);
}

async function putBack(scope: Scope, restoration: Restoration): Promise<Restored> {
  const { path } = restoration;
  const seen = await inspect(scope, restoration);
  const verdict = verdictOn(restoration, seen);
  if (verdict) return verdict;
  const file = fileIn(seen);
  // safeguard: undo-conditional
  const condition = { ifVersion: file?.etag, ifAbsent: !file };
  if (isMarker(path)) await putMarker(scope, path.slice(0, -1), seen);
  else await putFile(scope, { path, seen, ...condition, content: () => contentOf(scope, restoration) });
  return "restored";
}

/** One conditional change, through a tracked scope. */
export function restore(scope: Scope, restoration: Restoration): Promise<Restored> {
  const { path, note } = restoration;
  return inTurn(scope, path, async () => {
    const ahead = lookingAhead(scope, isMarker(path) ? [] : [path]);
    try {
      return await (note.before === ABSENT ? remove : putBack)(ahead, restoration);
    } catch (error) {
      if (hasCode(error, "is_a_directory", "not_a_directory", "not_found")) return "conflict";
      if (!hasCode(error, "precondition_failed")) throw error;
      // Another undo may have come first.
      return verdictOn(restoration, await scope.bucket.head(keyOf(path))) ?? "conflict";
    }
  });
}

/** Sets a file's executable bit as it was before this change. False if it is so already, or the file has gone. */
export async function restoreMode(scope: Scope, path: string, { before }: Note): Promise<boolean> {
  const executable = before === EXECUTABLE_STATE;
  const [file, isSet] = await Promise.all([scope.bucket.head(keyOf(path)), isExecutable(scope.bucket, path)]);
  if (!fileIn(file) || isSet === executable) return false;
  await setExecutable(scope, parseFilePath(path), executable);
  return true;
}
