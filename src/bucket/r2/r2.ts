import type { ByteRange } from "../../contract/files.ts";
import type { Payload } from "../body.ts";
import { bytesOfBody, IN_WORKERD, sending, sizeOf } from "../body.ts";
import type { Attributes, Body, Bucket, ObjectHead, ObjectInfo, StoredObject, WriteMode } from "../bucket.ts";
import { pageOf } from "../listing.ts";
import { allDeleted, batchesOf, inOrder, rangeServed, refuseRange } from "../rules.ts";
import { allowanceFor, BULK_MS, READ_MS, withinTime } from "../time-limit.ts";
import { type Call, hasBody, intercept } from "../wrappers/intercept.ts";
import type { R2Binding, R2Body, R2Head } from "./binding.ts";
import { codeOf, INVALID_RANGE, NO_SUCH_UPLOAD, translate } from "./errors.ts";

export type { R2Binding };

const STORE = "The R2 bucket";

const infoOf = ({ key, size, etag, uploaded }: R2Head): ObjectInfo => ({
  key,
  size,
  etag,
  modifiedAt: uploaded.getTime(),
});

const headOf = (object: R2Head): ObjectHead => ({
  ...infoOf(object),
  contentType: object.httpMetadata?.contentType,
  metadata: object.customMetadata ?? {},
});

async function storedOf(object: R2Body, range?: ByteRange): Promise<StoredObject> {
  const stream = (): ReadableStream<Uint8Array> => object.body as ReadableStream<Uint8Array>;
  return {
    ...headOf(object),
    range: await rangeServed(range, object.size, stream),
    stream,
    bytes: async () => new Uint8Array(await withinTime(STORE, allowanceFor(object.size), () => object.arrayBuffer())),
  };
}

const optionsOf = ({ contentType, metadata }: Attributes = {}): object => ({
  httpMetadata: { contentType },
  customMetadata: metadata,
});

/** The binding reads `*` as any ETag, and throws on a quoted one. Escaped, both are ETags that no object has. */
const literal = (etag: string): string => etag.replace(/[*"]|^$/g, "?");

function conditionOf(mode: WriteMode): object | undefined {
  if (mode.kind === "overwrite") return undefined;
  return mode.kind === "create" ? { etagDoesNotMatch: "*" } : { etagMatches: literal(mode.etag) };
}

/** Outside workerd a binding is a proxy, which cannot be told the length of a stream. */
const sendingToR2 = async <T>(body: Body, send: (payload: Payload) => Promise<T>): Promise<T> =>
  IN_WORKERD ? sending(body, send) : send(await bytesOfBody(body));

function timeoutOf({ writes, body }: Call): number {
  if (body) return allowanceFor(sizeOf(body), !(body instanceof Uint8Array));
  return writes ? BULK_MS : READ_MS;
}

/** A call to a binding cannot be called off, so one that is given up on runs on, and its answer is dropped. */
const guard = <T>(call: Call, send: () => Promise<T>): Promise<T> =>
  withinTime(STORE, timeoutOf(call), async (late) => {
    const result = await send().catch(translate);
    if (late.aborted && hasBody(result)) await result.stream().cancel();
    return result;
  });

// A binding does not say which bucket it is, but it is the same object in every request of an isolate.
const buckets = new WeakMap<R2Binding, Bucket>();
let bindings = 0;

/** The bucket behind a Worker's R2 binding, such as `env.BUCKET`. */
export function r2Bucket(binding: R2Binding): Bucket {
  const bucket = buckets.get(binding) ?? intercept(overBinding(binding), guard);
  buckets.set(binding, bucket);
  return bucket;
}

function overBinding(binding: R2Binding): Bucket {
  return {
    identity: `r2:${++bindings}/`,
    throttlesKeys: true,
    async get(key, range) {
      try {
        const object = await binding.get(key, { range });
        return object && (await storedOf(object as R2Body, range));
      } catch (error) {
        if (codeOf(error) === INVALID_RANGE) return refuseRange(await this.head(key));
        throw error;
      }
    },
    async getIfChanged(key, etag) {
      const object = await binding.get(key, { onlyIf: { etagDoesNotMatch: literal(etag) } });
      if (!object) return null;
      return object.etag === etag ? "unchanged" : storedOf(object as R2Body);
    },
    async head(key) {
      const object = await binding.head(key);
      return object && headOf(object);
    },
    async put(key, body, mode, attributes) {
      const options = { ...optionsOf(attributes), onlyIf: conditionOf(mode) };
      const object = await sendingToR2(body, (payload) => binding.put(key, payload, options));
      return object && { etag: object.etag };
    },
    delete: (keys) => allDeleted(batchesOf(keys).map((batch) => binding.delete(batch).catch(translate))),
    list: (request) =>
      pageOf(request, async (query) => {
        const page = await binding.list(query);
        const cursor = page.truncated ? page.cursor : undefined;
        return { objects: page.objects.map(infoOf), prefixes: page.delimitedPrefixes, cursor };
      }),
    startUpload: async (key, attributes) => (await binding.createMultipartUpload(key, optionsOf(attributes))).uploadId,
    async putPart(key, id, number, body) {
      const upload = binding.resumeMultipartUpload(key, id);
      const { etag } = await sendingToR2(body, (payload) => upload.uploadPart(number, payload));
      return { number, etag };
    },
    async completeUpload(key, id, parts) {
      const named = inOrder(parts).map(({ number, etag }) => ({ partNumber: number, etag }));
      return { etag: (await binding.resumeMultipartUpload(key, id).complete(named)).etag };
    },
    async abortUpload(key, id) {
      try {
        await binding.resumeMultipartUpload(key, id).abort();
      } catch (error) {
        if (codeOf(error) !== NO_SUCH_UPLOAD) throw error;
      }
    },
  };
}
