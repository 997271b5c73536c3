import { createHash } from "node:crypto";
import { type Bytes, toBytes, toText } from "../../contract/bytes.ts";
import { streamFrom } from "../../wire/streams.ts";
import { type Body, type Bucket, type ListRequest, OVERWRITE, type StoredObject } from "../bucket.ts";
import { listPages } from "../listing.ts";

export const MiB = 1024 * 1024;

/** Bytes with no short period, so that a misplaced piece shows. */
export const noise = (size: number, seed = ""): Bytes =>
  new Uint8Array(createHash("shake128", { outputLength: size }).update(seed).digest());

export const digest = (bytes: Uint8Array | ArrayBuffer): string =>
  createHash("sha256").update(new Uint8Array(bytes)).digest("hex");

/** A streamed body that states `size`, and ends by throwing `failure` if there is one. */
export function streamed(bytes: Uint8Array, size = bytes.length, failure?: Error): Body {
  async function* pieces(): AsyncGenerator<Uint8Array> {
    for (let offset = 0; offset < bytes.length; offset += 65_536) yield bytes.subarray(offset, offset + 65_536);
    if (failure) throw failure;
  }
  return { stream: streamFrom(pieces()), size };
}

export const putText = (bucket: Bucket, key: string, text = key): ReturnType<Bucket["put"]> =>
  bucket.put(key, toBytes(text), OVERWRITE);

export const textOf = async (object: StoredObject | null | "unchanged"): Promise<string | null> =>
  object && object !== "unchanged" ? toText(await object.bytes()) : null;

export const textAt = (bucket: Bucket, key: string): Promise<string | null> => bucket.get(key).then(textOf);

/** Every name in a listing: the keys, then the prefixes. */
export async function namesIn(bucket: Bucket, request: ListRequest = { prefix: "" }): Promise<string[]> {
  const pages = [];
  for await (const page of listPages(bucket, request)) pages.push(page);
  return [...pages.flatMap((page) => page.objects.map(({ key }) => key)), ...pages.flatMap((page) => page.prefixes)];
}
