import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { HaversackError, messageOf } from "../../contract/errors.ts";
import { piecesOfBody } from "../body.ts";
import { type Bucket, BucketFault, OVERWRITE } from "../bucket.ts";
import { errnoOf, flushFolder } from "./file.ts";
import { ObjectFolder } from "./folder.ts";
import { lockFolder } from "./lock.ts";
import { DiskUploads } from "./uploads.ts";

/** A bucket in a folder, which one process holds at a time. */
export interface DiskBucket extends Bucket {
  /** Takes the folder now and not at the first call. Throws `misconfigured` when another process has it. */
  open(): Promise<void>;
  /** Lets the calls under way end, and gives the folder up. A later call takes it again. */
  close(): Promise<void>;
}

interface Opened {
  objects: ObjectFolder;
  uploads: DiskUploads;
  unlock(): void;
}

/** Failures that repeating will not mend. */
const REFUSALS = ["ENOSPC", "EDQUOT", "EACCES", "EROFS"];

function translate(error: unknown): never {
  if (!(error instanceof Error && "syscall" in error)) throw error;
  const kind = REFUSALS.includes(errnoOf(error) ?? "") ? "refused" : "unsure";
  throw new BucketFault(kind, `The data folder failed: ${error.syscall} gave ${errnoOf(error)}.`, error);
}

async function openFolder(root: string): Promise<Opened> {
  const unlock = await lockFolder(root);
  try {
    const objects = new ObjectFolder(join(root, "objects"));
    const uploads = new DiskUploads(new ObjectFolder(join(root, "uploads")));
    await flushFolder(root);
    return { objects, uploads, unlock };
  } catch (error) {
    unlock();
    throw error;
  }
}

function bucketIn(root: string): DiskBucket {
  let opening: Promise<Opened> | undefined;
  let closed: Promise<unknown> = Promise.resolve();
  const running = new Set<Promise<unknown>>();

  function start(): Promise<Opened> {
    const started = closed.then(() => openFolder(root));
    // A folder that was refused is tried again by the next call.
    started.catch(() => {
      if (opening === started) opening = undefined;
    });
    return started;
  }

  function call<T>(work: (opened: Opened) => T | Promise<T>): Promise<T> {
    opening ??= start();
    const result: Promise<T> = opening
      .then(work)
      .catch(translate)
      .finally(() => running.delete(result));
    running.add(result);
    return result;
  }

  return {
    identity: `disk:${root}//`,
    throttlesKeys: false,
    open: () => call(() => {}),
    async close() {
      const opened = opening?.catch(() => undefined);
      opening = undefined;
      closed = Promise.allSettled([closed, ...running]).then(async () => (await opened)?.unlock());
      await closed;
    },
    get: (key, range) => call(({ objects }) => objects.get(key, range)),
    getIfChanged: (key, etag) =>
      call(async ({ objects }) => (objects.index.get(key)?.etag === etag ? "unchanged" : objects.get(key))),
    head: (key) => call(({ objects }) => objects.index.get(key) ?? null),
    put: (key, body, mode, attributes) => call(({ objects }) => objects.put(key, piecesOfBody(body), mode, attributes)),
    delete: (keys) => call(({ objects }) => objects.delete(keys)),
    deleteIf: (key, etag) => call(({ objects }) => objects.deleteIf(key, etag)),
    copy: (from, to, mode, options) => call(({ objects }) => objects.copy(from, to, mode, options)),
    list: (request) => call(({ objects }) => objects.index.list(request)),
    startUpload: (key, attributes) => call(({ uploads }) => uploads.start(key, attributes)),
    putPart: (key, id, number, body) => call(({ uploads }) => uploads.putPart(key, id, number, body)),
    completeUpload: (key, id, parts) =>
      call(({ objects, uploads }) => uploads.complete(key, id, parts, objects, OVERWRITE) as Promise<{ etag: string }>),
    completeUploadIf: (key, id, parts, mode) =>
      call(({ objects, uploads }) => uploads.complete(key, id, parts, objects, mode)),
    abortUpload: (key, id) => call(({ uploads }) => uploads.abort(key, id)),
  };
}

function makeFolder(folder: string): string {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return realpathSync.native(folder);
  } catch (cause) {
    throw new HaversackError(
      "misconfigured",
      `"${folder}" cannot be the data folder: ${messageOf(cause)}`,
      {},
      { cause },
    );
  }
}

const buckets = new Map<string, DiskBucket>();

/**
 * A bucket in a folder, which is made if it is missing. It serves one process at a time, on Node only.
 *
 * @example
 * const store = createStore({ bucket: diskBucket("./data") });
 */
export function diskBucket(folder: string): DiskBucket {
  const root = makeFolder(folder);
  const bucket = buckets.get(root) ?? bucketIn(root);
  buckets.set(root, bucket);
  return bucket;
}
