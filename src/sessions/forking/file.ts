import { abilitiesOf } from "../../bucket/abilities.ts";
import {
  type Attempt,
  type Attributes,
  attempt,
  BucketFault,
  type ObjectHead,
  type ObjectInfo,
  replacing,
  type StoredObject,
} from "../../bucket/bucket.ts";
import type { Folder } from "../../bucket/scope.ts";
import type { PackedObject } from "../../files/bulk.ts";
import { isClaim, mayBeClaim, outwaitClaim } from "../../files/changes/claims.ts";
import { doubtOn, stampFor } from "../../files/changes/stamp.ts";
import { pathOf, VERSIONS } from "../../layout/keys.ts";
import { KEY_INTERVAL_MS, PUT_LANDS_MS } from "../../layout/times.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import type { Sides } from "./sides.ts";

// Every write here is conditional, so that no layer below resends one whose answer was lost. An attempt is undefined
// when the file has gone.

/** A store goes on copying after its caller has died, so it gets only what it can copy well within the lease. */
const IN_STORE_BYTES = 256 * 1024 * 1024;

/** A file up to this size is read whole, which frees its connection. A larger one is streamed. */
export const WHOLE_BYTES = 256 * 1024;

/** Each costs up to three calls, which a full step must still have room for. */
const MOST_ATTEMPTS = 3;

/** A file as the source listed it, and the target's outdated copy of it. */
export type Copy = [source: ObjectInfo, old?: ObjectInfo];

/** Where a copy goes, what it replaces there, and its metadata. The source's own tells of the source's writes. */
interface Destination {
  key: string;
  old?: ObjectInfo | null;
  metadata?: Record<string, string>;
}

/** A version keeps all its metadata, and a file what its versions know it by. */
function metadataOf(key: string, { metadata }: ObjectHead): Attributes["metadata"] {
  if (key.startsWith(VERSIONS)) return metadata;
  return Object.fromEntries(Object.entries(metadata ?? {}).filter(([name]) => name === "origin" || name === "noted"));
}

/** Lost, too, when the source changes meanwhile. */
async function copyInStore(
  { from, to, above }: Sides,
  { key, old }: Destination,
  source: ObjectHead | null,
): Promise<Attempt | undefined> {
  if (!source || !above.bucket.copy) return undefined;
  const keyIn = (side: Folder): string => side.prefix.slice(above.prefix.length) + key;
  const options = {
    sourceEtag: source.etag,
    attributes: { contentType: source.contentType, metadata: metadataOf(key, source) },
  };
  return attempt(above.bucket.copy(keyIn(from), keyIn(to), replacing(old?.etag), options));
}

type Open = () => Promise<StoredObject | null>;

async function readAndWrite(
  { to }: Sides,
  { key, old, metadata }: Destination,
  open: Open,
): Promise<Attempt | undefined> {
  const object = await open();
  if (!object) return undefined;
  const { size, contentType } = object;
  const body = size > WHOLE_BYTES ? { stream: object.stream(), size } : await object.bytes();
  const attributes = { contentType, metadata: { ...metadataOf(key, object), ...metadata } };
  return attempt(to.bucket.put(key, body, replacing(old?.etag), attributes));
}

/** What to replace at a key. A first write that raced the fork may be taking itself back, and its DELETE must land first. */
async function occupantOf(to: Folder, key: string): Promise<ObjectInfo | null> {
  const found = await to.bucket.head(key);
  // safeguard: fork-outwaits-claim
  return found && isClaim(found) && !(await outwaitClaim(to, found)) ? null : found;
}

const writePacked = (
  { to }: Sides,
  { key, old }: Destination,
  { content, contentType }: PackedObject,
): Promise<Attempt> => attempt(to.bucket.put(key, content, replacing(old?.etag), { contentType }));

/** Stores what `open` gives. `shortWay` makes the first attempt, on `old` if that is given. False when there is nothing. */
function store(
  sides: Sides,
  { key, old }: Destination,
  open: Open,
  shortWay?: (destination: Destination) => Promise<Attempt | undefined>,
): Promise<boolean> {
  const { clock } = sides.to.runtime;
  let failures = 0;
  let metadata: Destination["metadata"];
  async function once(isFirst: boolean): Promise<boolean | TryAgain> {
    const isKnown = isFirst && old !== undefined && !(old && mayBeClaim(old));
    const destination = { key, old: isKnown ? old : await occupantOf(sides.to, key), metadata };
    const result = await (isFirst && shortWay ? shortWay(destination) : readAndWrite(sides, destination, open));
    if (!result || result.outcome === "won") return result !== undefined;
    // As after any file's write: a later delete then keeps the key occupied for as long as this PUT can land.
    if (result.outcome === "unsure")
      metadata = stampFor(clock.nonce(), null, [doubtOn(null, clock.now(), PUT_LANDS_MS)]);
    const fault = "fault" in result ? result.fault : new BucketFault("throttled", `"${pathOf(key)}" was busy.`);
    if (++failures === MOST_ATTEMPTS) throw fault;
    return new TryAgain(fault, result.outcome === "throttled" ? KEY_INTERVAL_MS : 0);
  }
  return retry(clock, once);
}

/** Copies a file as it is now, or as it was listed if it is `packed`. False when it has gone. */
export async function copyFile(
  sides: Sides,
  [{ key, size, etag }, old]: Copy,
  packed?: PackedObject,
  onChanged?: () => void,
): Promise<boolean> {
  function seen<Found extends ObjectHead>(found: Found | null): Found | null {
    if (found && found.etag !== etag) onChanged?.();
    return found;
  }
  const { copyIfSource, copyIfTarget } = await abilitiesOf(sides.above.bucket);
  const copy = (shortWay?: Parameters<typeof store>[3]): Promise<boolean> =>
    store(sides, { key, old: old ?? null }, () => sides.from.bucket.get(key).then(seen), shortWay);
  if (packed) return copy((destination) => writePacked(sides, destination, packed));
  const isInStore = copyIfSource && copyIfTarget && size <= IN_STORE_BYTES;
  if (!isInStore) return copy();
  return copy(async (destination) => copyInStore(sides, destination, seen(await sides.from.bucket.head(key))));
}

/** Puts another object of the source in the place of whatever the fork has at a key. */
export const replaceFile = (sides: Sides, key: string, open: Open): Promise<boolean> => store(sides, { key }, open);
