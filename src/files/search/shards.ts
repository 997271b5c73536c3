import { type Bucket, OVERWRITE } from "../../bucket/bucket.ts";
import { listPages } from "../../bucket/listing.ts";
import { lastPathOf, PACK, shardKey } from "../../layout/keys.ts";
import { fromBundle, toBundle } from "../../wire/bundle.ts";
import { precedes } from "../paths.ts";
import { versionsBetween } from "../present-versions.ts";
import { findRetyped } from "./retyped.ts";

// The pack is a row of shards, each holding the files of one range of paths and named after the last of them. So one
// listing tells which shard may hold any path, and there is no index for replicas to agree on.

export const SHARD_BYTES = 1.5 * 1024 * 1024;

export interface Shard {
  last: string;
  size: number;
}

export interface Packed {
  path: string;
  etag: string;
  content: Uint8Array;
  contentType?: string;
  /** As a listing gave it. Without it, the entry serves a search and nothing else. */
  modifiedAt?: number;
}

/** The shards that may hold paths after this one, in order. */
export async function listShards(bucket: Bucket, after: string): Promise<Shard[]> {
  const shards: Shard[] = [];
  for await (const { objects } of listPages(bucket, { prefix: PACK, after: shardKey({ last: after }) })) {
    shards.push(...objects.map(({ key, size }) => ({ last: lastPathOf(key), size })));
  }
  return shards;
}

/** Of shards in order, those that may hold any of these paths. */
export function holding(shards: readonly Shard[], paths: readonly string[]): Shard[] {
  const owners = new Set(paths.map((path) => shards.find(({ last }) => !precedes(last, path))));
  return shards.filter((shard) => owners.has(shard));
}

/** A shard's files. One that is gone, damaged or out of reach holds none: the files themselves are the truth. */
export async function readShard(bucket: Bucket, shard: Shard): Promise<Packed[]> {
  try {
    const object = await bucket.get(shardKey(shard));
    return object ? fromBundle<Packed>(await object.bytes()) : [];
  } catch {
    return [];
  }
}

/** Those of `files`, which are in order, that the workspace still holds unchanged. */
export async function stillCurrent(bucket: Bucket, files: readonly Packed[]): Promise<Packed[]> {
  const [first, last] = [files[0], files.at(-1)];
  if (!first || !last) return [];
  const etags = await versionsBetween(bucket, first.path, last.path);
  return files.filter(({ path, etag }) => etags.get(path) === etag);
}

/** Stores files, in order, as a shard; then lists them again, and withdraws what was deleted or changed meanwhile. */
export async function writeShard(bucket: Bucket, files: readonly Packed[]): Promise<void> {
  const last = files.at(-1)?.path;
  if (last === undefined) return;
  let current: Packed[] = [];
  const isSound = (): boolean => files.every((file, index) => file === current[index]);
  try {
    await bucket.put(shardKey({ last }), toBundle(files), OVERWRITE);
    const [unchanged, isRetyped] = await Promise.all([stillCurrent(bucket, files), findRetyped(bucket)]);
    current = unchanged.map((file) =>
      file.modifiedAt !== undefined && isRetyped(file.path) ? { ...file, modifiedAt: undefined } : file,
    );
  } finally {
    if (!isSound()) await bucket.delete([shardKey({ last })]);
  }
  if (!isSound()) await writeShard(bucket, current);
}
