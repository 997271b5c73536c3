import { HaversackError, messageOf } from "../../contract/errors.ts";
import type { ByteRange } from "../../contract/files.ts";
import type { Payload } from "../body.ts";
import { bytesOfBody, IN_WORKERD, sending } from "../body.ts";
import {
  type Attributes,
  type Body,
  type Bucket,
  BucketFault,
  type ObjectHead,
  type ObjectInfo,
  type StoredObject,
  type WriteMode,
} from "../bucket.ts";
import { pageOf } from "../listing.ts";
import { batchesOf, inOrder, invalidParts, rangeServed, refuseRange, unknownUpload } from "../rules.ts";
import { intercept } from "../wrappers/intercept.ts";
import type { R2Binding, R2Body, R2Head } from "./binding.ts";

export type { R2Binding };

const NO_SUCH_UPLOAD = 10024;
const INVALID_RANGE = 10039;
const TOO_MANY_REQUESTS = 10058;
/** A part that is too small, unknown, or not the size of the others. */
const BAD_PARTS = [10011, 10025, 10048];
/** No authorisation, no access, no such bucket, too much metadata, a bad key, no subscription. */
const REFUSALS = [10002, 10003, 10006, 10012, 10020, 10042];

/** The binding throws plain errors whose message ends in R2's code. */
const codeOf = (error: unknown): number => Number(/\((\d+)\)$/.exec(messageOf(error))?.[1]);

function translate(error: unknown): never {
  if (error instanceof HaversackError) throw error;
  const code = codeOf(error);
  if (code === NO_SUCH_UPLOAD) throw unknownUpload();
  if (BAD_PARTS.includes(code)) throw invalidParts();
  const kind = code === TOO_MANY_REQUESTS ? "throttled" : REFUSALS.includes(code) ? "refused" : "unsure";
  throw new BucketFault(kind, `The R2 bucket failed: ${messageOf(error)}`, error);
}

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
    bytes: async () => new Uint8Array(await object.arrayBuffer()),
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

// A binding does not say which bucket it is, but it is the same object in every request of an isolate.
const buckets = new WeakMap<R2Binding, Bucket>();
let bindings = 0;

/** The bucket behind a Worker's R2 binding, such as `env.BUCKET`. */
export function r2Bucket(binding: R2Binding): Bucket {
  const bucket = buckets.get(binding) ?? intercept(overBinding(binding), (_, send) => send().catch(translate));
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
    async delete(keys) {
      await Promise.all(batchesOf(keys).map((batch) => binding.delete(batch)));
    },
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
