import { makeZip } from "client-zip";
import { listPages } from "../bucket/listing.ts";
import type { Scope } from "../bucket/scope.ts";
import type { Path } from "../contract/paths.ts";
import { keyOf, markerOf } from "../layout/keys.ts";
import { joinLines } from "../wire/jsonl.ts";
import { firstIn, notADirectory } from "./clash.ts";
import { itemsOf, type TreeItem } from "./list.ts";
import { inParallel } from "./parallel.ts";
import { directoryPrefix, faultInName, missing } from "./paths.ts";

export interface ZipEntry {
  name: string;
  modifiedAt: Date;
  /** A directory has none. */
  body?: ReadableStream<Uint8Array> | Uint8Array | string;
}

/** Small files are fetched together, up to these bounds; a larger one is streamed when its turn comes. */
const AHEAD_FILES = 48;
const AHEAD_BYTES = 4 * 1024 * 1024;

const LEFT_OUT = "haversack-left-out.txt";

function* inBatches(items: Iterable<TreeItem>): Generator<TreeItem[]> {
  let batch: TreeItem[] = [];
  let bytes = 0;
  for (const item of items) {
    const size = item[1]?.size ?? 0;
    if (batch.length === AHEAD_FILES || bytes + size > AHEAD_BYTES) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(item);
    bytes += size;
  }
  yield batch;
}

/** A directory's tree, the whole workspace by default, with names that start with `under`. */
export async function* zipEntries({ bucket, runtime }: Scope, under: string, directory = ""): AsyncGenerator<ZipEntry> {
  const prefix = markerOf(directory);
  const now = new Date(runtime.clock.now());
  const leftOut: string[] = [];

  async function entryOf([name, file]: TreeItem): Promise<ZipEntry | undefined> {
    // Such a name could lead out of the folder that the archive is unpacked in.
    const fault = faultInName(directoryPrefix(directory) + name.replace(/\/$/, ""));
    if (fault) return void leftOut.push(fault);
    if (!file) return { name: under + name, modifiedAt: now };
    const object = await bucket.get(file.key);
    if (!object) return undefined;
    const body = object.size > AHEAD_BYTES ? object.stream() : await object.bytes();
    return { name: under + name, modifiedAt: new Date(object.modifiedAt), body };
  }

  let after = "";
  for await (const page of listPages(bucket, { prefix })) {
    for (const batch of inBatches(itemsOf(page, prefix, after))) {
      for (const entry of await inParallel(batch, entryOf)) if (entry) yield entry;
    }
    after = page.objects.at(-1)?.key.slice(prefix.length) ?? after;
  }
  if (leftOut.length) yield { name: under + LEFT_OUT, modifiedAt: now, body: joinLines(leftOut) };
}

/** Entries as a streamed archive. They are stored uncompressed, which costs a Worker next to no CPU. */
export function zipOf(entries: AsyncIterable<ZipEntry>): ReadableStream<Uint8Array> {
  async function* inputs(): AsyncGenerator<
    Parameters<typeof makeZip>[0] extends Iterable<infer T> | AsyncIterable<infer T> ? T : never
  > {
    for await (const { name, modifiedAt: lastModified, body } of entries) {
      if (body === undefined) yield { name, lastModified };
      else if (body instanceof ReadableStream) yield { name, lastModified, input: body };
      else yield { name, lastModified, input: body };
    }
  }
  return makeZip(inputs());
}

export async function zipDirectory(scope: Scope, path: Path): Promise<ReadableStream<Uint8Array>> {
  const [inside, file] = await Promise.all([firstIn(scope.bucket, path, 1), path && scope.bucket.head(keyOf(path))]);
  if (path && inside.length === 0) throw file ? notADirectory(path) : missing("directory", path);
  return zipOf(zipEntries(scope, "", path));
}
