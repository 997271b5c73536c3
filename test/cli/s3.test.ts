import { hash } from "node:crypto";
import { readdirSync } from "node:fs";
import { PutBucketLifecycleConfigurationCommand, PutBucketVersioningCommand, S3Client } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { type Bucket, OVERWRITE } from "../../src/bucket/bucket.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { s3Bucket } from "../../src/bucket/s3/s3.ts";
import { examine } from "../../src/cli/examine.ts";
import { FOUND } from "../bucket/found.ts";
import { MINIO_BIN, startMinio } from "../support/minio.ts";
import { SECRET, s3Variables } from "../support/worker.ts";
import { startR2 } from "../support/workerd.ts";
import { useFolder } from "./run.ts";

describe(`on ${MINIO_BIN ? "MinIO" : "Miniflare's S3 endpoint"}`, () => {
  const { serve, run, path } = useFolder();
  const caller = { HAVERSACK_TENANT: "acme", HAVERSACK_USER: "u1" };
  let store: Awaited<ReturnType<typeof startMinio | typeof startR2>>;
  let bucket: Record<string, string>;
  beforeAll(async () => {
    store = await (MINIO_BIN ? startMinio() : startR2());
    bucket = s3Variables(store.options);
  });
  afterAll(() => store.stop());

  test("serve makes no secret, and without one serves nothing", async () => {
    const refused = await run("serve --port 0", { env: bucket });
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("HAVERSACK_SECRET is not set") });
    expect(readdirSync(path)).toEqual([]);
  });

  test("what a command writes to the bucket, a server serves, to that user alone", async () => {
    expect((await run("put s - a.txt", { env: bucket, input: "?" })).stderr).toContain("--tenant");
    expect((await run("put s - a.txt", { env: { ...bucket, ...caller }, input: "direct" })).code).toBe(0);
    const server = await serve([], { env: { ...bucket, HAVERSACK_SECRET: SECRET } });
    const env = { ...caller, HAVERSACK_URL: server.url, HAVERSACK_SECRET: SECRET };
    expect((await run("cat s a.txt", { env })).stdout).toBe("direct");
    expect((await run("cat s a.txt --user u2", { env })).code).toBe(1);
    const { code, stdout } = await server.stop();
    expect(code).toBe(0);
    expect(stdout).not.toContain("eyJ");
    expect(readdirSync(path)).toEqual([]);
  });

  test("doctor times the bucket, and fails on credentials that it refuses", async () => {
    const [findings] = (await run("doctor --json", { env: bucket })).json();
    expect(findings).toMatchObject({ safe: true, ms: { write: expect.any(Number) } });
    expect(findings.abilities).toEqual(MINIO_BIN ? FOUND.minio : FOUND.s3);
    const { code, stdout } = await run("doctor", { env: bucket });
    expect(code).toBe(0);
    expect(stdout).toMatch(/Has: .*server-side copy.*\n +Lacks: .*conditional delete/);
    const faults = MINIO_BIN
      ? ["It cannot list a key beside", "If-Match creates a missing key", "It has no conditional delete"]
      : ["It has no conditional delete", "It completes uploads unconditionally"];
    expect(stdout.match(/(?<=Fault: ).*/g)).toEqual(faults.map((fault) => expect.stringContaining(fault)));
    const refused = await run("doctor", { env: { ...bucket, AWS_SECRET_ACCESS_KEY: "wrong" } });
    expect(refused).toMatchObject({ code: 1, stdout: "" });
  });
});

test.each<[string, (bucket: Bucket) => Partial<Bucket>]>([
  ["ignores If-None-Match", (bucket) => ({ put: (key, body) => bucket.put(key, body, OVERWRITE) })],
  ["missing from a listing", () => ({ list: async () => ({ objects: [], prefixes: [] }) })],
  ["did not read back", () => ({ get: async () => null })],
])("doctor finds a store unsafe, and cleans up: %s", async (reason, flaw) => {
  const bucket = memoryBucket();
  const findings = await examine({ ...bucket, ...flaw(bucket) });
  expect(findings).toEqual({ safe: false, reason: expect.stringContaining(reason) });
  expect((await bucket.list({ prefix: "" })).objects).toEqual([]);
});

test("doctor finds no fault in a sound store, leaves nothing in it, and names a clock that is off", async () => {
  const sound = memoryBucket();
  expect(await examine(sound)).toMatchObject({ faults: [] });
  expect((await sound.list({ prefix: "" })).objects).toEqual([]);
  const behind = memoryBucket({ clock: { now: () => Date.now() - 300_000 } });
  expect(await examine(behind)).toMatchObject({ faults: [expect.stringMatching(/clock is 30\d s/)] });
});

test.runIf(MINIO_BIN)("doctor names versioning and a rule that expires objects", async () => {
  const { options, stop } = await startMinio();
  onTestFinished(stop);
  const [client, Bucket] = [new S3Client({ ...options, forcePathStyle: true }), options.bucket];
  await client.send(new PutBucketVersioningCommand({ Bucket, VersioningConfiguration: { Status: "Enabled" } }));
  const Rules = [{ ID: "old", Status: "Enabled", Filter: { Prefix: "" }, Expiration: { Days: 30 } }] as const;
  const expiry = new PutBucketLifecycleConfigurationCommand({ Bucket, LifecycleConfiguration: { Rules } });
  // This MinIO insists on a checksum that the SDK no longer sends.
  expiry.middlewareStack.add(
    (next) => (args) => {
      args.request.headers["content-md5"] = hash("md5", args.request.body, "base64");
      return next(args);
    },
    { step: "build" },
  );
  await client.send(expiry);
  const { faults } = await examine(s3Bucket(options));
  expect(faults.slice(0, 2)).toEqual([expect.stringContaining("Versioning"), expect.stringContaining("lifecycle")]);
});
