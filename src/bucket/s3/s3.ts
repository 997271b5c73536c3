import { toBytes } from "../../contract/bytes.ts";
import { HaversackError } from "../../contract/errors.ts";
import type { Bucket } from "../bucket.ts";
import { intercept } from "../wrappers/intercept.ts";
import { withPrefix } from "../wrappers/prefix.ts";
import { callsOn } from "./calls.ts";
import { clientFor, isR2, parseEndpoint, type S3Connection } from "./client.ts";
import { translate } from "./errors.ts";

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
