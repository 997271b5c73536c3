import { md5 } from "@noble/hashes/legacy.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import type { Attributes, Body, Bucket, ObjectHead, StoredObject } from "../../bucket/bucket.ts";
import { openBucket } from "../../bucket/open.ts";
import type { Folder, Runtime } from "../../bucket/scope.ts";
import { rootFolder } from "../../bucket/store-time.ts";
import { HaversackError } from "../../contract/errors.ts";
import { originOf } from "../../files/versions/state.ts";
import { FORMAT_KEY } from "../../layout/keys.ts";
import { WHOLE_BYTES } from "../../sessions/forking/file.ts";
import { gather, piecesOf, streamFrom } from "../../wire/streams.ts";

/** The root of a bucket or a backup that is read. */
export interface Source extends Folder {
  /** Whether Haversack has ever written to it. */
  isInUse: boolean;
  /** Whether its ETags are MD5 sums. Under some kinds of encryption they only look like them. */
  hasMd5: boolean;
}

export const openRoot = (bucket: Bucket, runtime: Runtime): Folder => rootFolder(openBucket(bucket, runtime), runtime);

export async function openSource(bucket: Bucket, runtime: Runtime): Promise<Source> {
  const root = openRoot(bucket, runtime);
  const sample = await root.bucket.get(FORMAT_KEY);
  return { ...root, isInUse: !!sample, hasMd5: !!sample && bytesToHex(md5(await sample.bytes())) === sample.etag };
}

/** An object that was uploaded in parts has no sum of its whole. */
export const hasChecksum = ({ hasMd5 }: Source, { etag }: ObjectHead): boolean => hasMd5 && /^[0-9a-f]{32}$/.test(etag);

export const damagedObject = (object: string, fault: string): HaversackError =>
  new HaversackError("damaged", `The object ${object} ${fault}.`, { object });

/** An object's bytes. They end with `damaged` unless they have its size and checksum. */
export async function* checkedPieces(source: Source, object: StoredObject): AsyncGenerator<Uint8Array> {
  const sum = md5.create();
  let size = 0;
  for await (const piece of piecesOf(object.size > WHOLE_BYTES ? object.stream() : await object.bytes())) {
    sum.update(piece);
    size += piece.length;
    yield piece;
  }
  if (size !== object.size || (hasChecksum(source, object) && bytesToHex(sum.digest()) !== object.etag))
    throw damagedObject(object.key, "does not match its checksum");
}

/** A body of which a store keeps nothing unless the check holds. A small one is gathered, so that it can be resent. */
export async function checkedBody(source: Source, object: StoredObject): Promise<Body> {
  const pieces = checkedPieces(source, object);
  return object.size > WHOLE_BYTES ? { stream: streamFrom(pieces), size: object.size } : gather(pieces);
}

/** All but what tells of writes to the original. `origin` lets an undo know the file if its copy gets another ETag. */
export function lastingAttributes(object: ObjectHead): Attributes {
  const { write: _write, earlier: _earlier, doubts: _doubts, backup: _backup, ...metadata } = object.metadata ?? {};
  return { contentType: object.contentType, metadata: { ...metadata, origin: originOf(object) } };
}
