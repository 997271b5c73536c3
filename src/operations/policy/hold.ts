import type { Bucket } from "../../bucket/bucket.ts";
import type { Folder } from "../../bucket/scope.ts";
import { intercept } from "../../bucket/wrappers/intercept.ts";

/** Calls that were begun before the policy was known. They may read, and their writes wait for the verdict. */
export interface Hold {
  /** Calls share a PUT only within one hold, where all get the same verdict. */
  id: string;
  verdict: Promise<void>;
}

interface OpenHold extends Hold {
  settle(verdict: Promise<void>): void;
}

export const held = (bucket: Bucket, { verdict }: Hold): Bucket =>
  // safeguard: writes-held
  intercept(bucket, (call, send) => (call.writes ? verdict.then(send) : send()));

let count = 0;

function openHold(onVerdict: () => void): OpenHold {
  let settle: OpenHold["settle"] = () => {};
  const verdict = new Promise<void>((allow, refuse) => {
    settle = (given) => void given.then(allow, refuse);
  }).finally(onVerdict);
  return { id: ` held ${++count}`, verdict, settle };
}

/**
 * The hold of all calls in this instance that wait for the answer to one `question`; without that, a hold of its own.
 * Each caller brings a verdict and the first counts, since in a Worker any one of them may be cancelled.
 */
export function holdFor({ runtime, bucket }: Folder, question: string | undefined, verdict: Promise<void>): Hold {
  const [holds, key] = [runtime.cache.section<OpenHold>("hold"), `${bucket.identity} ${question}`];
  const hold = (question !== undefined && holds.get(key)) || openHold(() => holds.delete(key));
  if (question !== undefined) holds.set(key, hold);
  hold.settle(verdict);
  return hold;
}
