import type { Bucket } from "../../bucket/bucket.ts";
import { shardKey } from "../../layout/keys.ts";
import { inParallel } from "../parallel.ts";
import { precedes } from "../paths.ts";
import { decodeText } from "../text.ts";
import { type Packed, readShard, SHARD_BYTES, type Shard, writeShard } from "./shards.ts";

/** A larger file is not worth its room: fetching it is no slower than fetching the pack. */
export const PACKED_FILE_BYTES = 128 * 1024;

/** Every search downloads what is packed, so of files that are not text only the smallest are packed whole. */
const PACKED_BINARY_BYTES = 16 * 1024;

/** With a page of the listing, they make one wave of a Worker's six connections. */
export const SHARDS_AT_ONCE = 5;

const ENTRY_OVERHEAD = 100;

/** So few files are fetched in one wave, which a pack cannot better. */
export const UNPACKED_FILES = 6;

/** What is packed for a larger one, so that a search need not fetch it to learn that it is not text. */
const STAND_INS = { binary: Uint8Array.of(0, 0xff), foreign: Uint8Array.of(0xff), nul: Uint8Array.of(0) };

/** Shards that are written as one, with the files that they should hold. */
interface Group {
  shards: Shard[];
  files: Map<string, Packed>;
  changed: boolean;
}

const packedSize = ({ path, etag, content }: Packed): number =>
  path.length + etag.length + content.length + ENTRY_OVERHEAD;

/** Files in order, cut into runs of about one size that each fit a shard. */
function split(files: readonly Packed[]): Packed[][] {
  const total = files.reduce((sum, file) => sum + packedSize(file), 0);
  const runs = Array.from({ length: Math.ceil(total / SHARD_BYTES) }, (): Packed[] => []);
  let offset = 0;
  for (const file of files) {
    runs[Math.floor((offset / total) * runs.length)]?.push(file);
    offset += packedSize(file);
  }
  return runs;
}

/** Neighbours that fit one shard are grouped, so that the pack does not crumble as files come and go. */
function groupsOf(shards: readonly Shard[]): Group[] {
  const groups: Group[] = [];
  let bytes = 0;
  for (const shard of shards) {
    const group = groups.at(-1);
    bytes += shard.size;
    if (group && bytes <= SHARD_BYTES) {
      group.shards.push(shard);
      group.changed = true;
    } else {
      groups.push({ shards: [shard], files: new Map(), changed: false });
      bytes = shard.size;
    }
  }
  return groups.length ? groups : [{ shards: [], files: new Map(), changed: false }];
}

async function writeGroup(bucket: Bucket, { shards, files }: Group): Promise<void> {
  if (shards.length === 0 && files.size <= UNPACKED_FILES) return;
  const runs = split([...files.values()].sort((a, b) => (precedes(a.path, b.path) ? -1 : 1)));
  const replaced = shards.filter(({ last }) => !runs.some((run) => run.at(-1)?.path === last));
  await Promise.all([
    replaced.length && bucket.delete(replaced.map(shardKey)),
    inParallel(runs, (run) => writeShard(bucket, run)),
  ]);
}

/** A few neighbouring shards in memory, as a search reads and corrects them. */
export interface PackWindow {
  /** A file's content, if it is packed at this version. */
  get(path: string, etag: string): Uint8Array | undefined;
  add(file: Packed): void;
  drop(isStale: (file: Packed) => boolean): void;
  /** Writes the shards that changed. */
  save(): Promise<unknown>;
}

export async function loadWindow(bucket: Bucket, shards: readonly Shard[]): Promise<PackWindow> {
  const groups = groupsOf(shards);
  const ownerOf = (path: string): Group =>
    groups.find((group) => group.shards.some(({ last }) => !precedes(last, path))) ?? (groups.at(-1) as Group);

  const loaded = new Map<string, Packed>();
  await inParallel(shards, async (shard) => {
    const group = ownerOf(shard.last);
    const files = await readShard(bucket, shard);
    group.changed ||= files.length === 0;
    for (const file of files) {
      // Two refreshes that raced may leave a file in a shard where a delete would not look for it.
      if (ownerOf(file.path) === group) group.files.set(file.path, file);
      else group.changed = true;
      loaded.set(file.path, file);
    }
  });

  return {
    get(path, etag) {
      const file = loaded.get(path);
      return file?.etag === etag ? file.content : undefined;
    },
    add(file) {
      const { kind } = decodeText(file.content);
      const { path, etag, content } = file;
      const isWhole = kind === "text" || content.length <= PACKED_BINARY_BYTES;
      if (isWhole && content.length > PACKED_FILE_BYTES) return;
      const group = ownerOf(path);
      group.files.set(path, isWhole ? file : { path, etag, content: STAND_INS[kind] });
      group.changed = true;
    },
    drop(isStale) {
      for (const group of groups) {
        for (const file of group.files.values()) if (isStale(file)) group.changed = group.files.delete(file.path);
      }
    },
    save: () => Promise.all(groups.map((group) => group.changed && writeGroup(bucket, group))),
  };
}
