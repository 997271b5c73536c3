import type { Bucket } from "../bucket/bucket.ts";
import { listPages } from "../bucket/listing.ts";
import { FILES, keyOf, pathOf } from "../layout/keys.ts";
import { justBefore, precedes } from "./paths.ts";

/** The present version of every file from path `first` to path `last`, and of some around them. */
export async function versionsBetween(bucket: Bucket, first: string, last: string): Promise<Map<string, string>> {
  const versions = new Map<string, string>();
  for await (const page of listPages(bucket, { prefix: FILES, after: justBefore(keyOf(first)) })) {
    for (const { key, etag } of page.objects) versions.set(pathOf(key), etag);
    if (page.next && !precedes(page.next, keyOf(last))) break;
  }
  return versions;
}
