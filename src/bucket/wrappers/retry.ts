import type { Bytes } from "../../contract/bytes.ts";
import { HaversackError, messageOf } from "../../contract/errors.ts";
import type { ByteRange } from "../../contract/files.ts";
import { KEY_INTERVAL_MS, RETRY_MS } from "../../layout/times.ts";
import type { Clock } from "../../wire/clock.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { type Bucket, BucketFault, type StoredObject } from "../bucket.ts";
import { type Call, hasBody, intercept } from "./intercept.ts";

function mayResend({ method, body, mode, once }: Call, fault: BucketFault): boolean {
  if (fault.kind === "refused") return false;
  // A resent conditional PUT would fail on its own success, and a stream is spent.
  // safeguard: no-resend
  if (mode && mode.kind !== "overwrite") return false;
  if (body && !(body instanceof Uint8Array)) return false;
  // A completion that landed would be told that there is no such upload.
  return (method !== "completeUpload" && !once) || fault.kind === "throttled";
}

async function bytesOrFault(object: StoredObject): Promise<Bytes> {
  try {
    return await object.bytes();
  } catch (error) {
    if (error instanceof HaversackError) throw error;
    throw new BucketFault("unsure", `The bucket broke off while sending an object: ${messageOf(error)}`, error);
  }
}

/** `bucket`, with the calls that are safe to repeat retried for a moment. */
export function withRetry(bucket: Bucket, clock: Clock): Bucket {
  const retrying = intercept(bucket, (call, send) => {
    function resend(fault: unknown): TryAgain {
      if (!(fault instanceof BucketFault && mayResend(call, fault))) throw fault;
      return new TryAgain(fault, call.writes && fault.kind === "throttled" ? KEY_INTERVAL_MS : 0);
    }
    if (call.writes) return retry(clock, () => send().catch(resend), RETRY_MS);
    // A read's time counts from its first failure, so that one which timed out is repeated too.
    return send().catch((fault) =>
      retry(clock, async (isFirst) => (isFirst ? resend(fault) : send().catch(resend)), RETRY_MS),
    );
  });

  /** A body that breaks off is fetched once more, and used if it is still the same object. */
  function resumable(object: StoredObject, range?: ByteRange): StoredObject {
    async function again(fault: unknown): Promise<Bytes> {
      const second = await retrying.get(object.key, range);
      if (second?.etag === object.etag) return bytesOrFault(second);
      await second?.stream().cancel();
      throw fault;
    }
    return { ...object, bytes: () => bytesOrFault(object).catch(again) };
  }

  return {
    ...retrying,
    async get(key, range) {
      const object = await retrying.get(key, range);
      return object && resumable(object, range);
    },
    async getIfChanged(key, etag) {
      const object = await retrying.getIfChanged(key, etag);
      return hasBody(object) ? resumable(object) : object;
    },
  };
}
