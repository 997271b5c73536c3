import type { Bytes } from "../contract/bytes.ts";
import { HaversackError } from "../contract/errors.ts";
import type { ByteRange } from "../contract/files.ts";

/** What a listing says of an object. */
export interface ObjectInfo {
  key: string;
  size: number;
  /** Unquoted. It may follow the content, so a body that is compared and swapped must never repeat. */
  etag: string;
  /** Milliseconds since the epoch, by the store's clock. */
  modifiedAt: number;
}

/** What is stored with an object beside its bytes. */
export interface Attributes {
  contentType?: string;
  /** Lower-case ASCII names and ASCII values. */
  metadata?: Readonly<Record<string, string>>;
}

/** All that is known of an object without reading its bytes. */
export interface ObjectHead extends ObjectInfo, Attributes {
  /** The store keeps earlier versions of it, if it says so. */
  versioned?: true;
  /** A rule of the store will delete it, if it says so. */
  expires?: true;
}

/** Use exactly one of `stream()` and `bytes()`, once; cancel the stream to drop the body. */
export interface StoredObject extends ObjectHead {
  /** The part served, when a range was asked for. `size` stays the whole object's. */
  range?: { offset: number; length: number };
  stream(): ReadableStream<Uint8Array>;
  bytes(): Promise<Bytes>;
}

/** The bytes to store. A stream states its size, and a write stores nothing of one that turns out otherwise. */
export type Body = Uint8Array | { stream: ReadableStream<Uint8Array>; size: number };

/** Stated on every write, so that an unconditional one cannot happen by omission. */
export type WriteMode = { kind: "overwrite" } | { kind: "create" } | { kind: "update"; etag: string };

export const OVERWRITE: WriteMode = { kind: "overwrite" };
export const CREATE: WriteMode = { kind: "create" };

/** Replaces exactly what was seen at a key: the object with this ETag, or nothing. */
export const replacing = (etag: string | undefined): WriteMode =>
  etag === undefined ? CREATE : { kind: "update", etag };

/** Asks for one page of the keys that start with `prefix`. */
export interface ListRequest {
  prefix: string;
  /** Group keys by the next `/` after the prefix. */
  shallow?: boolean;
  /** A key or a listed prefix. Neither it nor, for a prefix in a shallow list, anything below it comes back. */
  after?: string;
  /** At most 1,000, the default. */
  limit?: number;
}

/** In UTF-8 byte order. A page may be short, but `next`, the `after` of the next page, is set whenever more may follow. */
export interface ListPage {
  objects: ObjectInfo[];
  prefixes: string[];
  next?: string;
}

/** The receipt for one part of an upload. */
export interface Part {
  number: number;
  etag: string;
}

/** What a copy may state beside its mode. */
export interface CopyOptions {
  /** Copy only if the source has this ETag. */
  sourceEtag?: string;
  /** These take the place of all the source's attributes. */
  attributes?: Attributes;
}

/** What the probe has seen a store do, beyond the conditional PUT. A store may accept a condition and ignore it. */
export interface Abilities {
  /** A PUT on the condition of an ETag fails when the key is missing. Older MinIO creates the key. */
  updateNeedsKey: boolean;
  /** `deleteIf` keeps to its condition. */
  conditionalDelete: boolean;
  /** `copy` works, and keeps or replaces the attributes as asked. */
  copy: boolean;
  /** `copy` keeps to `sourceEtag`. */
  copyIfSource: boolean;
  /** `copy` keeps to its mode, as far as a PUT does. */
  copyIfTarget: boolean;
  /** `completeUploadIf` keeps to its mode, as far as a PUT does. */
  conditionalCompletion: boolean;
}

/**
 * A flat, strongly consistent object store. Failures of the store are thrown as `BucketFault`. An optional call is used
 * only where the probe has seen it work.
 */
