import { systemClock } from "../../wire/clock.ts";
import type { Payload } from "../body.ts";
import { IN_WORKERD } from "../body.ts";
import { BucketFault } from "../bucket.ts";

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

const READ_MS = 5_000;
const WRITE_MS = 10_000;
/** A POST deletes a thousand keys, or joins gigabytes of parts. A copy moves as many. */
const POST_MS = 120_000;
const MINIO_CLOSE_MS = 3;
const SLOWEST_BYTES_PER_MS = 32;

/** An answer this short is read at once: under the time-out, and freeing its connection whatever the caller does. */
const GATHER_BYTES = 256 * 1024;

/** How long moving this many bytes may take. */
export const allowanceFor = (bytes: number): number => WRITE_MS + Math.ceil(bytes / SLOWEST_BYTES_PER_MS);

function timeoutOf({ method, headers }: Signed): number {
  if (method === "GET" || method === "HEAD") return READ_MS;
  return method === "POST" || headers["x-amz-copy-source"]
    ? POST_MS
    : allowanceFor(Number(headers["content-length"] ?? 0));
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
    ? response.body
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
    const timeout = timeoutOf(request);
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), timeout);
    try {
      return { response: await exchange(url, request, late.signal) };
    } catch (error) {
      const problem = late.signal.aborted
        ? `did not answer within ${Math.round(timeout / 1000)} s`
        : "cannot be reached";
      throw new BucketFault("unsure", `The S3 endpoint ${problem}.`, error);
    } finally {
      clearTimeout(timer);
    }
  },
};
