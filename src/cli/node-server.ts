import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener, type HttpBindings } from "@hono/node-server";
import type { ExecutionContext } from "hono";
import { HaversackError, messageOf } from "../contract/errors.ts";

/** Longer than a load balancer's usual 60 s, so that it never reuses a connection that is being closed. */
const KEEP_ALIVE_MS = 75_000;
const DRAIN_CHECK_MS = 20;

export type Handler = (request: Request, context: ExecutionContext) => Response | Promise<Response>;

export interface NodeServer {
  /** Where this machine reaches it. */
  url: string;
  /** Makes `close` wait for the work. */
  waitUntil(work: Promise<unknown>): void;
  /** Takes no more requests, ends the live tails, and waits for the other requests and for deferred work. */
  close(): Promise<void>;
}

function urlOf({ address, family, port }: AddressInfo): string {
  if (family === "IPv6") return `http://[${address === "::" ? "::1" : address}]:${port}`;
  return `http://${address === "0.0.0.0" ? "127.0.0.1" : address}:${port}`;
}

/** Runs a Worker's fetch handler on Node. */
export async function listen(handler: Handler, host: string, port: number): Promise<NodeServer> {
  const pending = new Set<Promise<unknown>>();
  const tails = new Set<ServerResponse>();

  function waitUntil(work: Promise<unknown>): void {
    const tracked: Promise<unknown> = Promise.allSettled([work]).then(() => pending.delete(tracked));
    pending.add(tracked);
  }

  async function answer(request: Request, outgoing: ServerResponse): Promise<Response> {
    const response = await handler(request, { waitUntil, passThroughOnException() {}, props: {} });
    const { headers } = response;
    // A stored file of this type has a length, and an end.
    if (headers.get("Content-Type") === "text/event-stream" && !headers.has("Content-Length") && !outgoing.closed) {
      tails.add(outgoing.once("close", () => tails.delete(outgoing)));
    }
    return response;
  }

  const listener = getRequestListener((request, bindings) => answer(request, (bindings as HttpBindings).outgoing), {
    overrideGlobalObjects: false,
  });
  // A request's work goes on after its caller has hung up, so open connections alone do not tell.
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (...call) => waitUntil(listener(...call)));
  await once(server.listen(port, host), "listening").catch((cause: unknown) => {
    throw new HaversackError("misconfigured", `Choose another --port or --host: ${messageOf(cause)}`, {}, { cause });
  });

  async function close(): Promise<void> {
    server.close();
    const draining = setInterval(() => {
      server.closeIdleConnections();
      // A follower connects again, to any replica, and goes on from its last event.
      for (const tail of tails) tail.destroy();
    }, DRAIN_CHECK_MS);
    while (pending.size) await Promise.all(pending);
    clearInterval(draining);
    server.closeAllConnections();
  }

  return { url: urlOf(server.address() as AddressInfo), waitUntil, close };
}
