import { sizeOf } from "../body.ts";
import type { Bucket } from "../bucket.ts";
import { PAGE_KEYS } from "../rules.ts";
import { type Call, hasBody, intercept } from "./intercept.ts";

/** Requests as a provider bills them. A copy and the calls of a multipart upload are PUTs, and its abort a DELETE. */
export type RequestKind = "get" | "head" | "list" | "put" | "delete";

/** What some work cost in calls to the bucket. */
export interface Tally {
  requests: number;
  byKind: Record<RequestKind, number>;
  /** The longest chain of finished calls in which each began after the one before it had ended. */
  roundTrips: number;
  /** Objects' bodies only: no headers, and no listings. */
  bytesUp: number;
  bytesDown: number;
}

export interface Counted {
  bucket: Bucket;
  /** Live: it changes as calls are made. */
  tally: Tally;
  reset(): void;
}

const KIND_OF: Record<Call["method"], RequestKind> = {
  get: "get",
  getIfChanged: "get",
  head: "head",
  list: "list",
  put: "put",
  startUpload: "put",
  putPart: "put",
  completeUpload: "put",
  completeUploadIf: "put",
  copy: "put",
  delete: "delete",
  deleteIf: "delete",
  abortUpload: "delete",
};

const emptyTally = (): Tally => ({
  requests: 0,
  byKind: { get: 0, head: 0, list: 0, put: 0, delete: 0 },
  roundTrips: 0,
  bytesUp: 0,
  bytesDown: 0,
});

/** Counts what goes through a bucket. */
export function counted(bucket: Bucket): Counted {
  const tally = emptyTally();
  let resets = 0;

  async function count<T>(call: Call, send: () => Promise<T>): Promise<T> {
    const [depth, period] = [tally.roundTrips + 1, resets];
    const requests = Math.ceil(call.keys.length / PAGE_KEYS);
    tally.requests += requests;
    tally.byKind[KIND_OF[call.method]] += requests;
    if (call.body) tally.bytesUp += sizeOf(call.body);
    try {
      const result = await send();
      if (period === resets && hasBody(result)) tally.bytesDown += result.range?.length ?? result.size;
      return result;
    } finally {
      if (period === resets) tally.roundTrips = Math.max(tally.roundTrips, depth);
    }
  }

  function reset(): void {
    resets++;
    Object.assign(tally, emptyTally());
  }

  return { bucket: intercept(bucket, count), tally, reset };
}
