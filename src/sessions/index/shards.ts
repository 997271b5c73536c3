import crc32 from "crc-32";
import type { ObjectInfo } from "../../bucket/bucket.ts";
import { listPages } from "../../bucket/listing.ts";
import type { Folder } from "../../bucket/scope.ts";
import { type Bytes, toBytes, toText } from "../../contract/bytes.ts";
import type { SessionInfo } from "../../contract/store.ts";
import type { Readable } from "../../history/text/readable.ts";
import {
  type IndexKind,
  type IndexShardName,
  indexPrefix,
  parseCatalogKey,
  parseIndexShardKey,
} from "../../layout/keys.ts";

// A user's index is a set of shards. Each is written once, and its key says which sessions it may hold. So one listing
// finds every copy of a session, and there is no table for replicas to agree on.

/** As many as a key has room for. */
export const SHARD_SESSIONS = 144;

/** In characters of JSON. Six shards at once fit a Worker. */
export const SHARD_LENGTH = 2 * 1024 * 1024;

/** A smaller shard arrives no sooner for being compressed. */
const PLAIN_LENGTH = 32 * 1024;

/** Rises when entries change, or what counts as readable does. A shard of another format holds nothing. */
const FORMAT = 1;

const GZIP_MARK = 0x1f;

/** A copy of a session, which stands for it while `key` is its newest in the catalog and has this stamp. */
export interface IndexEntry {
  key: string;
  stamp: string;
  info: SessionInfo;
  /** In a text shard, unless the main log is too long for one: its version, and what each entry says. */
  log?: { version: string; entries: Readable[] };
}

export interface Shard extends IndexShardName {
  key: string;
  /** A reservation has no bytes, and a cancelled one has one. */
  isFilled: boolean;
  size: number;
  modifiedAt: number;
}

export const tagOf = (segment: string): string => ((crc32.str(segment) >>> 0) % 36 ** 3).toString(36).padStart(3, "0");

export const segmentOfEntry = ({ key }: IndexEntry): string => parseCatalogKey(key)?.segment ?? "";

export const lengthOfEntry = ({ info, log }: Pick<IndexEntry, "info" | "log">): number =>
  (log?.entries ?? []).reduce(
    (sum, { text, id = "" }) => sum + text.length + id.length + 40,
    JSON.stringify(info).length,
  );

export const shardOf = ({ key, size, modifiedAt }: ObjectInfo, name: IndexShardName): Shard => ({
  ...name,
  key,
  isFilled: size > 1,
  size,
  modifiedAt,
});

/** The user's shards, of one kind or of both. */
export async function listShards(user: Folder, kind?: IndexKind): Promise<Shard[]> {
  const shards: Shard[] = [];
  for await (const { objects } of listPages(user.bucket, { prefix: indexPrefix(kind) })) {
    for (const object of objects) {
      const name = parseIndexShardKey(object.key);
      if (name) shards.push(shardOf(object, name));
    }
  }
  return shards;
}

const through = async (bytes: Bytes, stream: CompressionStream | DecompressionStream): Promise<Bytes> =>
  new Uint8Array(await new Response(new Response(bytes).body?.pipeThrough(stream)).arrayBuffer());

export async function encodeShard(entries: readonly IndexEntry[]): Promise<Bytes> {
  const json = toBytes(JSON.stringify({ format: FORMAT, entries }));
  return json.length > PLAIN_LENGTH ? through(json, new CompressionStream("gzip")) : json;
}

async function decodeShard(bytes: Bytes): Promise<IndexEntry[]> {
  try {
    const json = bytes[0] === GZIP_MARK ? await through(bytes, new DecompressionStream("gzip")) : bytes;
    const { format, entries } = JSON.parse(toText(json));
    return format === FORMAT && entries.every(({ key, info }: IndexEntry) => key && info.id) ? entries : [];
  } catch {
    return [];
  }
}

/** A filled shard's entries. One that is gone or damaged holds none: the sessions themselves are the truth. */
export async function readShard({ bucket, runtime }: Folder, { key, size }: Shard): Promise<IndexEntry[]> {
  const cache = runtime.cache.section<Bytes>("index shard");
  const id = `${bucket.identity}${key} ${size}`;
  const bytes = cache.get(id) ?? (await (await bucket.get(key))?.bytes());
  if (!bytes) return [];
  cache.set(id, bytes, bytes.length);
  return decodeShard(bytes);
}

/** About how much memory a shard takes while it is read. */
export const memoryFor = ({ size }: Shard): number => Math.min(12 * size, 2 * SHARD_LENGTH);
