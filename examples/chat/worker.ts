import { env, waitUntil } from "cloudflare:workers";
import { r2Bucket, sweep } from "haversack";
import { createHost } from "./host.ts";

const bucket = r2Bucket(env.BUCKET);

export default {
  fetch: createHost(bucket, env, waitUntil).app.fetch,
  scheduled: (): Promise<unknown> => sweep({ bucket }),
};
