import type { ExecutionContext } from "hono";
import { createApp } from "../../functions/app.ts";
import { type R2Binding, r2Bucket } from "../../src/bucket/r2/r2.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { systemClock } from "../../src/wire/clock.ts";

type Env = { BUCKET: R2Binding; HAVERSACK_SECRET: string };

let commits = 0;

const app = createApp<Env>((env) => ({
  secret: env.HAVERSACK_SECRET,
  bucket: intercept(r2Bucket(env.BUCKET), async ({ method, keys }, send) => {
    if (method === "put" && keys[0]?.includes("/history/")) {
      commits++;
      console.log("commit");
      await systemClock.sleep(500);
    }
    return send();
  }),
}));

async function leaveAtNextCommit(): Promise<Response> {
  for (const before = commits; commits === before; ) await systemClock.sleep(10);
  return new Response(null, { status: 499 });
}

/**
 * The app on a bucket whose commits are slow and announce themselves. Local workerd lets a request run on when its
 * caller has gone, so one with `?leave` is ended from inside, which cancels its work as a disconnect would.
 */
export default {
  fetch(request: Request, env: Env, context: ExecutionContext) {
    const answer = app.fetch(request, env, context);
    return request.url.endsWith("?leave") ? Promise.race([answer, leaveAtNextCommit()]) : answer;
  },
};