export interface Bucket {
  /** Names the store and the full prefix. It keys every cache and queue. */
  readonly identity: string;
  /** The store allows about one write a second to a key, as R2 does. */
  readonly throttlesKeys: boolean;
  /** Null when missing. A range that starts at or past the end throws `range_not_satisfiable`, with `size`. */
  get(key: string, range?: ByteRange): Promise<StoredObject | null>;
  /** As `get`, but "unchanged", with no body sent, while the object still has this ETag. */
  getIfChanged(key: string, etag: string): Promise<StoredObject | null | "unchanged">;
  /** An object's facts without its body. Null when missing. */
  head(key: string): Promise<ObjectHead | null>;
  /** Null when the mode's condition did not hold, or the store saw a competing write: nothing was stored. */
  put(key: string, body: Body, mode: WriteMode, attributes?: Attributes): Promise<{ etag: string } | null>;
  /** Any number of keys; missing ones are fine. With `once`, a DELETE that may still land is not sent again. */
  delete(keys: readonly string[], options?: { once?: boolean }): Promise<void>;
  /** One page of keys, in the order of their UTF-8 bytes. */
  list(request: ListRequest): Promise<ListPage>;
  /** Returns the upload's id. Parts count from 1, and all but the last have one size of 5 MiB or more. */
  startUpload(key: string, attributes?: Attributes): Promise<string>;
  /** Throws `not_found` when the upload is unknown, as `completeUpload` does. */
  putPart(key: string, upload: string, number: number, body: Body): Promise<Part>;
  /** Always unconditional: R2's binding cannot make it otherwise. */
  completeUpload(key: string, upload: string, parts: readonly Part[]): Promise<{ etag: string }>;
  /** Gives an upload up, and drops its parts. */
  abortUpload(key: string, upload: string): Promise<void>;
  /** Deletes the object if it has this ETag. False when another is there; a missing key may give either answer. */
  deleteIf?(key: string, etag: string): Promise<boolean>;
  /** Copies inside the store, to another key. Null when the source is missing or a condition did not hold. */
  copy?(from: string, to: string, mode: WriteMode, options?: CopyOptions): Promise<{ etag: string } | null>;
  /** Null when the mode's condition did not hold. The upload is then still to be aborted. */
  completeUploadIf?(
    key: string,
    upload: string,
    parts: readonly Part[],
    mode: WriteMode,
  ): Promise<{ etag: string } | null>;
  /** What the probe saw. Haversack adds this itself; a backend leaves it out. */
  abilities?(): Promise<Abilities>;
}

/**
 * What became of a failed call. `throttled` and `refused` (credentials, permissions, a missing bucket) had no effect;
 * after `unsure` a write may have landed, or still may.
 */
export type FaultKind = "throttled" | "refused" | "unsure";

/**
 * A failure of the store itself. Its `kind` tells a writer whether the write may have landed.
 *
 * @example
 * if (response.status === 429) throw new BucketFault("throttled", "The store is busy.");
 */
export class BucketFault extends HaversackError<"unavailable"> {
  readonly kind: FaultKind;

  /** A `lasting` fault tells the caller not to try again. */
  constructor(kind: FaultKind, message: string, cause?: unknown, lasting = kind === "refused") {
    super("unavailable", message, lasting ? { repeatable: false } : {}, { cause });
    this.kind = kind;
  }
}

/** How one conditional PUT ended. `lost` and `throttled` did not land; `unsure` may have, or still may. */
export type Attempt =
  { outcome: "won"; etag: string } | { outcome: "lost" } | { outcome: "throttled" | "unsure"; fault: BucketFault };

/** Turns the endings that a compare-and-swap loop goes on from into values. Anything else still throws. */
export async function attempt(put: Promise<{ etag: string } | null>): Promise<Attempt> {
  try {
    const stored = await put;
    return stored ? { outcome: "won", etag: stored.etag } : { outcome: "lost" };
  } catch (fault) {
    if (fault instanceof BucketFault && fault.kind !== "refused") return { outcome: fault.kind, fault };
    throw fault;
  }
}
