import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import type { Profiler } from "node:inspector";
import type { LibraryCalls } from "../contenders/contender.ts";
import { clientOf, storeCalls } from "../contenders/haversack.ts";
import { entries, pathOf, text } from "../inputs.ts";
import { figure, markdown } from "../markdown.ts";
import { type Inspector, inspect } from "../rig/inspector.ts";
import type { Rig, S3 } from "../rig/rig.ts";
import { type Server, startWorker } from "../rig/servers.ts";
import { median } from "../runner.ts";

const REQUESTS = 300;
const SAMPLE_MICROSECONDS = 50;
const CONTENT = text(4096);

const JOBS: Record<string, (calls: LibraryCalls, index: number) => Promise<unknown>> = {
  "Append 1 KB": ({ append }) => append(entries(1)),
  "Read the last 50": async ({ last }) => assert.equal((await last(50)).length, 50),
  "Write a file of 4 KB": ({ write }, index) => write(pathOf(index), CONTENT),
  "Read a file of 4 KB": async ({ read }, index) => assert.equal(await read(pathOf(index)), CONTENT),
};

/** What the process's main thread spends on a CPU during `work`. Only Linux tells this exactly; elsewhere it is NaN. */
async function processMs({ pid }: Server, work: () => Promise<unknown>): Promise<number> {
  const spent = async (): Promise<number> =>
    Number.parseInt(await readFile(`/proc/${pid}/schedstat`, "utf8").catch(() => ""), 10) / 1e6;
  const before = await spent();
  await work();
  return (await spent()) - before;
}

/** workerd takes samples only while the isolate runs, so the long gaps between them are not its time. */
async function isolateMs(inspector: Inspector, work: () => Promise<unknown>): Promise<number> {
  await inspector("Profiler.start");
  await work();
  const { timeDeltas = [] } = (await inspector<{ profile: Profiler.Profile }>("Profiler.stop")).profile;
  return (timeDeltas.length * median(timeDeltas)) / 1000;
}

/** For each job, and for an isolate's first request: the isolate's mean time, and the process's median. */
async function costsOn(s3?: S3): Promise<string[][]> {
  const worker = await startWorker(s3);
  const [inspector, calls] = [await inspect(worker), storeCalls(clientOf(worker), crypto.randomUUID())];
  await inspector("Profiler.enable");
  await inspector("Profiler.setSamplingInterval", { interval: SAMPLE_MICROSECONDS });
  const first = await isolateMs(inspector, async () => assert.deepEqual(await calls.last(50), []));
  const rows: string[][] = [];
  for (const job of Object.values(JOBS)) {
    const times: number[] = [];
    for (let index = 0; index < REQUESTS; index++) times.push(await processMs(worker, () => job(calls, index)));
    const total = await isolateMs(inspector, async () => {
      for (let index = 0; index < REQUESTS; index++) await job(calls, index);
    });
    rows.push([figure(total / REQUESTS, 2), figure(median(times), 2)]);
  }
  await worker.kill();
  return [...rows, [figure(first, 1), ""]];
}

export async function study(rig: Rig): Promise<string> {
  const [r2, s3] = [await costsOn(), await costsOn(rig.direct)];
  return markdown(
    ["Worker CPU, ms a request", "R2: isolate", "R2: whole process", "S3: isolate", "S3: whole process"],
    [...Object.keys(JOBS), "An isolate's first request"].map((job, row) => [job, r2[row] ?? [], s3[row] ?? []].flat()),
  );
}
