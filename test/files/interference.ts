import { type Bucket, BucketFault } from "../../src/bucket/bucket.ts";
import { type Call, intercept } from "../../src/bucket/wrappers/intercept.ts";

export const noAnswer = () => new BucketFault("unsure", "No answer.");

/** `bucket`, with the first call that `matches` handed to `instead`. */
export function once(
  bucket: Bucket,
  matches: (call: Call) => boolean,
  instead: (send: () => Promise<never>) => Promise<never>,
) {
  let done = false;
  return intercept(bucket, (call, send) => {
    if (done || !matches(call)) return send();
    done = true;
    return instead(send as () => Promise<never>);
  });
}

/** The first call that `matches` gets no answer, and lands only when `land` is called. */
export function heldUp(bucket: Bucket, matches: (call: Call) => boolean) {
  let held: (() => Promise<unknown>) | undefined;
  const slow = once(bucket, matches, (send) => {
    held = send;
    return Promise.reject(noAnswer());
  });
  return { bucket: slow, land: () => (held as () => Promise<unknown>)() };
}

/** Matches the calls that change this key. */
export const changes =
  (key: string) =>
  ({ writes, keys }: Call) =>
    writes && keys.includes(key);

export const deletes = (key: string) => (call: Call) => call.method.startsWith("delete") && changes(key)(call);
