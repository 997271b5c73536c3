import type { Bucket } from "../src/bucket/bucket.ts";
import { messageOf } from "../src/contract/errors.ts";
import { sweep } from "../src/operations/sweep/sweep.ts";
import { type Environment, sweepsIn } from "./settings.ts";

/** Runs one step of the sweep on each of the deployment's buckets, and logs a line for each. False if one failed. */
export async function sweepBuckets(env: Environment, fallback?: () => Bucket): Promise<boolean> {
  let succeeded = true;
  for (const options of await sweepsIn(env, fallback)) {
    const outcome = await sweep(options).catch((error: unknown) => ({ cause: messageOf(error) }));
    succeeded &&= !("cause" in outcome);
    console.log(JSON.stringify({ sweep: options.bucket.identity, ...outcome, cursor: undefined }));
  }
  return succeeded;
}
