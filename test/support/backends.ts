import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Bucket } from "../../src/bucket/bucket.ts";
import { diskBucket } from "../../src/bucket/disk/disk.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { r2Bucket } from "../../src/bucket/r2/r2.ts";
import { type S3Options, s3Bucket } from "../../src/bucket/s3/s3.ts";
import { MINIO_BIN, startMinio } from "./minio.ts";
import { startR2 } from "./workerd.ts";

export interface Backend {
  name: "memory" | "disk" | "r2" | "s3" | "minio";
  /** A new, empty bucket, with whatever server it needs. */
  open(): Promise<{ bucket: Bucket; close(): Promise<void> }>;
}

async function openDisk() {
  const folder = await mkdtemp(join(tmpdir(), "haversack-disk-"));
  const bucket = diskBucket(folder);
  return { bucket, close: () => bucket.close().then(() => rm(folder, { recursive: true })) };
}

const overS3 = ({ options, stop }: { options: S3Options; stop(): Promise<void> }) => ({
  bucket: s3Bucket(options),
  close: stop,
});

const minio: Backend = { name: "minio", open: () => startMinio().then(overS3) };

/** `r2` is the binding and `s3` the S3 endpoint of Miniflare. MinIO is there when `MINIO_BIN` names it. */
export const BACKENDS: readonly Backend[] = [
  { name: "memory", open: async () => ({ bucket: memoryBucket(), close: async () => {} }) },
  { name: "disk", open: openDisk },
  { name: "r2", open: () => startR2().then(({ binding, stop }) => ({ bucket: r2Bucket(binding), close: stop })) },
  { name: "s3", open: () => startR2().then(overS3) },
  ...(MINIO_BIN ? [minio] : []),
];
