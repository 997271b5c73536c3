import {
  AbortMultipartUploadCommand,
  CompleteMultipartUploadCommand,
  CreateMultipartUploadCommand,
  GetObjectCommand,
  HeadObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  type S3Client,
  UploadPartCommand,
} from "@aws-sdk/client-s3";
import { toBytes } from "../../contract/bytes.ts";
import { HaversackError } from "../../contract/errors.ts";
import type { ByteRange } from "../../contract/files.ts";
import { rangeHeader } from "../../wire/headers.ts";
import { sending, sizeOf } from "../body.ts";
import type { Attributes, Bucket, StoredObject, WriteMode } from "../bucket.ts";
import { pageOf } from "../listing.ts";
import { inOrder, refuseRange } from "../rules.ts";
import { intercept } from "../wrappers/intercept.ts";
import { withPrefix } from "../wrappers/prefix.ts";
import { clientFor, isR2, parseEndpoint, type S3Connection } from "./client.ts";
import { deleteKeys } from "./delete.ts";
import { codeOf, statusOf, translate } from "./errors.ts";
import { etagOf, headOf, providerPageOf, required, storedOf } from "./objects.ts";

/** What the longest ids and path leave of a key's 1,024 bytes, with some to spare. */
const MAX_PREFIX_BYTES = 128;

/** Which bucket to use, and how to reach it. */
export interface S3Options extends S3Connection {
  bucket: string;
  /** A folder of the bucket to keep everything in, such as `haversack/`. */
  prefix?: string;
}

/**
 * A bucket on Amazon S3 or a store that speaks its protocol, on Node or in a Worker. Cheap to call per request.
 *
 * @example
 * const store = createStore({ bucket: s3Bucket({ bucket: "agents", region: "eu-west-1" }) });
 */
export function s3Bucket({ bucket: name, endpoint: address, region, credentials, prefix = "" }: S3Options): Bucket {
  if (!name || name.includes("/")) {
    throw new HaversackError("misconfigured", "The S3 bucket must be a bare name, with no s3:// and no folder.");
  }
  const endpoint = address ? parseEndpoint(address) : undefined;
  const client = clientFor({ endpoint, region: region || undefined, credentials });
  const about = { identity: `s3:${endpoint ?? "aws"} ${name}/`, throttlesKeys: isR2(endpoint) };
  const bucket = intercept({ ...about, ...callsOn(client, name) }, (_, send) => send().catch(translate));
  return prefix ? withPrefix(bucket, parsePrefix(prefix)) : bucket;
}

function parsePrefix(prefix: string): string {
  const folder = `/${prefix}/`.replace(/\/+/g, "/").slice(1);
  if (toBytes(folder).length <= MAX_PREFIX_BYTES) return folder;
  throw new HaversackError("misconfigured", `The S3 prefix may have at most ${MAX_PREFIX_BYTES} bytes.`);
}

/** Escaped so that it is always one ETag: never a list, and never `*`. */
const quoted = (etag: string): string => `"${encodeURIComponent(etag).replace(/\*|^$/g, "?")}"`;

function conditionOf(mode: WriteMode): { IfNoneMatch?: string; IfMatch?: string } {
  if (mode.kind === "overwrite") return {};
  return mode.kind === "create" ? { IfNoneMatch: "*" } : { IfMatch: quoted(mode.etag) };
}

const fieldsOf = ({ contentType, metadata }: Attributes = {}): object => ({
  ContentType: contentType,
  Metadata: metadata,
});

/** 409 is a competing write, and `NoSuchKey` an `If-Match` on a missing key. */
const isLost = (error: unknown): boolean =>
  statusOf(error) === 412 || statusOf(error) === 409 || codeOf(error) === "NoSuchKey";

function callsOn(client: S3Client, Bucket: string): Omit<Bucket, "identity" | "throttlesKeys"> {
  async function read(Key: string, range?: ByteRange, IfNoneMatch?: string): Promise<StoredObject | null> {
    // `fetch` would unpack an object that another tool stored with a Content-Encoding.
    const input = { Bucket, Key, Range: range && rangeHeader(range), IfNoneMatch, ResponseContentEncoding: "identity" };
    try {
      return await storedOf(Key, await client.send(new GetObjectCommand(input)), range);
    } catch (error) {
      if (codeOf(error) === "NoSuchKey") return null;
      throw error;
    }
  }

  return {
    get(key, range) {
      return read(key, range).catch(async (error) =>
        statusOf(error) === 416 ? refuseRange(await this.head(key)) : Promise.reject(error),
      );
    },
    getIfChanged: (key, etag) =>
      read(key, undefined, quoted(etag)).catch((error) =>
        statusOf(error) === 304 ? "unchanged" : Promise.reject(error),
      ),
    async head(Key) {
      try {
        return headOf(Key, await client.send(new HeadObjectCommand({ Bucket, Key })));
      } catch (error) {
        if (statusOf(error) === 404) return null;
        throw error;
      }
    },
    async put(Key, body, mode, attributes) {
      const input = { Bucket, Key, ContentLength: sizeOf(body), ...fieldsOf(attributes), ...conditionOf(mode) };
      try {
        return { etag: etagOf(await sending(body, (Body) => client.send(new PutObjectCommand({ ...input, Body })))) };
      } catch (error) {
        if (mode.kind !== "overwrite" && isLost(error)) return null;
        throw error;
      }
    },
    delete: (keys) => deleteKeys(client, Bucket, keys),
    list: (request) =>
      pageOf(request, async ({ prefix, delimiter, startAfter, cursor, limit }) => {
        const where = { Prefix: prefix, Delimiter: delimiter, StartAfter: startAfter, ContinuationToken: cursor };
        const command = new ListObjectsV2Command({ Bucket, ...where, MaxKeys: limit, EncodingType: "url" });
        return providerPageOf(await client.send(command));
      }),
    async startUpload(Key, attributes) {
      const { UploadId } = await client.send(
        new CreateMultipartUploadCommand({ Bucket, Key, ...fieldsOf(attributes) }),
      );
      return required(UploadId, "upload id");
    },
    async putPart(Key, UploadId, number, body) {
      const input = { Bucket, Key, UploadId, PartNumber: number, ContentLength: sizeOf(body) };
      const answer = await sending(body, (Body) => client.send(new UploadPartCommand({ ...input, Body })));
      return { number, etag: etagOf(answer) };
    },
    async completeUpload(Key, UploadId, parts) {
      const Parts = inOrder(parts).map(({ number, etag }) => ({ PartNumber: number, ETag: `"${etag}"` }));
      const command = new CompleteMultipartUploadCommand({ Bucket, Key, UploadId, MultipartUpload: { Parts } });
      return { etag: etagOf(await client.send(command)) };
    },
    async abortUpload(Key, UploadId) {
      try {
        await client.send(new AbortMultipartUploadCommand({ Bucket, Key, UploadId }));
      } catch (error) {
        if (codeOf(error) !== "NoSuchUpload") throw error;
      }
    },
  };
}
