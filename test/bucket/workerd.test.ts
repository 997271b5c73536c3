import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { bundleWorker } from "../../scripts/local-worker.ts";
import { digest, MiB, noise } from "../../src/bucket/suite/bodies.ts";
import { MINIO_BIN, startMinio } from "../support/minio.ts";
import { startR2, startWorkerd } from "../support/workerd.ts";
import { FOUND } from "./found.ts";

const script = await bundleWorker(join(import.meta.dirname, "in-worker.ts"));

const STORES = [
  { name: "the R2 binding", start: undefined, abilities: FOUND.r2 },
  { name: "the S3 client", start: startR2, abilities: FOUND.s3 },
  ...(MINIO_BIN ? [{ name: "the S3 client on MinIO", start: startMinio, abilities: FOUND.minio }] : []),
];

describe.each(STORES)("inside workerd, $name", ({ start, abilities }) => {
  let store: Awaited<ReturnType<typeof startMinio>> | undefined;
  let worker: Awaited<ReturnType<typeof startWorkerd>>;
  const ask = async (path: string, init?: RequestInit) => fetch(new URL(path, await worker.ready), init);
  const send = async (query: string, body: BodyInit) => (await ask(`/file?${query}`, { method: "PUT", body })).text();

  beforeAll(async () => {
    store = await start?.();
    const S3 = { type: "text", value: store ? JSON.stringify(store.options) : "" } as const;
    worker = await startWorkerd({ script, env: { S3, BUCKET: { type: "r2", name: "bucket" } } });
  });
  afterAll(() => worker.dispose().finally(store?.stop));

  it("writes, reads, lists and deletes", async () => {
    const report = await (await ask("/exercise")).text();
    const expected = {
      verdict: { safe: true, abilities },
      mostlyLost: true,
      unchanged: "unchanged",
      range: "llo",
      past: { size: 5 },
    };
    expect(report).toBe(JSON.stringify({ ...expected, size: 1, keys: ["d/a é"], deleted: null }));
  });

  it("streams a request's body in and out, and keeps it when a later write is cut short or loses", async () => {
    const [bytes, other] = [noise(3 * MiB), noise(MiB, "other")];
    expect(await send(`size=${bytes.length}`, bytes)).toBe("won");
    expect(await send(`size=${MiB + 1}`, other)).toMatch(/^invalid_request: The body ended after/);
    expect(await send(`size=${MiB - 1}`, other)).toMatch(/^invalid_request: The body is longer/);
    expect(await send(`size=${MiB}&new`, other)).toMatch(/^(lost|unsure)$/);
    for (const path of ["/file", "/bytes"]) expect(digest(await (await ask(path)).arrayBuffer())).toBe(digest(bytes));
  });

  it("has the same identity in every request", async () => {
    const first = await (await ask("/identity")).text();
    expect(first).toMatch(/^(r2|s3):/);
    expect(await (await ask("/identity")).text()).toBe(first);
  });
});

it("inside workerd, requests share the first check and their commits, and touch nothing of each other's", async () => {
  const script = await bundleWorker(join(import.meta.dirname, "sharing-worker.ts"));
  const worker = await startWorkerd({ script, env: { BUCKET: { type: "r2", name: "bucket" } } });
  onTestFinished(() => worker.dispose());
  const ask = async (entry: string) => fetch(new URL(entry, await worker.ready));
  const sent = [..."abcdefghijklmnop"];
  // The first half meets a cold instance, and the second a warm one.
  for (const half of [sent.slice(0, 8), sent.slice(8)]) {
    expect(await Promise.all(half.map(async (entry) => (await ask(entry)).text()))).toEqual(half.map(() => "stored"));
  }
  const { entries, commits, trespasses } = await (await ask("")).json();
  expect([entries.toSorted(), trespasses]).toEqual([sent, []]);
  expect(commits).toBeLessThan(sent.length);
});
