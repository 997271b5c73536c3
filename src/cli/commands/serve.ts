import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { getHeapStatistics } from "node:v8";
import { createApp } from "../../../functions/app.ts";
import { openService } from "../../../functions/service.ts";
import { optionsFrom, sweepsIn } from "../../../functions/settings.ts";
import { isBehind, loggedStep } from "../../../functions/sweep.ts";
import { HaversackError } from "../../contract/errors.ts";
import { DEFAULT_LIMITS } from "../../contract/limits.ts";
import type { SweepShard } from "../../layout/due-keys.ts";
import type { SweepOptions } from "../../operations/sweep/sweep.ts";
import { runtimeOf } from "../../sessions/options.ts";
import { reportFailure } from "../failure.ts";
import { forgetServer, localSecret, noteServer } from "../local.ts";
import { type Handler, listen, type NodeServer } from "../node-server.ts";
import { report } from "../output.ts";
import { terminateWithParent } from "../parent.ts";
import { serveObjects } from "../served-bucket.ts";
import { type Storage, takeFolder, usesS3 } from "../storage.ts";
import { serveUpkeep, upkeepOf } from "../upkeep.ts";
import { welcome } from "../welcome.ts";

/** Kubernetes kills a container 30 s after SIGTERM. */
const GRACE_SECONDS = 25;

/** So that a server which is often restarted still sweeps. */
const FIRST_PAUSE_MS = 60_000;

/** A timer cannot be set for more than about 24 days. */
const MAX_PAUSE_MS = 2 ** 31 - 1;

interface Options {
  data: string;
  host: string;
  port: number;
  sweepEvery: number;
  shard?: SweepShard;
  json?: boolean;
}

/** The app; on a folder, with the calls that `sweep` and `doctor` make. Throws if it could serve nothing. */
async function openHandler(secret: string | undefined, disk: Storage["disk"], key: string): Promise<Handler> {
  const options = { ...(await optionsFrom(process.env, disk)), secret };
  // The default is set for a Worker's 128 MB.
  const memory = Math.min(getHeapStatistics().heap_size_limit, process.constrainedMemory() || Number.POSITIVE_INFINITY);
  options.limits = { heldBytes: Math.max(DEFAULT_LIMITS.heldBytes, Math.floor(memory / 12)), ...options.limits };
  // The app itself would find a bad secret or ring only at its first request.
  await openService(options, runtimeOf(options).cache);
  const app = createApp({ ...options, log: (line) => report(line, { json: true }) });
  for (const sweep of disk ? await sweepsIn(process.env, disk) : []) serveUpkeep(app, upkeepOf(sweep), key);
  if (disk) serveObjects(app, disk(), key);
  return (request, context) => app.fetch(request, {}, context);
}

/** One step on each bucket, and more for as long as they leave something due, up to `until`. */
async function sweepRound(sweeps: SweepOptions[], until: number, signal: AbortSignal): Promise<void> {
  for (let next = sweeps.shift(); next && !signal.aborted; next = sweeps.shift()) {
    if (isBehind(await loggedStep(next)) && Date.now() < until) sweeps.push({ ...next, auditCalls: 0 });
  }
}

async function sweepOnTimer({ sweepEvery, shard }: Options, disk: Storage["disk"], signal: AbortSignal): Promise<void> {
  const interval = sweepEvery * 1000;
  for (let next = Date.now() + Math.min(interval, FIRST_PAUSE_MS); ; ) {
    await sleep(Math.min(Math.max(next - Date.now(), 0), MAX_PAUSE_MS), undefined, { signal }).catch(() => {});
    if (signal.aborted) return;
    next = Date.now() + interval;
    const sweeps = (await sweepsIn(process.env, disk)).map((options) => ({ ...options, shard }));
    await sweepRound(sweeps, next, signal);
  }
}

/** Waiting is a courtesy: whatever was acknowledged is in the bucket already. */
async function shutDown(server: NodeServer): Promise<void> {
  const deadline = setTimeout(() => {
    reportFailure(new HaversackError("unavailable", `Work still under way after ${GRACE_SECONDS} s was cut off.`));
    process.exit();
  }, GRACE_SECONDS * 1000);
  await server.close();
  clearTimeout(deadline);
}

/** Aborts at the first SIGTERM or SIGINT. npx passes on a signal that the terminal has sent too, so repeats are ignored. */
function stopSignal(): AbortSignal {
  const stop = new AbortController();
  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => stop.abort());
  if (process.env.npm_lifecycle_event === "npx" && process.env.npm_lifecycle_script?.includes("haversack")) {
    terminateWithParent();
  }
  return stop.signal;
}

export async function serve(options: Options): Promise<void> {
  const { data, host, port, sweepEvery, json } = options;
  const disk = usesS3() ? undefined : await takeFolder(data);
  const ownSecret = disk && !process.env.HAVERSACK_SECRET ? localSecret(data) : undefined;
  const key = randomUUID();
  const server = await listen(await openHandler(ownSecret ?? process.env.HAVERSACK_SECRET, disk, key), host, port);
  const { url } = server;
  const signal = stopSignal();
  const stopped = new Promise((resolve) => signal.addEventListener("abort", resolve));
  if (disk) noteServer(data, { url, key });

  const storage = disk ? `the folder ${data}` : `the S3 bucket ${process.env.S3_BUCKET}`;
  // A deployment's output is its log, which must hold no token.
  if (ownSecret && !json) console.log(await welcome(url, ownSecret, storage));
  else report({ url, storage }, { json }, () => `Haversack is running at ${url}, on ${storage}.`);

  if (sweepEvery) server.waitUntil(sweepOnTimer(options, disk, signal));
  await stopped;
  await shutDown(server);
  if (disk) forgetServer(data);
  await disk?.().close();
}
