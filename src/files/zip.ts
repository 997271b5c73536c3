import { makeZip } from "client-zip";
import { piecesOfBody } from "../bucket/body.ts";
import type { ObjectInfo } from "../bucket/bucket.ts";
import type { Folder, Runtime, Scope } from "../bucket/scope.ts";
import { HaversackError } from "../contract/errors.ts";
import type { Path } from "../contract/paths.ts";
import { isMarker, keyOf, markerOf, pathOf } from "../layout/keys.ts";
import { joinLines } from "../wire/jsonl.ts";
import { piecesOf, streamFrom } from "../wire/streams.ts";
import { type PackedObjects, readPacked } from "./bulk.ts";
import { withoutClaims } from "./changes/claims.ts";
import { notADirectory } from "./clash.ts";
import { itemsOf, type TreeItem } from "./list.ts";
import { executablesAmong } from "./modes.ts";
import { inParallel } from "./parallel.ts";
import { directoryPrefix, faultInName, missing } from "./paths.ts";
import { checkCalls, findMoved, listFilesForZip } from "./zip-listing.ts";

export interface ZipEntry {
  name: string;
  modifiedAt: Date;
  isExecutable?: boolean;
  /** A directory has none. */
  body?: AsyncGenerator<Uint8Array> | Uint8Array | string;
}

/** Entries that have been listed, and not yet read. */
export interface ZipPlan {
  /** The most bucket calls that reading them takes. */
  calls: number;
  /** The most bytes that it holds at once. */
  heldBytes: number;
  entries(): AsyncIterable<ZipEntry>;
}

/** Small files are fetched together, up to these bounds; a larger one is streamed when its turn comes. */
const AHEAD_FILES = 48;
const AHEAD_BYTES = 4 * 1024 * 1024;

const EXECUTABLE_MODE = 0o775;

const hasCallsToSpare = ({ callsLeft }: Runtime, files: number): boolean => !callsLeft || callsLeft() > 2 * files;

const LEFT_OUT = "haversack-left-out.txt";

function* inBatches(items: Iterable<TreeItem>, most: number): Generator<TreeItem[]> {
  let batch: TreeItem[] = [];
  let bytes = 0;
  for (const item of items) {
    const size = item[1]?.size ?? 0;
    if (batch.length === most || bytes + size > AHEAD_BYTES) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(item);
    bytes += size;
  }
  yield batch;
}

function vanished(path: string): HaversackError {
  const message = `"${path}" was deleted or moved while the zip was being made. Ask for the zip again.`;
  return new HaversackError("precondition_failed", message, { path });
}

/** A directory's tree, with names that start with `under`. Every file that is listed here is in the zip, or it fails. */
export async function planDirectory(
  workspace: Folder,
  directory: string,
  under: string,
): Promise<ZipPlan & { exists: boolean }> {
  const shown = withoutClaims(workspace);
  const { bucket, runtime } = shown;
  const listing = await listFilesForZip(shown, markerOf(directory));
  const { objects } = listing;
  const executables = await executablesAmong(
    bucket,
    objects.map(({ key }) => pathOf(key)),
  );
  const now = new Date(runtime.clock.now());
  const leftOut: string[] = [];
  /** Files that are no longer what was listed. That may have moved away, to a path which the zip does not get. */
  const changed: ObjectInfo[] = [];

  async function entryOf([name, file]: TreeItem, packed: PackedObjects): Promise<ZipEntry | undefined> {
    // Such a name could lead out of the folder that the archive is unpacked in.
    const fault = faultInName(directoryPrefix(directory) + name.replace(/\/$/, ""));
    if (fault) return void leftOut.push(fault);
    if (!file) return { name: under + name, modifiedAt: now };
    const entry = { name: under + name, isExecutable: executables.has(pathOf(file.key)) };
    const copy = packed.get(file.key);
    if (copy) return { ...entry, modifiedAt: new Date(copy.modifiedAt), body: copy.content };
    const object = await bucket.get(file.key);
    // safeguard: zip-vanished
    if (!object) throw vanished(pathOf(file.key));
    if (object.etag !== file.etag) changed.push(file);
    const { size } = object;
    const body = size > AHEAD_BYTES ? piecesOfBody({ stream: object.stream(), size }) : await object.bytes();
    return { ...entry, modifiedAt: new Date(object.modifiedAt), body };
  }

  async function* entries(): AsyncGenerator<ZipEntry> {
    for (const stretch of inBatches(itemsOf({ objects, prefixes: [] }, markerOf(directory), ""), Infinity)) {
      const listed = stretch.flatMap(([, file]) => file ?? []);
      // Looking into the pack may be in vain, and must not use up the calls that the files themselves need.
      const { packed, release } = await readPacked(shown, hasCallsToSpare(runtime, objects.length) ? listed : []);
      try {
        for (const batch of inBatches(stretch, AHEAD_FILES)) {
          for (const entry of await inParallel(batch, (item) => entryOf(item, packed))) if (entry) yield entry;
        }
      } finally {
        release();
      }
    }
    // safeguard: zip-replaced
    const moved = changed.length > 0 ? await findMoved(shown, markerOf(directory), listing, changed) : undefined;
    if (moved) throw vanished(pathOf(moved.key));
    if (leftOut.length) yield { name: under + LEFT_OUT, modifiedAt: now, body: joinLines(leftOut) };
  }

  const files = objects.filter(({ key }) => !isMarker(key));
  const bytes = files.reduce((sum, { size }) => sum + size, 0);
  return { calls: files.length, heldBytes: Math.min(bytes, AHEAD_BYTES), entries, exists: objects.length > 0 };
}

/**
 * The plans' entries as a streamed archive, or a refusal before its first byte. They are stored uncompressed, which
 * costs a Worker next to no CPU. A later failure breaks the stream off before the index that ends every zip.
 */
export async function zipOf(runtime: Runtime, plans: readonly ZipPlan[]): Promise<ReadableStream<Uint8Array>> {
  const calls = plans.reduce((sum, plan) => sum + plan.calls, 0);
  checkCalls(runtime, calls);
  // The bytes are given back when the request ends.
  await runtime.hold(Math.max(...plans.map((plan) => plan.heldBytes)));

  async function* inputs(): AsyncGenerator<
    Parameters<typeof makeZip>[0] extends Iterable<infer T> | AsyncIterable<infer T> ? T : never
  > {
    for (const plan of plans) {
      for await (const { name, modifiedAt: lastModified, body, isExecutable } of plan.entries()) {
        const mode = isExecutable ? EXECUTABLE_MODE : undefined;
        try {
          yield body === undefined ? { name, lastModified } : { name, lastModified, mode, input: body };
        } finally {
          // When its reader leaves, client-zip does not close the entry that it is in.
          if (typeof body === "object" && "return" in body) await body.return(undefined);
        }
      }
    }
  }
  // It also rejects a cancellation, with the reason that it was given.
  return streamFrom(piecesOf(makeZip(inputs())));
}

export async function zipDirectory(scope: Scope, path: Path): Promise<ReadableStream<Uint8Array>> {
  const [plan, file] = await Promise.all([
    planDirectory(scope, path, ""),
    path && withoutClaims(scope).bucket.head(keyOf(path)),
  ]);
  if (path && !plan.exists) throw file ? notADirectory(path) : missing("directory", path);
  return zipOf(scope.runtime, [plan]);
}
