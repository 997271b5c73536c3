import type { Bucket, ObjectInfo } from "../bucket.ts";
import { optionalCalls } from "./intercept.ts";

/** The part of `bucket` under `prefix`, which ends in `/`. */
export function withPrefix(bucket: Bucket, prefix: string): Bucket {
  const full = (key: string): string => prefix + key;
  const strip = (key: string): string => key.slice(prefix.length);
  const inside = <T extends ObjectInfo>(object: T): T => ({ ...object, key: strip(object.key) });
  const { deleteIf, copy, completeUploadIf, abilities } = optionalCalls(bucket);
  return {
    identity: bucket.identity + prefix,
    throttlesKeys: bucket.throttlesKeys,
    async get(key, range) {
      const object = await bucket.get(full(key), range);
      return object && inside(object);
    },
    async getIfChanged(key, etag) {
      const object = await bucket.getIfChanged(full(key), etag);
      return object && object !== "unchanged" ? inside(object) : object;
    },
    async head(key) {
      const object = await bucket.head(full(key));
      return object && inside(object);
    },
    put: (key, body, mode, attributes) => bucket.put(full(key), body, mode, attributes),
    delete: (keys, options) => bucket.delete(keys.map(full), options),
    async list(request) {
      const after = request.after === undefined ? undefined : prefix + request.after;
      const page = await bucket.list({ ...request, prefix: prefix + request.prefix, after });
      return {
        objects: page.objects.map(inside),
        prefixes: page.prefixes.map(strip),
        next: page.next && strip(page.next),
      };
    },
    startUpload: (key, attributes) => bucket.startUpload(full(key), attributes),
    putPart: (key, upload, number, body) => bucket.putPart(full(key), upload, number, body),
    completeUpload: (key, upload, parts) => bucket.completeUpload(full(key), upload, parts),
    abortUpload: (key, upload) => bucket.abortUpload(full(key), upload),
    deleteIf: deleteIf && ((key, etag) => deleteIf(full(key), etag)),
    copy: copy && ((from, to, mode, options) => copy(full(from), full(to), mode, options)),
    completeUploadIf:
      completeUploadIf && ((key, upload, parts, mode) => completeUploadIf(full(key), upload, parts, mode)),
    abilities,
  };
}
