import type { Bucket, ObjectHead, StoredObject } from "../bucket/bucket.ts";
import type { Scope } from "../bucket/scope.ts";
import { toText } from "../contract/bytes.ts";
import { checkRange } from "../contract/file-rules.ts";
import type { FileContent, FileInfo, ReadOptions } from "../contract/files.ts";
import { checkLimit } from "../contract/limits.ts";
import type { Path } from "../contract/paths.ts";
import { keyOf, pathOf } from "../layout/keys.ts";
import { contentTypeOf } from "./content-type.ts";
import { type DecodedText, textOf } from "./text.ts";
import { checkCondition } from "./writes/put.ts";

/** In whole seconds, which is all that some stores and HTTP tell. */
export const timeOf = (milliseconds: number): string => new Date(Math.floor(milliseconds / 1000) * 1000).toISOString();

export function fileInfoOf({ key, size, etag, contentType, modifiedAt }: ObjectHead): FileInfo {
  const path = pathOf(key);
  return { path, size, version: etag, contentType: contentType ?? contentTypeOf(path), modifiedAt: timeOf(modifiedAt) };
}

/** Runs `check`, and drops the object's body if it refuses. */
export async function accept(object: StoredObject, check: () => void): Promise<void> {
  try {
    check();
  } catch (error) {
    await object.stream().cancel();
    throw error;
  }
}

export async function statFile(bucket: Bucket, path: Path): Promise<FileInfo | null> {
  const object = await bucket.head(keyOf(path));
  return object && fileInfoOf(object);
}

export async function readFile(bucket: Bucket, path: Path, options: ReadOptions): Promise<FileContent | null> {
  if (options.range) checkRange(options.range);
  const object = await bucket.get(keyOf(path), options.range);
  if (!object) return null;
  await accept(object, () => checkCondition(path, { ifVersion: options.ifVersion }, object));
  let body: ReadableStream<Uint8Array> | undefined;
  return {
    ...fileInfoOf(object),
    range: object.range,
    get body() {
      body ??= object.stream();
      return body;
    },
    bytes: () => object.bytes(),
    text: async () => toText(await object.bytes()),
  };
}

/** A file as text. One that is too large for that is refused before its download. */
export async function readText({ bucket, runtime }: Scope, path: Path): Promise<(ObjectHead & DecodedText) | null> {
  const object = await bucket.get(keyOf(path));
  if (!object) return null;
  await accept(object, () => checkLimit(runtime.limits, "textBytes", object.size, `"${path}"`));
  const { bytes, stream: _, ...head } = object;
  return { ...head, ...textOf(path, await bytes()) };
}
