import { systemClock } from "../../wire/clock.ts";
import { keepWithBody } from "../../wire/streams.ts";
import type { Payload } from "../body.ts";
import { IN_WORKERD } from "../body.ts";
import { BucketFault } from "../bucket.ts";
import { allowanceFor, BULK_MS, READ_MS, withinTime } from "../time-limit.ts";

/** A request as the SDK has signed it. */
interface Signed {
  method: string;
  protocol: string;
  hostname: string;
  port?: number;
  path: string;
  query?: Record<string, string | string[] | null>;
  headers: Record<string, string>;
  body?: Payload | string;
}

interface Answer {
  statusCode: number;
  headers: Record<string, string>;
  body: Payload | Blob;
}

const MINIO_CLOSE_MS = 3;

/** An answer this short is read at once: under the time-out, and freeing its connection whatever the caller does. */
const GATHER_BYTES = 256 * 1024;

function timeoutOf({ method, headers, body }: Signed): number {
  if (method === "GET" || method === "HEAD") return READ_MS;
  if (method === "POST" || headers["x-amz-copy-source"]) return BULK_MS;
  return allowanceFor(Number(headers["content-length"] ?? 0), body instanceof ReadableStream);
}

function urlOf({ protocol, hostname, port, path, query = {} }: Signed): string {
  // `fetch` would resolve these, and so name another key.
  if (/\/\.\.?(\/|$)/.test(path)) throw new BucketFault("refused", "No URL can name a key with a . or .. segment.");
  const pairs = Object.entries(query).map(([name, value]) => `${name}=${encodeURIComponent(String(value ?? ""))}`);
  return `${protocol}//${hostname}${port ? `:${port}` : ""}${path}${pairs.length > 0 ? "?" : ""}${pairs.join("&")}`;
}

async function bodyOf(response: Response, { query }: Signed): Promise<Answer["body"]> {
  // MinIO closes the connection just after a 412, unannounced. Until the answer is read, no other request can take it.
  if (response.status === 412 && response.headers.get("server") === "MinIO") await systemClock.sleep(MINIO_CLOSE_MS);
  if (!response.ok || query?.["x-id"] !== "GetObject") return new Uint8Array(await response.arrayBuffer());
  return Number(response.headers.get("content-length")) > GATHER_BYTES && response.body
    ? (keepWithBody(response).body as ReadableStream<Uint8Array>)
    : response.blob();
}

async function exchange(url: string, request: Signed, signal: AbortSignal): Promise<Answer> {
  const { method, body } = request;
  // Compression on the way would drop the length and weaken the ETag.
  const headers = { ...request.headers, "accept-encoding": "identity" };
  // Node keeps a copy of a streamed body unless it is told that no redirect can need one.
  const streaming = body instanceof ReadableStream &&
    !IN_WORKERD && { duplex: "half", redirect: "error", window: null };
  const init = { method, headers, body, signal, cache: "no-store", redirect: "manual", ...streaming };
  const response = await fetch(url, init as RequestInit);
  const answered = Object.fromEntries(response.headers);
  return { statusCode: response.status, headers: answered, body: await bodyOf(response, request) };
}

/**
 * Sends the SDK's requests with `fetch`, on Node too: it takes web streams and keeps connections alive. The SDK's own
 * Node handler reuses the connection that MinIO resets after a 412, and so fails the next request every time.
 */
export const transport = {
  async handle(request: Signed): Promise<{ response: Answer }> {
    const url = urlOf(request);
    const send = (signal: AbortSignal): Promise<Answer> =>
      exchange(url, request, signal).catch((error) => {
        throw new BucketFault("unsure", "The S3 endpoint cannot be reached.", error);
      });
    return { response: await withinTime("The S3 endpoint", timeoutOf(request), send) };
  },
};
