import { attempt, type Body, type ObjectHead, replacing } from "../../bucket/bucket.ts";
import type { Scope } from "../../bucket/scope.ts";
import { HaversackError } from "../../contract/errors.ts";
import { keyOf } from "../../layout/keys.ts";
import { KEY_INTERVAL_MS } from "../../layout/times.ts";
import { retry, TryAgain } from "../../wire/retry.ts";

/** As many earlier writes as leave room in the 2 KB that S3 allows for metadata. */
const TRAIL_LENGTH = 20;

export interface FileWrite {
  path: string;
  body: Body;
  contentType: string;
  /** Stored with the file, so that a writer who got no answer can tell whether it won. */
  id: string;
}

/** The unbroken run of conditional writes that led to this state, newest first, each as `id:etag`. */
function trailOf(object: ObjectHead | null): [string, ...string[]] {
  if (!object) return ["absent"];
  return [`${object.metadata?.write ?? ""}:${object.etag}`, ...(object.metadata?.earlier?.split(",") ?? [])];
}

/** The version that write `id` made, if that write led to this object. */
export function versionMadeBy(id: string, object: ObjectHead | null): string | undefined {
  return trailOf(object)
    .find((write) => write.startsWith(`${id}:`))
    ?.slice(id.length + 1);
}

export const contended = (path: string): HaversackError =>
  new HaversackError("contended", `Other writers kept changing "${path}". Nothing was stored; try again.`, { path });

/**
 * Replaces exactly `base`, at most once. Returns the new version, or null when another write came first and this one
 * certainly did not land.
 */
export async function replaceFile(
  { bucket, runtime }: Scope,
  { path, body, contentType, id }: FileWrite,
  base: ObjectHead | null,
): Promise<string | null> {
  const trail = trailOf(base);
  const attributes = { contentType, metadata: { write: id, earlier: trail.slice(0, TRAIL_LENGTH).join() } };
  let unsure = false;
  return retry(runtime.clock, async () => {
    const result = await attempt(bucket.put(keyOf(path), body, replacing(base?.etag), attributes));
    if (result.outcome === "won") return result.etag;
    unsure ||= result.outcome === "unsure";
    const current = await bucket.head(keyOf(path));
    const version = versionMadeBy(id, current);
    // safeguard: own-write
    if (version) return version;
    const baseStands = current?.etag === base?.etag;
    if (!baseStands && (!unsure || trailOf(current).includes(trail[0]))) return null;
    if (!baseStands || !(body instanceof Uint8Array)) throw contended(path);
    // An earlier attempt may yet land, but only one on the same base can.
    return new TryAgain(contended(path), result.outcome === "throttled" ? KEY_INTERVAL_MS : 0);
  }).catch((cause: unknown) => {
    const message = `The write to "${path}" may or may not be stored. Read the file before repeating it.`;
    throw unsure ? new HaversackError("outcome_unknown", message, { path }, { cause }) : cause;
  });
}
