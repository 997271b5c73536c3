import { DeleteObjectCommand, DeleteObjectsCommand, type S3Client } from "@aws-sdk/client-s3";
import { md5 } from "@noble/hashes/legacy.js";
import { toBytes } from "../../contract/bytes.ts";
import { BucketFault } from "../bucket.ts";
import { allDeleted, batchesOf, locked } from "../rules.ts";
import { isLock, translate } from "./errors.ts";

/** XML cannot carry control characters, and some parsers trim white space. */
const UNFIT_FOR_XML = /\p{Cc}|[\ufffe\uffff]|^\s|\s$/u;

async function deleteBatch(client: S3Client, Bucket: string, keys: string[]): Promise<void> {
  const command = new DeleteObjectsCommand({ Bucket, Delete: { Objects: keys.map((Key) => ({ Key })), Quiet: true } });
  // The SDK no longer sends Content-MD5, which older MinIO insists on.
  command.middlewareStack.add(
    (next) => (args) => {
      const { headers, body } = args.request as { headers: Record<string, string>; body: string };
      headers["content-md5"] = btoa(String.fromCharCode(...md5(toBytes(body))));
      return next(args);
    },
    { step: "build" },
  );
  // Options keep the client from using its cached middleware, which would lack the step above.
  const { Errors = [] } = await client.send(command, {});
  // Keys that failed are reported inside a 200.
  const failed = Errors.filter(({ Code }) => Code !== "NoSuchKey");
  if (failed.length === 0) return;
  const code = failed[0]?.Code;
  if (isLock(code ?? "")) throw locked(failed[0]);
  const message = `The S3 endpoint did not delete ${failed.length} of ${keys.length} objects: ${code}.`;
  throw new BucketFault(code === "AccessDenied" ? "refused" : "unsure", message);
}

export async function deleteKeys(client: S3Client, Bucket: string, keys: readonly string[]): Promise<void> {
  const requests: Promise<unknown>[] = [
    ...keys
      .filter((key) => UNFIT_FOR_XML.test(key))
      .map((Key) => client.send(new DeleteObjectCommand({ Bucket, Key }))),
    ...batchesOf(keys.filter((key) => !UNFIT_FOR_XML.test(key))).map((batch) => deleteBatch(client, Bucket, batch)),
  ];
  await allDeleted(requests.map((request) => request.catch(translate)));
}
