import { setTimeout as sleep } from "node:timers/promises";
import { s3Bucket } from "../../src/bucket/s3.ts";
import { createStore } from "../../src/index.ts";
import { clientOf } from "../contenders/haversack.ts";
import { figure, markdown } from "../markdown.ts";
import { heapOf, inspect } from "../rig/inspector.ts";
import { NEAR, UNSHAPED } from "../rig/profiles.ts";
import type { Rig } from "../rig/rig.ts";
import { memoryOf, startNodeServer, startWorker } from "../rig/servers.ts";
import { median } from "../runner.ts";
import { audit, type Ledger, loadSession, type Outcome } from "./soak-load.ts";

const SECONDS = 300;
const KILLED_AT_SECOND = 240;
const SESSIONS_AT_ONCE = 4;
const FAULTS = 0.03;

/** A mixed load on a Worker and a Node server, on a bucket that fails, with the Node server killed under way. */
export async function study(rig: Rig): Promise<string> {
  const [worker, node] = [await startWorker(rig.through(0)), await startNodeServer(rig.through(1))];
  const inspector = await inspect(worker);
  // Like a load balancer, it goes on sending requests to a dead replica for a while.
  let replicas = [worker.url, node.url];
  const balanced: typeof fetch = (url, init) =>
    fetch(String(url).replace(worker.url, replicas[Math.floor(Math.random() * replicas.length)] ?? ""), init);

  await rig.proxy.shape({ ...NEAR, faults: FAULTS });
  const until = Date.now() + SECONDS * 1000;
  const ledgers: Ledger[] = [];
  async function load(): Promise<void> {
    while (Date.now() < until) ledgers.push(await loadSession(() => clientOf(worker, balanced), until));
  }
  const memory = { "Worker's isolate": [], "Worker's process": [], "Node server": [] } as Record<string, number[]>;
  async function watch(): Promise<void> {
    for (let second = 1; second <= SECONDS; second++) {
      await sleep(Math.max(0, until - (SECONDS - second) * 1000 - Date.now()));
      memory["Worker's isolate"]?.push(await heapOf(inspector));
      memory["Worker's process"]?.push(await memoryOf(worker));
      if (second <= KILLED_AT_SECOND) memory["Node server"]?.push(await memoryOf(node));
      if (second === KILLED_AT_SECOND) await node.kill();
      if (second === KILLED_AT_SECOND + 5) replicas = [worker.url];
    }
  }
  await Promise.all([watch(), ...Array.from({ length: SESSIONS_AT_ONCE }, load)]);
  const traffic = await rig.proxy.shape(UNSHAPED);
  await worker.kill();
  for (const ledger of ledgers) await audit(createStore({ bucket: s3Bucket(rig.direct) }), ledger);

  const total = (count: (ledger: Ledger) => number): string =>
    figure(ledgers.reduce((sum, each) => sum + count(each), 0));
  const writes = (outcome: Outcome): string =>
    total((each) => each.writes.filter((write) => write.outcome === outcome).length);
  const counts = [
    ["Sessions", figure(ledgers.length)],
    ["Bucket requests; made to fail", `${figure(traffic.requests)}; ${figure(traffic.refused)}`],
    ["Writes acknowledged: each found once, in its writer's order", writes("acknowledged")],
    ["Writes refused, with lost swaps of state: none found", writes("refused")],
    ["Writes answered `outcome_unknown`: none found twice", writes("unknown")],
    ["Reads answered; failed", `${total(({ reads }) => reads.answered)}; ${total(({ reads }) => reads.failed)}`],
  ];
  const minutes = Array.from({ length: SECONDS / 60 }, (_, minute) => minute);
  const byMinute = Object.entries(memory).map(([name, samples]) => [
    name,
    ...minutes
      .map((minute) => samples.slice(60 * minute, 60 * minute + 60))
      .map((some) => (some.length ? figure(median(some)) : "killed")),
  ]);
  const head = ["Median MiB in minute", ...minutes.map((minute) => String(minute + 1))];
  return `${markdown(["Soak", "Count"], counts)}\n\n${markdown(head, byMinute)}`;
}
