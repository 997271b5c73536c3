import type { GetObjectCommandOutput, HeadObjectCommandOutput, ListObjectsV2CommandOutput } from "@aws-sdk/client-s3";
import type { Bytes } from "../../contract/bytes.ts";
import type { ByteRange } from "../../contract/files.ts";
import { BucketFault, type ObjectHead, type StoredObject } from "../bucket.ts";
import type { ProviderPage } from "../listing.ts";
import { rangeServed } from "../rules.ts";
import { allowanceFor } from "../time-limit.ts";

// S3's answers, in the terms of the Bucket interface.

/** An answer that lacks what S3 always sends came from something else, such as a proxy's page; it is never read as empty. */
export function required<T>(value: T | undefined, name: string): T {
  if (value === undefined) throw new BucketFault("unsure", `The S3 endpoint's answer has no ${name}.`);
  return value;
}

export const etagOf = ({ ETag }: { ETag?: string }): string => required(ETag, "ETag").replace(/^W\/|"/g, "");

export function headOf(key: string, answer: HeadObjectCommandOutput): ObjectHead {
  return {
    key,
    size: Number(answer.ContentRange?.split("/")[1] ?? required(answer.ContentLength, "length")),
    etag: etagOf(answer),
    modifiedAt: required(answer.LastModified, "date").getTime(),
    contentType: answer.ContentType,
    metadata: answer.Metadata ?? {},
    ...(answer.VersionId && answer.VersionId !== "null" && { versioned: true }),
    ...(answer.Expiration && { expires: true }),
  };
}

async function gather(body: Blob | ReadableStream<Uint8Array>, size: number): Promise<Bytes> {
  if (body instanceof Blob) return new Uint8Array(await body.arrayBuffer());
  const timed = body.pipeThrough(new TransformStream(), { signal: AbortSignal.timeout(allowanceFor(size)) });
  return new Uint8Array(await new Response(timed).arrayBuffer());
}

export async function storedOf(key: string, answer: GetObjectCommandOutput, wanted?: ByteRange): Promise<StoredObject> {
  const head = headOf(key, answer);
  const body = answer.Body as Blob | ReadableStream<Uint8Array>;
  const stream = (): ReadableStream<Uint8Array> => (body instanceof Blob ? body.stream() : body);
  const range = await rangeServed(wanted, head.size, stream);
  const size = range?.length ?? head.size;
  if (answer.ContentLength !== size) {
    await stream().cancel();
    throw new BucketFault("refused", "The S3 endpoint does not honour byte ranges.");
  }
  return { ...head, range, stream, bytes: () => gather(body, size) };
}

export function providerPageOf(answer: ListObjectsV2CommandOutput): ProviderPage {
  const decode = (name = ""): string =>
    answer.EncodingType === "url" ? decodeURIComponent(name.replaceAll("+", " ")) : name;
  return {
    objects: (answer.Contents ?? []).map((object) => ({
      key: decode(object.Key),
      size: required(object.Size, "size"),
      etag: etagOf(object),
      modifiedAt: required(object.LastModified, "date").getTime(),
    })),
    prefixes: (answer.CommonPrefixes ?? []).map(({ Prefix }) => decode(Prefix)),
    cursor: required(answer.IsTruncated, "listing") ? required(answer.NextContinuationToken, "cursor") : undefined,
  };
}
