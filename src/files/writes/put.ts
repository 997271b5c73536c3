import { sizeOf } from "../../bucket/body.ts";
import { attempt, BucketFault, type ObjectHead, OVERWRITE } from "../../bucket/bucket.ts";
import type { Scope } from "../../bucket/scope.ts";
import type { Precondition } from "../../contract/calls.ts";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import type { WrittenFile } from "../../contract/files.ts";
import { keyOf } from "../../layout/keys.ts";
import { KEY_INTERVAL_MS } from "../../layout/times.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { refuseClash } from "../clash.ts";
import { type FileWrite, replaceFile } from "./conditional.ts";

/** A body up to this size is held in memory, so that it can be sent again. */
export const HELD_BYTES = 1024 * 1024;

/** A store's clock may tell only whole seconds, and may differ from ours. */
const RECENT_MS = 3 * KEY_INTERVAL_MS;

export const isConditional = ({ ifAbsent, ifVersion }: Precondition): boolean => !!ifAbsent || ifVersion !== undefined;

export function checkCondition(path: string, condition: Precondition, current: { etag: string } | null): void {
  const { ifAbsent, ifVersion } = condition;
  const fields = { path, ...(current && { version: current.etag }) };
  const refuse = (fault: string): Error => new HaversackError("precondition_failed", `"${path}" ${fault}.`, fields);
  if (ifAbsent && current) throw refuse("already exists");
  if (ifVersion !== undefined && ifVersion !== current?.etag) {
    throw refuse(current ? "has changed since that version; read it again" : "does not exist");
  }
}

/** Several writers of one key may each have to wait a second for the others, which is longer than a bucket retries. */
function overwrite({ bucket, runtime }: Scope, { path, body, contentType, id }: FileWrite): Promise<string> {
  return retry(runtime.clock, async () => {
    const result = await attempt(bucket.put(keyOf(path), body, OVERWRITE, { contentType, metadata: { write: id } }));
    if (result.outcome === "won") return result.etag;
    if (result.outcome === "unsure") throw result.fault;
    const message = `Other writes to "${path}" kept the bucket from taking this one. Try again.`;
    const fault = new BucketFault("throttled", message);
    if (body instanceof Uint8Array) return new TryAgain(fault);
    throw fault;
  });
}

/** A stream can be sent only once, so it waits out the key's throttle beforehand. */
export async function awaitTurn({ bucket, runtime: { clock } }: Scope, current: ObjectHead | null): Promise<void> {
  if (bucket.throttlesKeys && current && clock.now() - current.modifiedAt < RECENT_MS) {
    await clock.sleep(KEY_INTERVAL_MS);
  }
}

/** The first wave of a write: the check for a clash and, if asked for, what is at the key now. */
export async function inspectPath({ bucket }: Scope, path: string, readsCurrent: boolean): Promise<ObjectHead | null> {
  return (await Promise.all([readsCurrent ? bucket.head(keyOf(path)) : null, refuseClash(bucket, path)]))[0];
}

/** The second wave of a write. `current` is what the first found at the key, and has passed the condition. */
export async function putFile(
  scope: Scope,
  write: FileWrite & Precondition,
  current: ObjectHead | null,
): Promise<WrittenFile> {
  const { path, body } = write;
  if (!(body instanceof Uint8Array)) await awaitTurn(scope, current);
  const version = await (isConditional(write) ? replaceFile(scope, write, current) : overwrite(scope, write));
  if (version) return { path, size: sizeOf(body), version };
  throw new HaversackError("precondition_failed", `Another write to "${path}" came first; read it again.`, { path });
}

/** For several writes that would not answer alike if they were repeated: an outage among them must not invite that. */
export function partlyDone(advice: string): (error: unknown) => never {
  return (cause) => {
    if (!hasCode(cause, "unavailable", "contended")) throw cause;
    throw new HaversackError("outcome_unknown", `${cause.message} ${advice}`, {}, { cause });
  };
}
