import type { ListPage, ListRequest, ObjectHead, ObjectInfo, StoredObject } from "../../bucket/bucket.ts";
import type { Folder } from "../../bucket/scope.ts";
import { hasLapsed } from "../../bucket/store-time.ts";
import { toBytes } from "../../contract/bytes.ts";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import type { ByteRange } from "../../contract/files.ts";
import { CLAIM_MS } from "../../layout/times.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { inParallel } from "../parallel.ts";
import { precedes } from "../paths.ts";

// A claim takes a deleted file's place by a conditional PUT, which a DELETE cannot be everywhere. It counts as no file.
// While it is held its maker may send one DELETE, so writers wait; once it is released or has lapsed, they replace it.

/** A listing shows no metadata, so claims have one odd size, and only objects of that size are looked at. */
const CLAIM_BYTES = 1931;

/** A page of a listing ends early if it needs more such looks. */
const LOOKS_PER_PAGE = 100;

/** A claim's body. It never repeats, so neither does its ETag. */
export const claimBody = (nonce: string): Uint8Array =>
  toBytes(`This file was deleted. Haversack will remove this object.\n${nonce}\n`.padEnd(CLAIM_BYTES));

/** A claim's metadata: until when it is held by its maker's clock, or 0 once it is released. */
export const claimMetadata = (until: number): Record<string, string> => ({ claim: String(Math.floor(until)) });

export const isClaim = (object: ObjectHead | null): boolean =>
  object?.size === CLAIM_BYTES && object.metadata?.claim !== undefined;

export const mayBeClaim = ({ size }: ObjectInfo): boolean => size === CLAIM_BYTES;

/** What was found at a key, as a file: a claim is none. */
export const fileIn = <T extends ObjectHead>(found: T | null): T | null => (isClaim(found) ? null : found);

/** Waits until no DELETE can follow from this claim. True if it is still there then. */
export async function outwaitClaim(folder: Folder, claim: ObjectHead): Promise<boolean> {
  const { clock } = folder.runtime;
  // A clock that is behind the holder's must not lengthen the wait.
  // safeguard: claim-bounded
  const until = Math.min(Number(claim.metadata?.claim), clock.now() + CLAIM_MS);
  if (!until) return true;
  const lease = { until, writtenAt: claim.modifiedAt, duration: CLAIM_MS };
  return retry(clock, async (isFirst) => {
    if (!isFirst && (await folder.bucket.head(claim.key))?.etag !== claim.etag) return false;
    // safeguard: claim-lapsed
    const lapsed = await hasLapsed(folder, lease);
    return lapsed || new TryAgain(new HaversackError("contended", "A file is still being deleted. Try again."));
  });
}

/** For whoever removes listed objects wholesale: a key must not come free while a claim's DELETE can still land. */
export async function outwaitClaims(folder: Folder, objects: readonly ObjectInfo[]): Promise<void> {
  await inParallel(objects.filter(mayBeClaim), async ({ key }) => {
    const found = await folder.bucket.head(key);
    if (found && isClaim(found)) await outwaitClaim(folder, found);
  });
}

/** A workspace as its readers see it. A page of a listing may be short, or empty, and still have a `next`. */
export function withoutClaims<T extends Folder>(folder: T): T {
  const { bucket, runtime } = folder;
  const verdicts = runtime.cache.section<boolean>("is a claim");

  async function get(key: string, range?: ByteRange): Promise<StoredObject | null> {
    const object = await bucket.get(key, range).catch(async (error: unknown) => {
      const mayBe = hasCode(error, "range_not_satisfiable") && error.fields.size === CLAIM_BYTES;
      if (mayBe && !fileIn(await bucket.head(key))) return null;
      throw error;
    });
    if (!isClaim(object)) return object;
    await object?.stream().cancel();
    return null;
  }

  async function asFile(listed: ObjectInfo): Promise<ObjectInfo | null> {
    const found = await bucket.head(listed.key);
    if (found) verdicts.set(bucket.identity + found.etag, isClaim(found));
    return found?.etag === listed.etag && !isClaim(found) ? listed : fileIn(found);
  }

  async function list(request: ListRequest): Promise<ListPage> {
    const page = await bucket.list(request);
    // safeguard: claims-unlisted
    const suspects = page.objects.filter(mayBeClaim);
    if (suspects.length === 0) return page;
    const known = new Map(suspects.map((object) => [object, verdicts.get(bucket.identity + object.etag)]));
    const unknown = suspects.filter((object) => known.get(object) === undefined);
    const beyond = unknown[LOOKS_PER_PAGE];
    const objects = beyond ? page.objects.slice(0, page.objects.indexOf(beyond)) : page.objects;
    const files = await inParallel(objects, async (object) => {
      if (unknown.includes(object)) return asFile(object);
      return known.get(object) ? null : object;
    });
    const next = beyond ? objects.at(-1)?.key : page.next;
    const prefixes = beyond ? page.prefixes.filter((prefix) => precedes(prefix, next ?? "")) : page.prefixes;
    return { objects: files.filter((file) => file !== null), prefixes, next };
  }

  // safeguard: claims-unread
  const reads = { get, head: async (key: string): Promise<ObjectHead | null> => fileIn(await bucket.head(key)) };
  return { ...folder, bucket: { ...bucket, ...reads, list } };
}
