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

test("the cron trigger sweeps expired sessions from every bucket", async () => {
  const { url, logs } = await started({
    variables: { HAVERSACK_TENANT_BUCKETS: '{"big":"BIG"}' },
    bindings: { BIG: { type: "r2", name: "big" } },
  });
  const [kept, ...expired] = [sessionAt(url, "kept"), sessionAt(url), sessionAt(url, "s", "big")];
  for (const session of [kept, ...expired]) await session.files.write("a.txt", "text");
  for (const session of expired) await session.update({ expiresAt: "2020-01-01T00:00:00Z" });
  expect((await fetch(`${url}/cdn-cgi/local/scheduled`)).status).toBe(200);
  for (const session of expired) expect(await session.files.stat("a.txt")).toBeNull();
  expect(await kept.files.stat("a.txt")).not.toBeNull();
  await expect.poll(() => logs.filter((line) => line.startsWith('{"sweep"'))).toHaveLength(2);
});

test("a refusal reaches a caller that is still sending a large body", async () => {
  const { url } = await started({});
  const put = () => verdict(fetch(`${url}/v1/sessions/s/files/a`, { method: "PUT", body: new Uint8Array(8_000_000) }));
  for (let turn = 0; turn < 10; turn++) expect(await put()).toBe("401 unauthorized");
});

test("a chunk that is found missing after the status was sent is still named to the client", async () => {
  const { url, miniflare } = await started({});
  const history = sessionAt(url).history();
  await history.import(`"${"x".repeat(9_998)}"\n`.repeat(4_000));
  const binding = await miniflare.getR2Bucket("BUCKET");
  const chunks = (await binding.list()).objects.filter(({ size }) => size > 1_000_000).map(({ key }) => key);
  const middle = chunks.toSorted()[chunks.length >> 1] ?? "";
  await binding.delete(middle);
  const named = expect.stringContaining(middle.slice(middle.lastIndexOf("/") + 1));
  await expect(history.read()).rejects.toMatchObject({ code: "damaged", message: named });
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

  test("a request that is cancelled while it leads a shared commit strands nobody", async () => {
    const headers = { Authorization: `Bearer ${await tokenFor()}` };
    const post = async (body: string, query = "") =>
      (await fetch(`${worker.url}/v1/sessions/cancelled/history${query}`, { method: "POST", body, headers })).status;
    await post("0");

    // While one commit is under way the others line up, the leaver first, so that it leads the next.
    const before = commits();
    const first = post("1");
    await expect.poll(commits, { interval: 10, timeout: 20_000 }).toBeGreaterThan(before);
    const leaver = post('"leaver"', "?leave");
    await new Promise((resolve) => setTimeout(resolve, 100));
    const stayers = ["2", "3", "4"].map((body) => post(body));

    expect(await Promise.all([leaver, first, ...stayers])).toEqual([499, 200, 200, 200, 200]);
    const { entries } = await sessionAt(worker.url, "cancelled").history().read();
    expect(entries.filter((entry) => entry !== "leaver").sort()).toEqual([0, 1, 2, 3, 4]);
  });
});

test("a file that the Worker sends to another origin keeps its length", async () => {
  const { url } = await started({ variables: { HAVERSACK_CORS_ORIGINS: "*" } });
  const { files } = sessionAt(url);
  await files.write("a.bin", new Uint8Array(100_000));
  const [link, Origin] = [await files.link("a.bin"), "https://app.example.com"];
  for (const method of ["GET", "HEAD"]) {
    const response = await fetch(link.url, { method, headers: { Origin } });
    await response.arrayBuffer();
    expect(Object.fromEntries(response.headers)).toMatchObject({
      "content-length": "100000",
      "access-control-allow-origin": Origin,
    });
  }
});
