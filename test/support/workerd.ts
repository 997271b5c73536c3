import { Miniflare, type WorkerOptions } from "miniflare";

/** Starts a script in workerd, on loopback. End it with `dispose()`. */
export async function startWorkerd({ script, env }: { script: string; env?: WorkerOptions["config"]["env"] }) {
  const manifest = { mainModule: "worker.js", modules: { "worker.js": { type: "esm" as const, contents: script } } };
  const miniflare = new Miniflare({
    cf: false,
    host: "127.0.0.1",
    port: 0,
    workers: [{ config: { name: "test", compatibilityDate: "2026-12-01", manifest, env } }],
  });
  await miniflare.ready;
  return miniflare;
}

/**
 * Miniflare's binding, for use from Node. Disposing of Miniflare then waits for the calls under way: it reads an answer's
 * fields by a blocking call, which would never return once workerd has gone.
 */
export async function bindingOf(miniflare: Miniflare) {
  const binding = await miniflare.getR2Bucket("BUCKET");
  const dispose = miniflare.dispose.bind(miniflare);
  const underWay = new Set();
  let isClosed = false;
  miniflare.dispose = () => {
    isClosed = true;
    return Promise.allSettled(underWay).then(dispose);
  };
  const tracked =
    (method) =>
    (...args) => {
      const call = isClosed ? Promise.reject(new Error("Miniflare has stopped.")) : binding[method](...args);
      underWay.add(call);
      return call.finally(() => underWay.delete(call));
    };
  const methods = ["get", "head", "put", "delete", "list", "createMultipartUpload"].map((name) => [
    name,
    tracked(name),
  ]);
  return { ...Object.fromEntries(methods), resumeMultipartUpload: (key, id) => binding.resumeMultipartUpload(key, id) };
}

/** One empty R2 bucket in Miniflare, as a `binding` and as `options` for `s3Bucket`. */
export async function startR2() {
  const credentials = { accessKeyId: "haversack", secretAccessKey: crypto.randomUUID() };
  const miniflare = await startWorkerd({
    script: "export default { fetch: () => new Response(null, { status: 404 }) }",
    env: { BUCKET: { type: "r2", name: "haversack", dev: { experimentalS3Credentials: credentials } } },
  });
  const endpoint = new URL("/cdn-cgi/local/r2/s3", await miniflare.ready).href;
  return {
    binding: await bindingOf(miniflare),
    options: { bucket: "haversack", endpoint, region: "auto", credentials },
    stop: () => miniflare.dispose(),
  };
}
