import type { Bucket, ObjectHead, StoredObject } from "../bucket/bucket.ts";
import type { Scope } from "../bucket/scope.ts";
import type { Bytes } from "../contract/bytes.ts";
import { toText } from "../contract/bytes.ts";
import { checkRange } from "../contract/file-rules.ts";
import type { ByteRange, FileContent, FileInfo, ReadOptions } from "../contract/files.ts";
import { checkLimit } from "../contract/limits.ts";
import type { Path } from "../contract/paths.ts";
import { keyOf, pathOf } from "../layout/keys.ts";
import { accept, holdFor } from "./accept.ts";
import { withoutClaims } from "./changes/claims.ts";
import { afterChanges } from "./changes/line.ts";
import { forget, prepareForChange, remember } from "./changes/memory.ts";
import { checkCondition } from "./condition.ts";
import { contentTypeOf } from "./content-type.ts";
import { timeOf } from "./list.ts";
import { isExecutable } from "./modes.ts";
import { textOf } from "./text.ts";

export function fileInfoOf({ key, size, etag, contentType, modifiedAt }: ObjectHead): FileInfo {
  const path = pathOf(key);
  return { path, size, version: etag, contentType: contentType ?? contentTypeOf(path), modifiedAt: timeOf(modifiedAt) };
}

/** The bytes, the text and what is made of it. */
const TEXT_COPIES = 5;

/** Reads one file after the changes to it that this instance was asked for first, and remembers what it saw. */
async function fetchFile<T extends ObjectHead>(
  scope: Scope,
  path: Path,
  fetch: (bucket: Bucket) => Promise<T | null>,
): Promise<T | null> {
  await afterChanges(scope, path);
  const object = await fetch(withoutClaims(scope).bucket);
  if (object) remember(scope, object);
  else forget(scope, path);
  return object;
}

export async function statFile(scope: Scope, path: Path): Promise<(FileInfo & { executable?: true }) | null> {
  const object = await fetchFile(scope, path, async (bucket) => {
    const [head, executable] = await Promise.all([bucket.head(keyOf(path)), isExecutable(bucket, path)]);
    return head && { ...head, executable };
  });
  return object && { ...fileInfoOf(object), ...(object.executable && { executable: true }) };
}

const getFile = (scope: Scope, path: Path, range?: ByteRange): Promise<StoredObject | null> =>
  fetchFile(scope, path, async (bucket) => {
    const [object] = await Promise.all([bucket.get(keyOf(path), range), range ? undefined : prepareForChange(scope)]);
    return object;
  });

async function bytesOf(scope: Scope, object: StoredObject): Promise<Bytes> {
  const content = await object.bytes();
  if (!object.range) remember(scope, { ...object, content });
  return content;
}

export async function readFile(scope: Scope, path: Path, options: ReadOptions): Promise<FileContent | null> {
  if (options.range) checkRange(options.range);
  const object = await getFile(scope, path, options.range);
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
    bytes: () => bytesOf(scope, object),
    text: async () => toText(await bytesOf(scope, object)),
  };
}

/** A file as text. One that is too large for that is refused before its download. */
export async function readText(scope: Scope, path: Path): Promise<{ etag: string; text: string } | null> {
  const object = await getFile(scope, path);
  if (!object) return null;
  await accept(object, () => checkLimit(scope.runtime.limits, "textBytes", object.size, `"${path}"`));
  await holdFor(scope, object, TEXT_COPIES);
  return { etag: object.etag, text: textOf(path, await bytesOf(scope, object)).text };
}
