// A Worker whose requests share one store, and with it the format check and each log's queue, over a slow bucket.
import { AsyncLocalStorage } from "node:async_hooks";
import { createCache } from "../../src/bucket/cache.ts";
import { type R2Binding, r2Bucket } from "../../src/bucket/r2/r2.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { createStore } from "../../src/store.ts";
import { sleep } from "../../src/wire/clock.ts";

const cache = createCache();
let commits = 0;

/** Who made each controller. Some releases of workerd throw when another request aborts one, and others let it pass. */
const request = new AsyncLocalStorage();
const trespasses: string[] = [];
globalThis.AbortController = class extends AbortController {
  readonly #owner = request.getStore();
  abort(reason?: unknown) {
    if (request.getStore() !== this.#owner) trespasses.push(new Error("aborted by another request").stack);
    super.abort(reason);
  }
};

async function serve(entry: string, binding: R2Binding, waitUntil) {
  const bucket = intercept(r2Bucket(binding), async ({ method, keys }, send) => {
    if (method === "put" && /\.jsonl$/.test(keys[0])) commits++;
    return sleep(40).then(send);
  });
  const session = createStore({ bucket, cache, waitUntil }).user({ tenant: "t", user: "u" }).session("s");
  if (!entry) return Response.json({ entries: (await session.history().read()).entries, commits, trespasses });
  await Promise.all([session.history().append([entry]), session.files.write(`${entry}.txt`, entry)]);
  return new Response("stored");
}

export default {
  fetch: ({ url }: Request, { BUCKET }, context) =>
    request
      .run(url, () => serve(new URL(url).pathname.slice(1), BUCKET, (work) => context.waitUntil(work)))
      .catch((error) => new Response(error.stack)),
};
