import { createApp } from "../../../functions/app.ts";
import { type R2Binding, r2Bucket } from "../../../src/bucket/r2/r2.ts";
import { intercept } from "../../../src/bucket/wrappers/intercept.ts";
import { piecesOf } from "../../../src/wire/streams.ts";

type Env = { BUCKET: R2Binding; HAVERSACK_SECRET: string };

let reads = 0;

/** Set by a request that is to vanish, and taken by that request as it opens its store. */
let vanish: (() => void) | undefined;

const app = createApp<Env>((env) => ({
  secret: env.HAVERSACK_SECRET,
  log: () => {},
  bucket() {
    const end = vanish;
    vanish = undefined;
    return intercept(r2Bucket(env.BUCKET), (call, send) => {
      if (!call.writes) reads++;
      // The policy is read before the body.
      if (!end || !call.keys[0].startsWith("tenants/")) return send();
      end();
      return new Promise(() => {});
    });
  },
}));

/** The app, where a request with `?vanish` ends at its first call on a session, as a cancelled one does: no code of it runs on. */
export default {
  async fetch(request: Request, env: Env) {
    if (request.url.endsWith("/tally")) return Response.json({ reads, now: Date.now() });
    if (!request.url.endsWith("?vanish")) return app.fetch(request, env);
    const ended = new Promise<void>((resolve) => {
      vanish = resolve;
    });
    // A follower with a cursor makes no call before its first poll.
    const withCursor = new Request(request.url.replace("events?vanish", "events?after=0"), request);
    const served = async () => {
      for await (const _ of piecesOf((await app.fetch(withCursor, env)).body ?? ""));
    };
    await Promise.race([ended, served()]);
    return new Response(null, { status: 499 });
  },
};
