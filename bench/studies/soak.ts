import { setTimeout as sleep } from "node:timers/promises";
import { s3Bucket } from "../../src/bucket/s3/s3.ts";
import { createStore } from "../../src/index.ts";
import { clientOf } from "../contenders/haversack.ts";
import { figure, markdown } from "../markdown.ts";
import { heapOf, inspect } from "../rig/inspector.ts";
import { NEAR, UNSHAPED } from "../rig/profiles.ts";
import type { Rig } from "../rig/rig.ts";
import { memoryOf, startNodeServer, startWorker } from "../rig/servers.ts";
import { audit, type Ledger, loadSession, type Outcome } from "./soak-load.ts";

const SECONDS = 300;
const SAMPLE_SECONDS = 30;
const KILLED_AT_SECOND = 210;
const SESSIONS_AT_ONCE = 4;
const FAULTS = 0.03;

/** A mixed load on a Worker and a Node server, on a bucket that fails, with the Node server killed under way. */
export async function study(rig: Rig): Promise<string> {
  const worker = await startWorker(rig.through(0));
  // Without a bound, V8 lets garbage pile up on a machine with memory to spare.
  const node = await startNodeServer(rig.through(1), ["--max-old-space-size=128"]);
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
  const memory: string[][] = [];
  const untilSecond = (second: number): Promise<void> =>
    sleep(Math.max(0, until - (SECONDS - second) * 1000 - Date.now()));
  async function watch(): Promise<void> {
    for (let second = SAMPLE_SECONDS; second <= SECONDS; second += SAMPLE_SECONDS) {
      await untilSecond(second);
      const processes = [await memoryOf(worker), ...(second <= KILLED_AT_SECOND ? [await memoryOf(node)] : [])];
      // A snapshot collects the garbage first; workerd never answers a request to do only that.
      await inspector("HeapProfiler.takeHeapSnapshot");
      const [live = "", own = "", other = "killed"] = [await heapOf(inspector), ...processes].map((mib) => figure(mib));
      memory.push([String(second), live, own, other]);
      console.error(memory.at(-1)?.join(": "));
    }
  }
  async function kill(): Promise<void> {
    await untilSecond(KILLED_AT_SECOND + 5);
    await node.kill();
    await sleep(5000);
    replicas = [worker.url];
  }
  await Promise.all([watch(), kill(), ...Array.from({ length: SESSIONS_AT_ONCE }, load)]);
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
  const head = ["MiB at second", "Worker's isolate, after a collection", "Worker's process", "Node server's process"];
  return `${markdown(["Soak", "Count"], counts)}\n\n${markdown(head, memory)}`;
}
