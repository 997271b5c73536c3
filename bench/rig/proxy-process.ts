// Runs in a process of its own, so that its work is not on the event loop of what is timed.
import { once } from "node:events";
import { Agent, createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { type Profile, UNSHAPED } from "./profiles.ts";
import type { Order, Traffic } from "./proxy.ts";

const FAULTS = [429, 500, 503, "lost"] as const;
const CODES: Record<number, string> = { 429: "SlowDown", 500: "InternalError", 503: "ServiceUnavailable" };

/** Clean-up that follows an answer pauses between its requests, and for longer when it has more bytes to work on. */
const quietMs = (): number => Math.min(15 + (traffic.up + traffic.down) / 30_000, 200);

const store = new URL(process.argv[2] ?? "");
const agent = new Agent({ keepAlive: true });
const clients: LimitFunction[] = [];
const writtenAt = new Map<string, number>();
const noTraffic = (): Traffic => ({ requests: 0, costly: 0, depth: 0, up: 0, down: 0, refused: 0 });
let profile: Profile = UNSHAPED;
let traffic = noTraffic();
let busy = { requests: 0, until: 0 };

/** Counts a body's bytes, and holds them to the profile's rate. */
const paced = (way: "up" | "down") =>
  async function* (body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let due = performance.now();
    for await (const chunk of body) {
      traffic[way] += chunk.length;
      due += chunk.length / (profile.bytesPerMs ?? Number.POSITIVE_INFINITY);
      const early = due - performance.now();
      if (early >= 1) await sleep(early);
      yield chunk;
    }
  };

function isTooSoon({ method, url = "" }: IncomingMessage): boolean {
  if (method !== "PUT" || !profile.keyIntervalMs) return false;
  if (Date.now() - (writtenAt.get(url) ?? 0) < profile.keyIntervalMs) return true;
  writtenAt.set(url, Date.now());
  return false;
}

async function refuse(incoming: IncomingMessage, outgoing: ServerResponse, status: number): Promise<void> {
  traffic.refused++;
  for await (const _ of paced("up")(incoming));
  outgoing.writeHead(status, { "Content-Type": "application/xml" }).end(`<Error><Code>${CODES[status]}</Code></Error>`);
}

async function forward(incoming: IncomingMessage, outgoing: ServerResponse, loseAnswer: boolean): Promise<void> {
  // The Host header is signed, so it goes on as it came.
  const { expect: _, ...headers } = incoming.headers;
  const onward = request(store, { method: incoming.method, path: incoming.url, headers, agent });
  pipeline(incoming, paced("up"), onward).catch(() => {});
  const [answer] = (await once(onward, "response")) as [IncomingMessage];
  // MinIO resets the connection after a 412, unannounced.
  if (answer.statusCode === 412) onward.shouldKeepAlive = false;
  if (loseAnswer) {
    traffic.refused++;
    answer.resume();
    outgoing.destroy();
  } else {
    await pipeline(answer, paced("down"), outgoing.writeHead(answer.statusCode ?? 502, answer.headers));
  }
}

async function pass(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
  const depth = traffic.depth + 1;
  traffic.requests++;
  if (incoming.method === "PUT" || incoming.url?.includes("list-type=")) traffic.costly++;
  const delay = incoming.method === "GET" || incoming.method === "HEAD" ? profile.readMs : profile.writeMs;
  if (delay) await sleep(delay);
  const fault = isTooSoon(incoming) ? 429 : FAULTS[Math.floor((Math.random() / (profile.faults ?? 0)) * FAULTS.length)];
  const passing = typeof fault === "number" ? refuse(incoming, outgoing, fault) : forward(incoming, outgoing, !!fault);
  await passing.catch(() => outgoing.destroy());
  traffic.depth = Math.max(traffic.depth, depth);
}

/** Opens a port for one client, and returns its URL. */
async function admit(): Promise<string> {
  const connection = pLimit(Number.POSITIVE_INFINITY);
  clients.push(connection);
  const server = createServer({ keepAliveTimeout: 0 }, async (incoming, outgoing) => {
    busy.requests++;
    await connection(pass, incoming, outgoing);
    busy = { requests: busy.requests - 1, until: performance.now() + quietMs() };
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function shape(next: Profile): Promise<Traffic> {
  const { depth } = traffic;
  while (busy.requests > 0 || performance.now() < busy.until) await sleep(2);
  const counted = { ...traffic, depth };
  [profile, traffic] = [next, noTraffic()];
  writtenAt.clear();
  for (const client of clients) client.concurrency = next.connections ?? Number.POSITIVE_INFINITY;
  return counted;
}

process.on("message", async (order: Order) => process.send?.(await (order === "admit" ? admit() : shape(order))));
process.on("disconnect", () => process.exit());
