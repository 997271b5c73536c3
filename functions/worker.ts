import { HaversackError } from "../src/contract/errors.ts";
import { createApp } from "./app.ts";
import { type Environment, optionsFrom } from "./settings.ts";
import { sweepBuckets, sweepQueued } from "./sweep.ts";

/** What Workers allow one request on the free plan: calls by `fetch`, and calls to a binding. */
const FREE_SUBREQUESTS = { s3: 50, r2: 1000 };

const app = createApp<Environment>(async (env) => {
  const options = await optionsFrom(env);
  return { ...options, subrequests: options.subrequests ?? FREE_SUBREQUESTS[env.S3_BUCKET ? "s3" : "r2"] };
});

const sweepFailed = (): HaversackError =>
  new HaversackError("unavailable", "The sweep failed; its log line has the cause.");

/**
 * The whole service as a Worker, set up by its bindings and variables.
 *
 * @example
 * ```ts
 * export { default } from "haversack/worker";
 * ```
 */
export default {
  /** Answers a request. */
  fetch: app.fetch,
  /** Runs one step of the sweep, on a cron trigger. Throws if it failed. */
  async scheduled(_: unknown, env: Environment): Promise<void> {
    if (!(await sweepBuckets(env))) throw sweepFailed();
  },
  /** Runs the steps that the cron trigger has sent to `SWEEP_QUEUE`. Throws if one failed. */
  async queue(batch: Parameters<typeof sweepQueued>[0], env: Environment): Promise<void> {
    if (!(await sweepQueued(batch, env))) throw sweepFailed();
  },
};
