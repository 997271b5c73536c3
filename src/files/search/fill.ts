import type { Bucket, ObjectHead, ObjectInfo } from "../../bucket/bucket.ts";
import type { CacheSection } from "../../bucket/cache.ts";
import type { Folder } from "../../bucket/scope.ts";
import { FILES, keyOf, pathOf, shardKey } from "../../layout/keys.ts";
import { RETRY_MS, TRUST_MS } from "../../layout/times.ts";
import { inOrder, justBefore, precedes } from "../paths.ts";
import { loadWindow, PACKED_FILE_BYTES, SHARDS_AT_ONCE, UNPACKED_FILES } from "./pack.ts";
import { noteRetyped } from "./retyped.ts";
import { holding, listShards, type Packed, type Shard } from "./shards.ts";

/** Files that lie scattered over more shards than this are left to the next search. */
const MOST_SHARDS = 2 * SHARDS_AT_ONCE;

/**
 * What a listing shows at these keys, by key. It skips the stretches between them, and gives up at a page that holds
 * too few of them to be worth its request.
 */
export async function listAround(bucket: Bucket, keys: readonly string[]): Promise<Map<string, ObjectInfo>> {
  const wanted = new Set(keys);
  const found = new Map<string, ObjectInfo>();
  let rest = inOrder([...wanted]);
  while (rest[0] !== undefined) {
    const { objects, next } = await bucket.list({ prefix: FILES, after: justBefore(rest[0]) });
    for (const object of objects) if (wanted.has(object.key)) found.set(object.key, object);
    const beyond = next === undefined ? [] : rest.filter((key) => precedes(next, key));
    rest = rest.length - beyond.length > UNPACKED_FILES ? beyond : [];
  }
  return found;
}

const fillsOf = ({ runtime }: Folder): CacheSection<Promise<unknown>> => runtime.cache.section("pack fill");

/** Waits a while for what this instance is adding to the pack. The request that began it may have been ended. */
export async function afterFills(folder: Folder): Promise<void> {
  const filling = fillsOf(folder).get(folder.bucket.identity);
  if (!filling) return;
  const timer = new AbortController();
  await Promise.race([filling, folder.runtime.clock.sleep(RETRY_MS, timer.signal)]);
  timer.abort();
}

async function addToWindow(folder: Folder, shards: readonly Shard[], files: readonly Packed[]): Promise<void> {
  const bytes = shards.reduce((sum, { size }) => sum + size, 0);
  const release = await folder.runtime.hold(files.reduce((sum, { content }) => sum + content.length, bytes));
  try {
    const pack = await loadWindow(folder.bucket, shards);
    for (const file of files) pack.add(file);
    await pack.save();
  } finally {
    release();
  }
}

async function fill(folder: Folder, files: readonly Packed[]): Promise<void> {
  const keys = files.map(({ path }) => keyOf(path));
  const [listed, shards] = await Promise.all([listAround(folder.bucket, keys), listShards(folder.bucket, "")]);
  const current = files.flatMap((file) => {
    const object = listed.get(keyOf(file.path));
    return object?.etag === file.etag ? [{ ...file, modifiedAt: object.modifiedAt }] : [];
  });
  if (shards.length === 0) return addToWindow(folder, [], current);
  const byShard = new Map<Shard, Packed[]>();
  for (const file of current) {
    const owner = holding(shards, [file.path])[0] ?? (shards.at(-1) as Shard);
    byShard.set(owner, [...(byShard.get(owner) ?? []), file]);
  }
  if (byShard.size > MOST_SHARDS) return;
  // One by one, since shards that are loaded together may be merged, and these need not be neighbours.
  for (const [shard, own] of byShard) await addToWindow(folder, [shard], own);
}

/** Adds files that are in hand to the pack, after the answer. Fills take turns, or each would undo the last. */
export function fillPack(folder: Folder, files: readonly Packed[]): void {
  const { bucket, runtime } = folder;
  const small = files.filter(({ content }) => content.length <= PACKED_FILE_BYTES);
  if (small.length <= UNPACKED_FILES) return;
  // Copies, since the caller's arrays are the caller's to change.
  const copies = small.map((file) => ({ ...file, content: new Uint8Array(file.content) }));
  const filling: Promise<unknown> = Promise.all([afterFills(folder), runtime.clock.sleep(0)])
    .then(() => fill(folder, copies))
    .catch(() => {})
    .finally(() => fillsOf(folder).get(bucket.identity) === filling && fillsOf(folder).delete(bucket.identity));
  fillsOf(folder).set(bucket.identity, filling);
  runtime.defer(filling);
}

/** For after a PUT over `base`: keeps the pack from serving a type that the file no longer has. */
export async function forgetType(folder: Folder, base: ObjectHead | null, contentType?: string): Promise<void> {
  const { bucket, runtime } = folder;
  if (!base?.contentType || !contentType || base.contentType === contentType) return;
  if (runtime.clock.now() - base.modifiedAt > TRUST_MS) return;
  const path = pathOf(base.key);
  await noteRetyped(bucket, path, runtime.clock.nonce());
  await bucket.delete(holding(await listShards(bucket, justBefore(path)), [path]).map(shardKey));
}
