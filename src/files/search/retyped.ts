import { type Bucket, OVERWRITE } from "../../bucket/bucket.ts";
import { listPages } from "../../bucket/listing.ts";
import { NOTICES, noticeKey, parseNoticeKey } from "../../layout/keys.ts";
import { placeOf } from "../changes/notices.ts";

// A listing tells a file's versions apart by content and time. The same bytes can get another type within one second,
// so such a write leaves a notice and then looks at the pack, while a packer writes first and then looks for notices.

const KIND = "type";

export const noteRetyped = (bucket: Bucket, path: string, nonce: string): Promise<unknown> =>
  bucket.put(noticeKey(KIND, placeOf(path), nonce), new Uint8Array(), OVERWRITE);

/** Tells of a path whether its type has changed lately. */
export async function findRetyped(bucket: Bucket): Promise<(path: string) => boolean> {
  const places = new Set<string>();
  for await (const { objects } of listPages(bucket, { prefix: NOTICES + KIND })) {
    for (const { key } of objects) places.add(parseNoticeKey(key).place);
  }
  return (path) => places.size > 0 && places.has(placeOf(path));
}
