import { once } from "node:events";

export type Inspector = <T>(method: string, params?: object) => Promise<T>;

/** Connects to V8's inspector for the Worker's own isolate, without Miniflare's. It takes one call at a time. */
export async function inspect(worker: { inspector(): Promise<URL> }): Promise<Inspector> {
  const socket = new WebSocket(new URL("/core:user:haversack", await worker.inspector()));
  await once(socket, "open");
  let id = 0;
  return (method, params) =>
    new Promise((resolve, reject) => {
      socket.onmessage = ({ data }) => {
        const message = JSON.parse(data);
        if (message.id !== id) return;
        if (message.error) reject(new Error(`${method}: ${message.error.message}`));
        else resolve(message.result);
      };
      socket.send(JSON.stringify({ id: ++id, method, params }));
    });
}

/** What the isolate holds now, garbage included: its heap and its ArrayBuffers, in MiB. */
export async function heapOf(inspector: Inspector): Promise<number> {
  const heap = await inspector<{ usedSize: number; backingStorageSize: number }>("Runtime.getHeapUsage");
  return (heap.usedSize + heap.backingStorageSize) / 2 ** 20;
}
