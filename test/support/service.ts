import { createApp } from "../../functions/app.ts";
import type { AppOptions, LogLine } from "../../functions/options.ts";
import { signToken, type TokenOptions } from "../../src/auth/index.ts";
import type { Bucket } from "../../src/bucket/bucket.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { type ClientOptions, createClient } from "../../src/client/index.ts";
import { SECRET } from "./worker.ts";

export const ORIGIN = "http://haversack.test";

/** A token of user "ann" in tenant "acme", unless `options` say otherwise. */
export const tokenFor = (options: Partial<TokenOptions> = {}) =>
  signToken({ secret: SECRET, tenant: "acme", user: "ann", ...options });

interface Asking extends RequestInit {
  /** Null for none. */
  token?: string | null;
  json?: unknown;
  headers?: Record<string, string>;
}

/** The app in this process, with ways to call it that need no socket. */
export function service(options: Partial<AppOptions> & { store?: Bucket } = {}) {
  const { store: bucket = memoryBucket(), ...rest } = options;
  const logs: LogLine[] = [];
  const app = createApp({ bucket, secret: SECRET, log: (line) => logs.push(line), ...rest });
  const fetch = async (url: string, init?: RequestInit) => app.request(new URL(url, ORIGIN), init);

  async function ask(method: string, path: string, { token, json, ...init }: Asking = {}) {
    const headers = new Headers(init.headers);
    if (token !== null) headers.set("Authorization", `Bearer ${token ?? (await tokenFor())}`);
    if (json !== undefined) headers.set("Content-Type", "application/json");
    const body = json === undefined ? init.body : JSON.stringify(json);
    return fetch(path, { ...init, method, headers, body, duplex: "half" } as RequestInit);
  }

  const client = (token: Partial<TokenOptions> = {}, more: Partial<ClientOptions> = {}) =>
    createClient({ url: ORIGIN, token: () => tokenFor(token), fetch, ...more });

  return { app, bucket, logs, fetch, ask, client };
}

/** A response's status and problem code, as `"404 not_found"`. */
export async function verdict(answer: Response | Promise<Response>): Promise<string> {
  const response = await answer;
  if (response.status < 400) return String(response.status);
  return `${response.status} ${(await response.json()).code}`;
}

/** Every object below a prefix, with its ETag. */
export async function snapshot(bucket: Bucket, prefix = "tenants/") {
  return Object.fromEntries((await bucket.list({ prefix })).objects.map(({ key, etag }) => [key, etag]));
}
