import { createApp } from "../../functions/app.ts";
import { systemClock } from "../../src/bucket/clock.ts";
import { intercept } from "../../src/bucket/intercept.ts";
import { type R2Binding, r2Bucket } from "../../src/bucket/r2.ts";

/** The app on a bucket whose commits are slow and announce themselves, so that a test can act while one is under way. */
export default createApp<{ BUCKET: R2Binding; HAVERSACK_SECRET: string }>((env) => ({
  secret: env.HAVERSACK_SECRET,
  bucket: intercept(r2Bucket(env.BUCKET), async ({ method, keys }, send) => {
    if (method === "put" && keys[0]?.includes("/history/")) {
      console.log("commit");
      await systemClock.sleep(500);
    }
    return send();
  }),
}));
