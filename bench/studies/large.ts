import assert from "node:assert/strict";
import { createHash, type Hash, randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { streamFrom } from "../../src/wire/streams.ts";
import { clientOf, haversack, overHttp, storeCalls } from "../contenders/haversack.ts";
import { entries, NEEDLE, toJsonl } from "../inputs.ts";
import { figure, markdown } from "../markdown.ts";
import { heapOf, inspect } from "../rig/inspector.ts";
import { NEAR, UNSHAPED } from "../rig/profiles.ts";
import type { Rig } from "../rig/rig.ts";
import { memoryOf, startWorker } from "../rig/servers.ts";
import { workspace } from "../scenarios/seeded.ts";

const MIB = 2 ** 20;
const SAMPLE_MS = 50;

async function* made(count: number, piece: () => Uint8Array, hash: Hash): AsyncGenerator<Uint8Array> {
  for (let index = 0; index < count; index++) {
    const bytes = piece();
    hash.update(bytes);
    yield bytes;
  }
}

async function checkHash(body: ReadableStream<Uint8Array> | undefined, sent: Hash): Promise<void> {
  const received = createHash("sha256");
  for await (const bytes of body ?? []) received.update(bytes);
  assert.equal(received.digest("hex"), sent.digest("hex"));
}

/** Large jobs through the Worker, each on a new one, with its memory sampled meanwhile. */
export async function study(rig: Rig): Promise<string> {
  const rows: string[][] = [];
  async function watch(
    name: string,
    id: string,
    job: (calls: ReturnType<typeof storeCalls>) => Promise<unknown>,
  ): Promise<void> {
    const worker = await startWorker(rig.through(0));
    const [inspector, calls] = [await inspect(worker), storeCalls(clientOf(worker), id)];
    await calls.stat("loads the S3 client");
    await rig.proxy.shape(NEAR);
    const [started, idle, peak] = [performance.now(), await memoryOf(worker), { heap: 0, process: 0 }];
    const running = job(calls).then(() => performance.now() - started);
    while (!(await Promise.race([running, sleep(SAMPLE_MS)]))) {
      peak.heap = Math.max(peak.heap, await heapOf(inspector));
      peak.process = Math.max(peak.process, await memoryOf(worker));
    }
    await rig.proxy.shape(UNSHAPED);
    await worker.kill();
    rows.push([name, figure((await running) / 1000, 1), figure(peak.heap), figure(peak.process - idle)]);
    console.error(rows.at(-1)?.join(": "));
  }

  const [id, file, log] = [crypto.randomUUID(), createHash("sha256"), createHash("sha256")];
  const random = streamFrom(made(1024, () => randomBytes(MIB), file));
  await watch("Upload a file of 1 GiB", id, ({ handles }) => handles.session.files.write("large", random));
  await watch("Download it, to the same hash", id, async ({ handles }) =>
    checkHash((await handles.session.files.read("large"))?.body, file),
  );
  const thousands = Array.from({ length: 200 }, () => Buffer.from(toJsonl(entries(1000))));
  const jsonl = streamFrom(made(200, () => thousands.shift() as Buffer, log));
  await watch("Import 200,000 entries, 205 MB", id, ({ handles }) => handles.session.history().import(jsonl));
  await watch("Export them, to the same hash", id, async ({ handles }) =>
    checkHash((await handles.session.history().export()).body, log),
  );
  const many = await workspace(haversack("", overHttp(rig, rig.worker)), 10_000);
  const holding = Object.values(many.files).filter((text) => text.includes(NEEDLE)).length;
  await storeCalls(clientOf(rig.node), many.id).search(NEEDLE);
  await watch("Search 10,000 files again", many.id, async ({ search }) =>
    assert.equal((await search(NEEDLE)).length, holding),
  );
  return markdown(["Through the Worker", "Seconds", "Isolate's peak, MiB", "Process's growth, MiB"], rows);
}
