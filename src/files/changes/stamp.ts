import { md5 } from "@noble/hashes/legacy.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import type { Bucket, ObjectHead, ObjectInfo } from "../../bucket/bucket.ts";
import { CLOCK_SKEW_MS, TRUST_MS } from "../../layout/times.ts";
import { mayBeClaim } from "./claims.ts";

// The metadata that each write stores with its object, and takes over from the object that it replaces.

/** As many of each as leave room in the 2 KB that S3 allows for metadata. */
const TRAIL_LENGTH = 20;
const MOST_DOUBTS = 8;

/**
 * A call that got no answer, and can still land whenever the key has this ETag again. ETags follow content, so that
 * content must not come back before `until`. No content has the empty ETag; such a doubt only keeps the key occupied.
 */
export interface Doubt {
  etag: string;
  size: number;
  until: number;
}

/** The unbroken run of writes that led to this state, newest first, each as `id:etag`. */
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

/** A PUT that got no answer, and what its caller is to be told if it turns out to have landed. */
export interface Unanswered<Result> {
  id: string;
  base: ObjectHead | null;
  landed(etag: string): Result;
}

/**
 * The outcome of the one of these PUTs that led to what was found, if any did. Throws if that cannot be told. An edit's
 * PUT that is not found may yet land whenever the old content is there, so a repeat could apply the edit twice.
 */
export function recall<Result>(
  puts: readonly Unanswered<Result>[],
  found: ObjectHead | null,
  isEdit = false,
): { result: Result } | undefined {
  for (const put of puts) {
    const etag = versionMadeBy(put.id, found);
    // safeguard: own-write
    if (etag) {
      // safeguard: later-attempt
      if (put !== puts.at(-1)) throw new Error("A later attempt is still under way, and no doubt records it.");
      return { result: put.landed(etag) };
    }
  }
  // safeguard: edit-once
  if (isEdit && puts.length > 0) throw new Error("It may still land, so it cannot be sent again.");
  const isTraced = ({ base }: Unanswered<Result>): boolean =>
    trailOf(found).includes(trailOf(base)[0]) || found?.etag === base?.etag;
  // safeguard: trace-gone
  if (!puts.every(isTraced)) throw new Error("Later changes have wiped its trace.");
  return undefined;
}

/** The doubt that a call on `base` leaves, if it may land for this long. Other replicas' clocks will judge it. */
export const doubtOn = (base: ObjectInfo | null, now: number, landsWithin: number): Doubt => ({
  etag: base?.etag ?? "",
  size: base?.size ?? -1,
  // safeguard: doubt-skew
  until: Math.ceil(now + landsWithin + CLOCK_SKEW_MS),
});

/** The doubts on an object that still count. */
export function doubtsOf(object: ObjectHead | null, now: number): Doubt[] {
  const stored = object?.metadata?.doubts?.split(",").map((doubt) => doubt.split(":")) ?? [];
  return stored
    .map(([until, size, ...etag]) => ({ etag: etag.join(":"), size: Number(size), until: Number(until) }))
    .filter(({ until }) => until > now);
}

/** Whether content may get this ETag. Stores whose ETags repeat use MD5; of content not at hand, the size must tell. */
export function mayHaveEtag(
  content: { size: number; bytes?: Uint8Array; md5?: string },
  { etag, size }: Pick<Doubt, "etag" | "size">,
): boolean {
  if (content.size !== size) return false;
  return (content.bytes ? bytesToHex(md5(content.bytes)) : (content.md5 ?? etag)) === etag;
}

/** The metadata for write `id`, which replaces `base`. */
export function stampFor(id: string, base: ObjectHead | null, doubts: readonly Doubt[]): Record<string, string> {
  const latest = new Map(doubts.toSorted((a, b) => a.until - b.until).map((doubt) => [doubt.etag, doubt]));
  const kept = [...latest.values()].slice(-MOST_DOUBTS).map(({ until, size, etag }) => `${until}:${size}:${etag}`);
  const earlier = trailOf(base).slice(0, TRAIL_LENGTH).join();
  // When the last tracked change was noted, so that the next is dated after it.
  const noted = base?.metadata?.noted;
  return { write: id, earlier, ...(noted && { noted }), ...(kept.length > 0 && { doubts: kept.join() }) };
}

/** A listed object with its metadata, where that can matter: an old file has no doubts left. */
export async function withStamp(bucket: Bucket, listed: ObjectInfo, now: number): Promise<ObjectHead | null> {
  // safeguard: listed-stamp
  const matters = mayBeClaim(listed) || now - listed.modifiedAt < TRUST_MS;
  return matters ? bucket.head(listed.key) : listed;
}
