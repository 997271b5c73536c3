import type { Body, ObjectHead, ObjectInfo } from "../../bucket/bucket.ts";
import type { Scope } from "../../bucket/scope.ts";
import type { Precondition } from "../../contract/calls.ts";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import type { WrittenFile } from "../../contract/files.ts";
import { keyOf } from "../../layout/keys.ts";
import { KEY_INTERVAL_MS } from "../../layout/times.ts";
import { changeFile, type FileUpdate } from "../changes/change.ts";
import { fileIn } from "../changes/claims.ts";
import { forget } from "../changes/memory.ts";
import type { Replacement } from "../changes/replacement.ts";
import { sending } from "../changes/replacement.ts";
import { withStamp } from "../changes/stamp.ts";
import { refuseClash } from "../clash.ts";
import { checkCondition, isConditional } from "../condition.ts";

/** A body up to this size is held in memory, so that it can be sent again. */
export const HELD_BYTES = 1024 * 1024;

/** A store's clock may tell only whole seconds, and may differ from ours. */
const RECENT_MS = 3 * KEY_INTERVAL_MS;

/** A write whose content does not depend on what it replaces. */
export interface FileWrite
  extends Precondition,
    Pick<FileUpdate<ObjectHead, unknown>, "id" | "seen" | "isUnconditional"> {
  path: string;
  /** Asked for before each attempt. */
  content(): Replacement | Promise<Replacement>;
}

/** What is slow to send waits out the key's throttle beforehand. */
async function awaitThrottle({ bucket, runtime: { clock } }: Scope, current: ObjectHead | null): Promise<void> {
  if (bucket.throttlesKeys && current && clock.now() - current.modifiedAt < RECENT_MS) {
    await clock.sleep(KEY_INTERVAL_MS);
  }
}

/** The first wave of a write: what is at the key now, and the check for a clash. */
export async function inspectPath(scope: Scope, path: string): Promise<ObjectHead | null> {
  return (await Promise.all([scope.bucket.head(keyOf(path)), refuseClash(scope, path)]))[0];
}

/** The same where a file is expected. One that is there proves that nothing clashes. */
async function inspectFile(scope: Scope, path: string): Promise<ObjectHead | null> {
  const found = await scope.bucket.head(keyOf(path));
  if (!fileIn(found)) await refuseClash(scope, path);
  return found;
}

/** What a write may start from, given what a listing showed at its key. */
export const seenIn = async (scope: Scope, listed: ObjectInfo | undefined): Promise<ObjectHead | null> =>
  listed ? withStamp(scope.bucket, listed, scope.runtime.clock.now()) : null;

export function putFile(scope: Scope, { content, ...write }: FileWrite): Promise<WrittenFile> {
  const { path } = write;
  forget(scope, path);
  return changeFile<ObjectHead, WrittenFile>(scope, {
    ...write,
    needsFile: write.ifVersion !== undefined,
    repeatable: !isConditional(write),
    readCurrent: () => (write.ifVersion === undefined ? inspectPath : inspectFile)(scope, path),
    plan(file, found) {
      checkCondition(path, write, file);
      async function next(): Promise<Replacement> {
        const replacement = await content();
        if (replacement.isSlow) await awaitThrottle(scope, found);
        return replacement;
      }
      return { next, result: ({ size, etag }) => ({ path, size, version: etag }) };
    },
  });
}

/** The content of a write that has one body. */
export function bodyFor(scope: Scope, path: string, body: Body, contentType: string): FileWrite["content"] {
  const replacement = sending(scope.bucket, path, body, contentType);
  return () => replacement;
}

/** For several writes that would not answer alike if they were repeated: an outage among them must not invite that. */
export function partlyDone(advice: string): (error: unknown) => never {
  return (cause) => {
    if (!hasCode(cause, "unavailable", "contended")) throw cause;
    throw new HaversackError("outcome_unknown", `${cause.message} ${advice}`, {}, { cause });
  };
}
