import type { Body, Bucket, StoredObject, WriteMode } from "../bucket.ts";

/** One call on a bucket, as a wrapper sees it. */
export interface Call {
  method: Exclude<keyof Bucket, "identity" | "throttlesKeys" | "abilities">;
  /** The keys it names; for a list, its prefix; for a copy, its target. */
  keys: readonly string[];
  writes: boolean;
  body?: Body;
  mode?: WriteMode;
  once?: boolean;
}

/** Decides when, and how often, a call is sent. */
export type Interceptor = <T>(call: Call, send: () => Promise<T>) => Promise<T>;

/** `bucket`, with every call going through `around`. Deleting no keys is no call. */
export function intercept(bucket: Bucket, around: Interceptor): Bucket {
  const read = (method: Call["method"], key: string): Call => ({ method, keys: [key], writes: false });
  const write = (method: Call["method"], key: string, body?: Body, mode?: WriteMode): Call => ({
    method,
    keys: [key],
    writes: true,
    body,
    mode,
  });
  const { deleteIf, copy, completeUploadIf, abilities } = optionalCalls(bucket);
  return {
    identity: bucket.identity,
    throttlesKeys: bucket.throttlesKeys,
    get: (key, range) => around(read("get", key), () => bucket.get(key, range)),
    getIfChanged: (key, etag) => around(read("getIfChanged", key), () => bucket.getIfChanged(key, etag)),
    head: (key) => around(read("head", key), () => bucket.head(key)),
    list: (request) => around(read("list", request.prefix), () => bucket.list(request)),
    put: (key, body, mode, attributes) =>
      around(write("put", key, body, mode), () => bucket.put(key, body, mode, attributes)),
    delete: (keys, options) =>
      keys.length > 0
        ? around({ method: "delete", keys, writes: true, ...options }, () => bucket.delete(keys, options))
        : Promise.resolve(),
    startUpload: (key, attributes) => around(write("startUpload", key), () => bucket.startUpload(key, attributes)),
    putPart: (key, upload, number, body) =>
      around(write("putPart", key, body), () => bucket.putPart(key, upload, number, body)),
    completeUpload: (key, upload, parts) =>
      around(write("completeUpload", key), () => bucket.completeUpload(key, upload, parts)),
    abortUpload: (key, upload) => around(write("abortUpload", key), () => bucket.abortUpload(key, upload)),
    deleteIf: deleteIf && ((key, etag) => around({ ...write("deleteIf", key), once: true }, () => deleteIf(key, etag))),
    copy:
      copy &&
      ((from, to, mode, options) =>
        around({ ...write("copy", to, undefined, mode), once: true }, () => copy(from, to, mode, options))),
    completeUploadIf:
      completeUploadIf &&
      ((key, upload, parts, mode) =>
        around({ ...write("completeUploadIf", key, undefined, mode), once: true }, () =>
          completeUploadIf(key, upload, parts, mode),
        )),
    abilities,
  };
}

/** Those of its optional calls that a bucket has, bound to it. */
export const optionalCalls = (
  bucket: Bucket,
): Pick<Bucket, "deleteIf" | "copy" | "completeUploadIf" | "abilities"> => ({
  deleteIf: bucket.deleteIf?.bind(bucket),
  copy: bucket.copy?.bind(bucket),
  completeUploadIf: bucket.completeUploadIf?.bind(bucket),
  abilities: bucket.abilities?.bind(bucket),
});

/** Whether a call's result is an object with a body. */
export const hasBody = (result: unknown): result is StoredObject =>
  typeof result === "object" && result !== null && "stream" in result;
