import { type Bucket, BucketFault } from "../../src/bucket/bucket.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { KEY_INTERVAL_MS } from "../../src/layout/times.ts";
import { type Clock, systemClock } from "../../src/wire/clock.ts";

/** R2's limit of one write a second to a key, failed conditions included. `refused` lists the keys that met it. */
export function throttled(store: Bucket, clock: Pick<Clock, "now"> = systemClock) {
  const writtenAt = new Map<string, number>();
  const refused: string[] = [];
  const bucket = intercept(store, async ({ method, keys: [key = ""] }, send) => {
    if (["put", "copy", "completeUpload", "completeUploadIf"].includes(method)) {
      if (clock.now() - (writtenAt.get(key) ?? Number.NEGATIVE_INFINITY) < KEY_INTERVAL_MS) {
        refused.push(key);
        throw new BucketFault("throttled", `More than one write a second to ${key}.`);
      }
      writtenAt.set(key, clock.now());
    }
    return send();
  });
  return { bucket: { ...bucket, throttlesKeys: true } satisfies Bucket, refused };
}
