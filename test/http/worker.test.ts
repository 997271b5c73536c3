import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { bundleWorker } from "../../scripts/local-worker.ts";
import { createClient } from "../../src/client/index.ts";
import { MINIO_BIN, startMinio } from "../support/minio.ts";
import { tokenFor, verdict } from "../support/service.ts";
import { s3Variables, startWorker } from "../support/worker.ts";
import { startR2 } from "../support/workerd.ts";

const sessionAt = (url: string, id = "s", tenant = "acme") =>
  createClient({ url, token: () => tokenFor({ tenant }) }).session(id);

async function started(options: Parameters<typeof startWorker>[0]) {
  const worker = await startWorker(options);
  onTestFinished(worker.stop);
  return worker;
}

test.each([["Miniflare's S3 endpoint", startR2] as const, ...(MINIO_BIN ? [["MinIO", startMinio] as const] : [])])(
  "two Workers on %s take turns on one session",
  async (_, startStore) => {
    const store = await startStore();
    onTestFinished(store.stop);
    const variables = s3Variables(store.options);
    const [one, two] = [sessionAt((await started({ variables })).url), sessionAt((await started({ variables })).url)];
    const entries = Array.from({ length: 20 }, (_, turn) => ({ turn, text: "x".repeat(4000) }));
    for (const entry of entries) {
      expect(await (entry.turn % 2 ? one : two).history().append([entry])).toMatchObject({ first: entry.turn });
    }
    for (const replica of [one, two]) expect((await replica.history().read()).entries).toEqual(entries);
    await one.files.write("a b/é.txt", "shared");
    expect(await (await fetch((await two.files.link("a b/é.txt")).url)).text()).toBe("shared");
  },
);

test("the Worker takes a tenant's own bucket and a rate limit from its bindings", async () => {
  const { url, miniflare } = await started({
    variables: { HAVERSACK_TENANT_BUCKETS: '{"big":"BIG"}' },
    bindings: {
      BIG: { type: "r2", name: "big" },
      RATE_LIMITER: { type: "rate-limit", namespace: "1", simple: { limit: 3, period: 60 } },
    },
  });
  await sessionAt(url, "s", "big").files.write("a.txt", "apart");
  const count = async (binding: string) => (await (await miniflare.getR2Bucket(binding)).list()).objects.length;
  expect([(await count("BIG")) > 0, await count("BUCKET")]).toEqual([true, 0]);

  const list = async (tenant: string) =>
    verdict(fetch(`${url}/v1/sessions`, { headers: { Authorization: `Bearer ${await tokenFor({ tenant })}` } }));
  // More than two windows' worth, in case a minute ends in between.
  expect(await Promise.all(Array(7).fill("big").map(list))).toContain("429 rate_limited");
  expect(await list("small")).toBe("200");
});

describe("in one isolate", () => {
  let worker: Awaited<ReturnType<typeof startWorker>>;
  beforeAll(async () => {
    worker = await startWorker({ script: await bundleWorker("test/http/slow-worker.ts") });
  });
  afterAll(() => worker.stop());
  const commits = () => worker.logs.filter((line) => line === "commit").length;

  test("a warm append is one round trip, and appends that meet share a PUT", async () => {
    const history = sessionAt(worker.url, "shared").history();
    await history.append([0]);
    const headers = { Authorization: `Bearer ${await tokenFor()}` };
    const warm = await fetch(`${worker.url}/v1/sessions/shared/history`, { method: "POST", body: "1", headers });
    expect(warm.headers.get("Server-Timing")).toContain("round-trips=1");

    const before = commits();
    const answers = await Promise.all(Array.from({ length: 12 }, (_, n) => history.append([n + 2])));
    const { entries } = await history.read();
    expect(answers.map(({ first }) => entries[first])).toEqual(answers.map((_, n) => n + 2));
    expect(entries).toHaveLength(14);
    expect(commits() - before).toBeLessThanOrEqual(4);
  });

  test("cancelled requests, leading a commit or waiting for one, strand nobody", async () => {
    const headers = { Authorization: `Bearer ${await tokenFor()}` };
    const post = (body: string, signal?: AbortSignal) =>
      fetch(`${worker.url}/v1/sessions/cancelled/history`, { method: "POST", body, headers, signal });
    const commitStarts = (count: number) =>
      expect.poll(commits, { interval: 10, timeout: 20_000 }).toBeGreaterThanOrEqual(count);
    await post("0");

    const cancel = new AbortController();
    const before = commits();
    const leavers = [post('"leader"', cancel.signal)];
    await commitStarts(before + 1);
    leavers.push(post('"next leader"', cancel.signal));
    await new Promise((resolve) => setTimeout(resolve, 100));
    const stayers = ["1", "2", "3"].map((body) => post(body));
    await commitStarts(before + 2);
    cancel.abort();
    await Promise.allSettled(leavers);

    expect(await Promise.all(stayers.map(verdict))).toEqual(["200", "200", "200"]);
    const { entries } = await sessionAt(worker.url, "cancelled").history().read();
    expect(entries.filter((entry) => typeof entry === "number").sort()).toEqual([0, 1, 2, 3]);
  });
});
