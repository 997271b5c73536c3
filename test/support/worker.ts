import { bundleWorker, type LocalWorker, runWorker } from "../../scripts/local-worker.ts";
import type { S3Options } from "../../src/bucket/s3/s3.ts";

export const SECRET = "a secret for tests, of 32 bytes or more";

let bundled: Promise<string> | undefined;

/** The settings that put a Worker on this S3 bucket. */
export const s3Variables = ({ bucket, endpoint, region, credentials }: S3Options) => ({
  S3_BUCKET: bucket,
  S3_ENDPOINT: endpoint ?? "",
  AWS_REGION: region ?? "",
  AWS_ACCESS_KEY_ID: credentials?.accessKeyId ?? "",
  AWS_SECRET_ACCESS_KEY: credentials?.secretAccessKey ?? "",
});

/** Starts the real Worker in workerd, on loopback, with `SECRET` and an empty R2 bucket. `logs` is what it prints. */
export async function startWorker(options: Partial<LocalWorker> = {}) {
  const logs: string[] = [];
  bundled ??= bundleWorker();
  const miniflare = await runWorker({
    script: await bundled,
    onLog: (line) => logs.push(line),
    ...options,
    variables: { HAVERSACK_SECRET: SECRET, ...options.variables },
  });
  return { url: (await miniflare.ready).origin, miniflare, logs, stop: () => miniflare.dispose() };
}
