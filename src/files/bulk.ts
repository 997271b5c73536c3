import type { ObjectHead, ObjectInfo } from "../bucket/bucket.ts";
import type { Folder } from "../bucket/scope.ts";
import type { Bytes } from "../contract/bytes.ts";
import { isMarker, keyOf, pathOf } from "../layout/keys.ts";
import { inOrder, justBefore } from "./paths.ts";
import { afterFills, listAround } from "./search/fill.ts";
import { PACKED_FILE_BYTES, SHARDS_AT_ONCE, UNPACKED_FILES } from "./search/pack.ts";
import { holding, listShards, readShard, type Shard } from "./search/shards.ts";

// The one way in which a read of many files uses the pack. What it does not give, the caller fetches by itself.

/** The pack takes two waves, and so do this many files. */
const FEW_FILES = 2 * UNPACKED_FILES;

/** So many bytes take about as long as one more request. */
const BYTES_PER_REQUEST = 128 * 1024;

/** The most that is given to a caller who has set no bound of its own. */
const HELD_BYTES = 8 * 1024 * 1024;

/** A file exactly as a listing showed it. It has no metadata, so no removal may rest on it. */
export interface PackedObject extends ObjectHead {
  content: Bytes;
}

export type PackedObjects = ReadonlyMap<string, PackedObject>;

const mayBePacked = ({ key, size }: ObjectInfo): boolean => size <= PACKED_FILE_BYTES && !isMarker(key);

async function fromShards(folder: Folder, shards: Shard[], listed: readonly ObjectInfo[]): Promise<PackedObjects> {
  const wanted = new Map(listed.map((object) => [pathOf(object.key), object]));
  const counts = new Map<Shard | undefined, number>();
  for (const path of wanted.keys()) {
    const [shard] = holding(shards, [path]);
    counts.set(shard, (counts.get(shard) ?? 0) + 1);
  }
  const worthwhile = shards.filter((shard) => ((counts.get(shard) ?? 0) - 1) * BYTES_PER_REQUEST >= shard.size);
  const found = new Map<string, PackedObject>();
  while (worthwhile.length > 0) {
    const wave = worthwhile.splice(0, SHARDS_AT_ONCE);
    const release = await folder.runtime.hold(wave.reduce((sum, { size }) => sum + size, 0)).catch(() => undefined);
    if (!release) break;
    const files = await Promise.all(wave.map((shard) => readShard(folder.bucket, shard))).finally(release);
    for (const { path, etag, modifiedAt, contentType, content } of files.flat()) {
      const object = wanted.get(path);
      if (object?.etag !== etag || object.modifiedAt !== modifiedAt || object.size !== content.length) continue;
      found.set(object.key, { ...object, contentType, content: content as Bytes });
    }
  }
  return found;
}

async function shardsFor(folder: Folder, keys: readonly string[]): Promise<Shard[]> {
  await afterFills(folder);
  return listShards(folder.bucket, justBefore(pathOf(inOrder(keys)[0] ?? "")));
}

/** The first of these listed files that fit in `maxBytes` and could be packed; none if they are too few. */
function worthPacking(listed: Iterable<ObjectInfo>, maxBytes: number): ObjectInfo[] {
  let bytes = 0;
  const small = [...listed].filter(mayBePacked).filter(({ size }) => {
    bytes += size;
    return bytes <= maxBytes;
  });
  return small.length > FEW_FILES ? small : [];
}

/** Those of these listed files that the pack holds, by key. `release` gives their memory back. */
export async function readPacked(
  folder: Folder,
  listed: readonly ObjectInfo[],
): Promise<{ packed: PackedObjects; release(): void }> {
  const small = worthPacking(listed, HELD_BYTES);
  const bytes = small.reduce((sum, { size }) => sum + size, 0);
  const release = small.length > 0 && (await folder.runtime.hold(bytes).catch(() => undefined));
  if (!release) return { packed: new Map(), release: () => {} };
  try {
    const keys = small.map(({ key }) => key);
    return { packed: await fromShards(folder, await shardsFor(folder, keys), small), release };
  } catch (error) {
    release();
    throw error;
  }
}

/** The same for paths that are yet to be listed. Their memory is held until the request ends. */
export async function readPackedPaths(folder: Folder, paths: readonly string[]): Promise<PackedObjects> {
  if (paths.length <= FEW_FILES) return new Map();
  const { bucket, runtime } = folder;
  const keys = paths.map(keyOf);
  const [listed, shards] = await Promise.all([listAround(bucket, keys), shardsFor(folder, keys)]);
  const packed = await fromShards(folder, shards, worthPacking(listed.values(), runtime.limits.batchBytes));
  await runtime.hold(2 * [...packed.values()].reduce((sum, { size }) => sum + size, 0));
  return packed;
}
