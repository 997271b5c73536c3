import { createHash } from "node:crypto";
import type { Bucket, ListRequest } from "../../src/bucket/bucket.ts";
import { listPages } from "../../src/bucket/listing.ts";
import { toText } from "../../src/contract/bytes.ts";
import { streamFrom } from "../../src/wire/streams.ts";

export const MiB = 1024 * 1024;

/** Bytes with no short period, so that a misplaced piece shows. */
export const noise = (size: number, seed = "") =>
  new Uint8Array(createHash("shake128", { outputLength: size }).update(seed).digest());

export const digest = (bytes: Uint8Array | ArrayBuffer) =>
  createHash("sha256").update(new Uint8Array(bytes)).digest("hex");

/** A streamed body that states `size`, and ends by throwing `failure` if there is one. */
export function streamed(bytes: Uint8Array, size = bytes.length, failure?: Error) {
  async function* pieces() {
    for (let offset = 0; offset < bytes.length; offset += 65_536) yield bytes.subarray(offset, offset + 65_536);
    if (failure) throw failure;
  }
  return { stream: streamFrom(pieces()), size };
}

export async function textAt(bucket: Bucket, key: string) {
  const object = await bucket.get(key);
  return object && toText(await object.bytes());
}

/** Every name in a listing: the keys, then the prefixes. */
export async function namesIn(bucket: Bucket, request: ListRequest = { prefix: "" }) {
  const pages = await Array.fromAsync(listPages(bucket, request));
  return [...pages.flatMap((page) => page.objects.map(({ key }) => key)), ...pages.flatMap((page) => page.prefixes)];
}
