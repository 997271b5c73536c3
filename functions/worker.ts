import type { ExecutionContext } from "hono";
import { HaversackError } from "../src/contract/errors.ts";
import { createApp } from "./app.ts";
import { type Environment, optionsFrom } from "./settings.ts";
import { sweepBuckets } from "./sweep.ts";

/** What Workers allow one request on the free plan: calls by `fetch`, and calls to a binding. */
const FREE_SUBREQUESTS = { s3: 50, r2: 1000 };

const app = createApp<Environment>(async (env) => {
  const options = await optionsFrom(env);
  return { ...options, subrequests: options.subrequests ?? FREE_SUBREQUESTS[env.S3_BUCKET ? "s3" : "r2"] };
});

/** The whole service as a Worker: `export { default } from "haversack/worker"`. */
export default {
  fetch: (request: Request, env: Environment, context: ExecutionContext): Response | Promise<Response> =>
    app.fetch(request, env, context),
  async scheduled(_: unknown, env: Environment): Promise<void> {
    if (!(await sweepBuckets(env)))
      throw new HaversackError("unavailable", "The sweep failed; its log line has the cause.");
  },
};
