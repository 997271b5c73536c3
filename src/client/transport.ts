import type { Progress, StepOptions } from "../contract/calls.ts";
import { HaversackError, hasCode, messageOf } from "../contract/errors.ts";
import { parseId } from "../contract/ids.ts";
import { inPlaceOf, type Limits, SENDING_LIMITS, type SendingLimits } from "../contract/limits.ts";
import { nonce, sleep } from "../wire/clock.ts";
import { headersFor, type WriteTerms } from "../wire/headers.ts";
import { inSteps } from "../wire/steps.ts";
import { keepWithBody } from "../wire/streams.ts";

/** Where a client finds the service, and how it signs in. */
export interface ClientOptions {
  /** Where the service runs, with the path that it is mounted under. */
  url: string;
  /** A function is asked before every request. Leave it out when the host signs users in by cookie. */
  token?: string | (() => string | Promise<string>);
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** The service's limits, where they are not the defaults. Imports and uploads are cut to fit them. */
  limits?: Partial<Limits>;
}

export interface Call {
  /** GET by default. */
  method?: "GET" | "HEAD" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** Below the transport's path, already encoded. */
  path?: string;
  query?: object;
  headers?: Record<string, string>;
  terms?: WriteTerms;
  json?: unknown;
  /** Never a stream, which could not be sent again. */
  body?: string | Uint8Array<ArrayBuffer> | Blob;
  /**
   * Why a write may be sent again when its answer is lost: it is harmless twice ("safe"), or it gets an idempotency
   * key ("keyed"). Otherwise a lost answer is `outcome_unknown`.
   */
  repeat?: "safe" | "keyed";
  signal?: AbortSignal;
}

export interface Transport {
  readonly limits: SendingLimits;
  /** The same service, at a longer path. */
  withPath(path: string): Transport;
  /** Sends the call, repeating it where that is safe, and throws the service's errors. `read` is part of an attempt. */
  send<T>(call: Call, read: (response: Response) => T | Promise<T>): Promise<T>;
  json<T>(call: Call): Promise<T>;
  /** Repeats a call with the `cursor` that it answers, as `options` say. A 204 ends it. */
  steps<T extends Progress = Progress>(call: Call, options?: StepOptions): Promise<T>;
}

const ATTEMPTS = 5;

/** An id as one segment of a URL's path. */
export const segment = (id: string, kind: string): string => `/${encodeURIComponent(parseId(id, kind))}`;

/** Waits before attempt `attempt + 1`: jittered, growing, and no less than `seconds`. */
export function pause(attempt: number, seconds = 0, signal?: AbortSignal): Promise<void> {
  return sleep(seconds * 1000 + Math.min(5000, 50 * 2 ** attempt) * (0.5 + Math.random() / 2), signal);
}

export function errorIn({ code, detail, title: _, status: __, ...fields }: Record<string, never>): HaversackError {
  return new HaversackError(code as never, detail as never, fields);
}

/** A gateway's failure says nothing of what the service did, so it is a plain error, like the network's. */
async function failureOf(response: Response): Promise<Error> {
  const text = await response.text();
  if (text && response.headers.get("Content-Type")?.includes("problem+json")) return errorIn(JSON.parse(text));
  const { status } = response;
  const message = `HTTP ${status} from something other than Haversack; check the URL.`;
  if (status >= 500) return new Error(`HTTP ${status}`);
  const codes = { 401: "unauthorized", 403: "forbidden", 413: "limit_exceeded", 429: "rate_limited" } as const;
  return new HaversackError(codes[status as 401] ?? "invalid_request", message);
}

/** Whether a refusal may be gone in a moment. The store's refusal of its credentials, for one, will not be. */
const mayPass = (error: HaversackError): boolean =>
  hasCode(error, "unavailable", "contended", "rate_limited") && error.fields.repeatable !== false;

/** Null in place of the service's answer that the thing asked for is not there. */
export function orNull<T>(call: Promise<T>): Promise<T | null> {
  return call.catch((error: unknown) => {
    if (hasCode(error, "not_found") && error.fields.missing) return null;
    throw error;
  });
}

function urlOf(base: string, { path = "", query = {} }: Call): string {
  const search = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value !== undefined)));
  return base + path + (search && `?${search}`);
}

export function createTransport(options: ClientOptions, base = options.url.replace(/\/+$/, "")): Transport {
  const { token, fetch: request = (url, init) => fetch(url, init) } = options;

  const send: Transport["send"] = async (call, read) => {
    const { method = "GET", json, signal } = call;
    const repeat = method === "GET" || method === "HEAD" ? "safe" : call.repeat;
    const body = json === undefined ? call.body : JSON.stringify(json);
    const terms = { ...call.terms };
    if (repeat === "keyed") terms.idempotencyKey ??= nonce() + nonce();
    // Chromium's cache cuts a range down to the size that the file had when it was last read.
    const cache = call.headers?.Range ? "no-store" : undefined;
    const started = Date.now();
    let lost: unknown;
    for (let attempt = 1; ; attempt++) {
      const bearer = typeof token === "function" ? await token() : token;
      const headers = new Headers({ ...headersFor(terms), ...call.headers });
      if (bearer) headers.set("Authorization", `Bearer ${bearer.trim()}`);
      if (json !== undefined) headers.set("Content-Type", "application/json");
      let wait = 0;
      try {
        const response = await request(urlOf(base, call), { method, headers, body, signal, cache });
        if (response.status < 400) return await read(keepWithBody(response));
        wait = Math.min(10, Number(response.headers.get("Retry-After")) || 0);
        throw await failureOf(response);
      } catch (error) {
        signal?.throwIfAborted();
        // An outcome that the service itself does not know, but that the key can settle, is as good as a lost answer.
        const answered = error instanceof HaversackError && !error.fields.repeatable;
        if (!answered) lost = error;
        const again = answered ? mayPass(error) : repeat;
        if (!again || attempt === ATTEMPTS) {
          // After a lost answer, a refusal to try tells nothing of the earlier attempt.
          const unsure = lost && repeat !== "safe" && (!answered || error.status > 428 || error.status === 401);
          if (hasCode(error, "outcome_unknown") || (answered && !unsure)) throw error;
          const message = `No answer from ${options.url}: ${messageOf(lost)}`;
          throw new HaversackError(unsure ? "outcome_unknown" : "unavailable", message, {}, { cause: error });
        }
      }
      await pause(attempt, wait, signal);
      if (lost && repeat === "keyed") terms.retryAge = (call.terms?.retryAge ?? 0) + Math.max(0, Date.now() - started);
    }
  };

  const json = <T>(call: Call): Promise<T> =>
    send(call, (response) => (response.status === 204 ? ({} as T) : response.json()));
  return {
    limits: inPlaceOf(SENDING_LIMITS, options.limits),
    withPath: (path) => createTransport(options, base + path),
    send,
    json,
    steps: (call, steps = {}) => inSteps(steps, (cursor) => json({ ...call, query: { ...call.query, cursor } })),
  };
}
