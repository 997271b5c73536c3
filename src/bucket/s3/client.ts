import { S3Client } from "@aws-sdk/client-s3";
import { LRUCache } from "lru-cache";
import { HaversackError } from "../../contract/errors.ts";
import { transport } from "./transport.ts";

export interface S3Connection {
  /** Such as `http://127.0.0.1:9000`. Leave it out for Amazon S3. */
  endpoint?: string;
  region?: string;
  /** On Node, leave them out to use the SDK's own sources: the environment, a profile or the machine's role. */
  credentials?: { accessKeyId: string; secretAccessKey: string; sessionToken?: string };
}

/** An endpoint in one spelling, with no `/` at its end. */
export function parseEndpoint(endpoint: string): string {
  const url = URL.canParse(endpoint) ? new URL(endpoint) : undefined;
  if (url && /^https?:$/.test(url.protocol)) return url.origin + url.pathname.replace(/\/$/, "");
  throw new HaversackError("misconfigured", "The S3 endpoint must be a URL that starts with https:// or http://.");
}

export const isR2 = (endpoint = ""): boolean => /^https:\/\/[^/]+\.r2\.cloudflarestorage\.com(\/|$)/.test(endpoint);

function createClient({ endpoint, region, credentials }: S3Connection): S3Client {
  return new S3Client({
    endpoint,
    region: region ?? (endpoint && (isR2(endpoint) ? "auto" : "us-east-1")),
    // The SDK writes on the object that it is given.
    credentials: credentials && { ...credentials },
    forcePathStyle: endpoint !== undefined,
    // An endpoint from the SDK's own settings would not be part of the bucket's identity, nor be probed afresh.
    ignoreConfiguredEndpointUrls: true,
    // The SDK's retry turns a conditional write whose answer was lost into a 412.
    maxAttempts: 1,
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    expectContinueHeader: false,
    cacheMiddleware: true,
    requestHandler: transport,
    // With no logger, the SDK warns on the console whenever a streamed write fails.
    logger: { debug() {}, info() {}, warn() {}, error() {} },
  });
}

const clients = new LRUCache<string, S3Client>({ max: 64 });

/** A client costs far more to set up than to use, so requests with the same settings share one. */
export function clientFor(connection: S3Connection): S3Client {
  const key = JSON.stringify(connection);
  const client = clients.get(key) ?? createClient(connection);
  clients.set(key, client);
  return client;
}
