import { type S3Options, s3Bucket } from "../../src/bucket/s3/s3.ts";
import { createStore } from "../../src/index.ts";
import { startMinio } from "../../test/support/minio.ts";
import { type ShapingProxy, startProxy } from "./proxy.ts";
import { type Server, startNodeServer, startWorker } from "./servers.ts";

const CLIENTS = 8;

export type S3 = Required<Omit<S3Options, "prefix">>;

/** What every row of one run shares: one MinIO, one proxy, and a server of each kind behind it. */
export interface Rig {
  proxy: ShapingProxy;
  /** MinIO without the proxy, for setting up. */
  direct: S3;
  /** MinIO through the proxy, as the instance with this number reaches it. */
  through(instance: number): S3;
  worker: Server;
  node: Server;
  stop(): Promise<unknown>;
}

export async function startRig(): Promise<Rig> {
  const { options: direct, stop } = await startMinio();
  const proxy = startProxy(direct.endpoint);
  const endpoints: string[] = [];
  while (endpoints.length < CLIENTS) endpoints.push(await proxy.admit());
  const through = (instance: number): S3 => ({ ...direct, endpoint: endpoints[instance % CLIENTS] ?? "" });
  // The first write through an endpoint probes the store, once in its life.
  for (const endpoint of endpoints) {
    const store = createStore({ bucket: s3Bucket({ ...direct, endpoint }) });
    await store.user({ tenant: "first", user: "first" }).session("first").update({});
  }
  const [worker, node] = [await startWorker(through(0)), await startNodeServer(through(0))];
  return { proxy, direct, through, worker, node, stop: () => Promise.all([worker.kill(), node.kill(), stop()]) };
}
