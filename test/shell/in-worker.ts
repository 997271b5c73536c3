// A Worker that runs the command in a request's body on a session in its R2 bucket.
import { type R2Binding, r2Bucket } from "../../src/bucket/r2/r2.ts";
import { createShell } from "../../src/shell/index.ts";
import { createStore } from "../../src/store.ts";

export default {
  async fetch(request: Request, env: { BUCKET: R2Binding }, context: { waitUntil(work: Promise<unknown>): void }) {
    const store = createStore({ bucket: r2Bucket(env.BUCKET), waitUntil: (work) => context.waitUntil(work) });
    const { files } = store.user({ tenant: "t", user: "u" }).session("s");
    return Response.json(await createShell(files, { limits: { seconds: 3 } }).exec(await request.text()));
  },
};
