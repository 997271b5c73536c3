import {
  AbortMultipartUploadCommand,
  CompleteMultipartUploadCommand,
  CopyObjectCommand,
  CreateMultipartUploadCommand,
  DeleteObjectCommand,
  GetObjectCommand,
  HeadObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  type S3Client,
  UploadPartCommand,
} from "@aws-sdk/client-s3";
import type { ByteRange } from "../../contract/files.ts";
import { rangeHeader } from "../../wire/headers.ts";
import { sending, sizeOf } from "../body.ts";
import { type Attributes, type Bucket, OVERWRITE, type Part, type StoredObject, type WriteMode } from "../bucket.ts";
import { pageOf } from "../listing.ts";
import { inOrder, refuseRange } from "../rules.ts";
import { conditionOf, nullIfLost, quoted } from "./conditions.ts";
import { deleteKeys } from "./delete.ts";
import { codeOf, statusOf } from "./errors.ts";
import { etagOf, headOf, providerPageOf, required, storedOf } from "./objects.ts";

const fieldsOf = ({ contentType, metadata }: Attributes = {}): object => ({
  ContentType: contentType,
  Metadata: metadata,
});

export function callsOn(client: S3Client, Bucket: string): Omit<Bucket, "identity" | "throttlesKeys"> {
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

  async function complete(
    Key: string,
    UploadId: string,
    parts: readonly Part[],
    mode: WriteMode,
  ): Promise<{ etag: string }> {
    const Parts = inOrder(parts).map(({ number, etag }) => ({ PartNumber: number, ETag: `"${etag}"` }));
    const input = { Bucket, Key, UploadId, MultipartUpload: { Parts }, ...conditionOf(mode) };
    return { etag: etagOf(await client.send(new CompleteMultipartUploadCommand(input))) };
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
        if (mode.kind !== "overwrite") return nullIfLost(error);
        throw error;
      }
    },
    delete: (keys) => deleteKeys(client, Bucket, keys),
    async deleteIf(Key, etag) {
      const command = new DeleteObjectCommand({ Bucket, Key, IfMatch: quoted(etag) });
      return (await client.send(command).catch(nullIfLost)) !== null;
    },
    async copy(from, Key, mode, { sourceEtag, attributes } = {}) {
      const command = new CopyObjectCommand({
        Bucket,
        Key,
        CopySource: `${Bucket}/${from}`.split("/").map(encodeURIComponent).join("/"),
        CopySourceIfMatch: sourceEtag === undefined ? undefined : quoted(sourceEtag),
        ...conditionOf(mode),
        ...(attributes && { MetadataDirective: "REPLACE", ...fieldsOf(attributes) }),
      });
      const answer = await client.send(command).catch(nullIfLost);
      return answer && { etag: etagOf(answer.CopyObjectResult ?? {}) };
    },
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
    completeUpload: (key, upload, parts) => complete(key, upload, parts, OVERWRITE),
    completeUploadIf: (key, upload, parts, mode) => complete(key, upload, parts, mode).catch(nullIfLost),
    async abortUpload(Key, UploadId) {
      try {
        await client.send(new AbortMultipartUploadCommand({ Bucket, Key, UploadId }));
      } catch (error) {
        if (codeOf(error) !== "NoSuchUpload") throw error;
      }
    },
  };
}
